"""Span F1 on any selection of items, from three counts per item."""

from collections.abc import Collection

import numpy as np

from ..bootstrap import Draws, ratio, resample
from ..ragged import run_starts
from .f1 import NO_SPANS, matches
from .marked import MarkedSpans


class SpanSubsets:
    def __init__(self, marks: MarkedSpans) -> None:
        found, items = matches(marks), len(marks.readings_per_item)
        item = marks.item[marks.comparisons[0][found.comparison]]
        counts = np.array([np.bincount(item, each, items) for each in (found.marked, found.exact, found.overlapping)])
        order = np.lexsort(counts[::-1])
        is_new = run_starts(*counts[:, order])
        self._counts = counts.T[order[is_new]]
        self._pattern_of_item = np.empty(items, dtype=np.int64)
        self._pattern_of_item[order] = is_new.cumsum() - 1

    def draws(self, items: np.ndarray, names: Collection[str], seed: int = 0) -> dict[str, Draws]:
        patterns, counts = np.unique(self._pattern_of_item[items], return_counts=True)
        marked, exact, near = (resample(counts, work=len(counts), seed=seed) @ self._counts[patterns].astype(float)).T
        found = {"span_f1": exact, "span_f1_overlap": near}
        return {name: Draws(ratio(2 * found[name], marked), len(items), NO_SPANS) for name in names if name in found}
