"""Span F1, pooled over every pair of readings of an item: twice the matches, over the spans of both."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ..bootstrap import ratio
from ..ragged import run_starts
from .marked import Extent, MarkedSpans, sums, with_total

NO_SPANS = "Nobody marked a span in the items that were read twice, so there is nothing to compare."


class Matches(NamedTuple):
    """An entry for each comparison and each label that either side used."""

    comparison: np.ndarray
    label: np.ndarray
    marked: np.ndarray  # spans, on both sides together
    exact: np.ndarray
    overlapping: np.ndarray


def matches(marks: MarkedSpans) -> Matches:
    ours, theirs = map(marks.spans.of, marks.comparisons)
    comparison, label, start, end = map(np.concatenate, zip(ours, theirs, strict=True))
    cell, extent = comparison * len(marks.labels) + label, start * (end.max(initial=0) + 1) + end
    # Each side is in order already, so a stable sort on one key only has to merge them.
    width = int(extent.max(initial=0)) + 1
    fits = (int(cell.max(initial=0)) + 1) * width < 2**63
    order = np.argsort(cell * width + extent, kind="stable") if fits else np.lexsort((extent, cell))
    is_new = run_starts(cell[order])
    firsts, group = np.flatnonzero(is_new), is_new.cumsum() - 1
    is_ours = order < len(ours.owner)
    marked, own, exact = (
        np.bincount(each, minlength=len(firsts))
        for each in (group, group[is_ours], group[~run_starts(group, extent[order])])
    )
    # Only where both sides have a span left over, and two different extents overlap, can more be matched.
    # In this order, an extent that overlaps any later one overlaps the next that differs from it.
    touches = (group[1:] == group[:-1]) & (start[order[1:]] < end[order[:-1]]) & (np.diff(extent[order]) != 0)
    is_open = (exact < np.minimum(own, marked - own)) & (np.bincount(group[1:][touches], minlength=len(firsts)) > 0)
    overlapping = exact.copy()
    sides = []
    for side in (is_ours, ~is_ours):
        rows = order[is_open[group] & side]
        sides.append(zip(start[rows].tolist(), end[rows].tolist(), strict=True))
    overlapping[is_open] = [
        overlapping_matches(list(islice(sides[0], first)), list(islice(sides[1], both - first)))
        for first, both in zip(own[is_open].tolist(), marked[is_open].tolist(), strict=True)
    ]
    return Matches(comparison[order[firsts]], label[order[firsts]], marked, exact, overlapping)


def pooled_f1(marks: MarkedSpans, found: Matches, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Exact and overlapping: a row for each row of weights, a column for each label, and a last one for all."""
    item = marks.item[marks.comparisons[0][found.comparison]]
    marked, exact, only_overlapping = (
        with_total(sums(weights, item, found.label, each, len(marks.labels)))
        for each in (found.marked, found.exact, found.overlapping - found.exact)
    )
    return ratio(2 * exact, marked), ratio(2 * (exact + only_overlapping), marked)


def overlapping_matches(ours: Sequence[Extent], theirs: Sequence[Extent]) -> int:
    """The most pairs of overlapping extents that can be formed, with none used twice.

    The extent that ends first takes, of those it overlaps, the one that ends first: any other can serve later ones too.
    """
    first, second = deque(sorted(ours, key=itemgetter(1))), deque(sorted(theirs, key=itemgetter(1)))
    matches = 0
    while first and second:
        if second[0][1] < first[0][1]:
            first, second = second, first
        _, end = first.popleft()
        if partner := next((extent for extent in second if extent[0] < end), None):
            second.remove(partner)
            matches += 1
    return matches
