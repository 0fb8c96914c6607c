"""What the span measures take, and the steps that they share."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np

from ..tally import Tally

Extent = tuple[int, int]


class Span(NamedTuple):
    start: int
    end: int
    label: str


class MarkedText(NamedTuple):
    length: int
    words: np.ndarray  # a row of start and end for each
    readings: Mapping[str, Set[Span]]  # by annotator


def extents_by_label(spans: Set[Span]) -> dict[str, list[Extent]]:
    """Each label's extents, in the text's order."""
    extents: dict[str, list[Extent]] = {}
    for start, end, label in sorted(spans):
        extents.setdefault(label, []).append((start, end))
    return extents


def columns(flat: Sequence[int], width: int) -> np.ndarray:
    """Rows that were appended end to end, which takes far less memory than a tuple each."""
    return np.array(flat, dtype=np.int64).reshape(-1, width).T


def sums(weights: np.ndarray, item: np.ndarray, group: np.ndarray, amounts: np.ndarray, groups: int) -> np.ndarray:
    """For each row of weights and each group, the sum of its amounts, each counted as often as its item was drawn."""
    kept = amounts != 0
    return Tally(item[kept], group[kept], amounts=amounts[kept], shape=(weights.shape[1], groups)).sums(weights)


def with_total(by_label: np.ndarray) -> np.ndarray:
    return np.column_stack([by_label, by_label.sum(axis=1)])
