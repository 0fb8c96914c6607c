"""Span F1 on any selection of items, from three counts per item."""

from collections.abc import Collection, Iterable, Sequence, Set
from itertools import combinations

import numpy as np

from ..bootstrap import Draws, ratio, resample
from .f1 import NO_SPANS, overlapping_matches
from .marked import Span, columns, extents_by_label


class Parts:
    def __init__(self, items: Iterable[Sequence[Set[Span]]]) -> None:
        flat: list[int] = []
        for readings in items:
            marked = exact = near = 0
            for ours, theirs in combinations(readings, 2):
                same = len(ours & theirs)
                marked, exact = marked + len(ours) + len(theirs), exact + same
                near += same if same == min(len(ours), len(theirs)) else _overlapping(ours, theirs)
            flat += (marked, exact, near)
        self._counts, self._pattern_of_item = np.unique(columns(flat, 3).T, axis=0, return_inverse=True)

    def draws(self, items: np.ndarray, names: Collection[str], seed: int = 0) -> dict[str, Draws]:
        patterns, counts = np.unique(self._pattern_of_item[items], return_counts=True)
        marked, exact, near = (resample(counts, work=len(counts), seed=seed) @ self._counts[patterns].astype(float)).T
        found = {"span_f1": exact, "span_f1_overlap": near}
        return {name: Draws(ratio(2 * found[name], marked), len(items), NO_SPANS) for name in names if name in found}


def _overlapping(ours: Set[Span], theirs: Set[Span]) -> int:
    first, second = extents_by_label(ours), extents_by_label(theirs)
    return sum(overlapping_matches(first[label], second[label]) for label in first.keys() & second.keys())
