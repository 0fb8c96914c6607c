"""Span F1, pooled over every pair of readings of an item: twice the matches, over the spans of both."""

from collections import deque
from collections.abc import Sequence
from itertools import combinations
from operator import itemgetter

import numpy as np

from ..bootstrap import ratio
from .marked import Extent, MarkedText, columns, extents_by_label, sums, with_total

NO_SPANS = "Nobody marked a span in the items that were read twice, so there is nothing to compare."


def pooled_f1(items: Sequence[MarkedText], labels: Sequence[str], weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Exact and overlapping: a row for each row of weights, a column for each label, and a last one for all."""
    number = {label: at for at, label in enumerate(labels)}
    flat: list[int] = []
    for at, text in enumerate(items):
        for first, second in combinations(map(extents_by_label, text.readings.values()), 2):
            for name in first.keys() | second.keys():
                ours, theirs = first.get(name, []), second.get(name, [])
                same = len(set(ours).intersection(theirs))
                near = same if same == min(len(ours), len(theirs)) else overlapping_matches(ours, theirs)
                flat += (at, number[name], len(ours) + len(theirs), same, near)
    item, label, *counts = columns(flat, 5)
    marked, exact, overlapping = (with_total(sums(weights, item, label, each, len(labels))) for each in counts)
    return ratio(2 * exact, marked), ratio(2 * overlapping, marked)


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
