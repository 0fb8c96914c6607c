"""Krippendorff's alpha for unitizing, as defined in 2004, over characters.

Each annotator's continuum is the items they read, end to end, and each label cuts it into units and gaps. With m
annotators on a continuum of length L, and T = mL, the definition is

    Do = Σ δ² / (m - 1) / T / L, over ordered pairs of annotators
    De = 2 Σ [(N - 1)(2l³ - 3l² + l) / 3 + l² Σ max(g - l + 1, 0)] / (T(T - 1) - Σ l(l - 1)) / L

over N units of length l, and gaps of length g. L cancels. Taking m item by item, and T as all the characters read,
lets the annotators vary in the way that alpha for choices does.
"""

import numpy as np

from ..bootstrap import ratio
from ..ragged import ranges
from .marked import MarkedSpans, SpanColumns, sums, with_total


def unitizing_alpha(marks: MarkedSpans, lengths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row for each row of weights, a column for each label, and a last one for the labels jointly."""
    labels, times_read, units = len(marks.labels), marks.readings_per_item, _merged(marks.spans, len(marks.labels))
    total = sums(weights, np.arange(len(times_read)), np.zeros_like(times_read), times_read * lengths, 1)
    comparison, label, squares = _distances(units.of(marks.comparisons[0]), units.of(marks.comparisons[1]), labels)
    item = marks.item[marks.comparisons[0][comparison]]
    observed = sums(weights, item, label, 2 * squares / (times_read[item] - 1), labels) / total

    # Each annotator's readings in turn, so that a running total of lengths places them on that person's continuum.
    order = np.argsort(marks.annotator, kind="stable")
    reach = lengths[marks.item[order]].cumsum()
    last = np.bincount(marks.annotator).cumsum() - 1
    units = units.of(order)
    reading = order[units.owner]
    item, annotator = marks.item[reading], marks.annotator[reading]
    origins = np.append(0, reach[last])
    offset = reach[units.owner] - lengths[item] - origins[annotator]
    placed = np.array([item, annotator, offset + units.start, offset + units.end])
    ends = np.array([marks.item[order[last]], np.arange(len(last)), np.diff(origins), np.diff(origins)])
    expected = [_expected(placed[:, units.label == at], ends, total[:, 0], weights) for at in range(labels)]
    return 1 - ratio(with_total(observed), with_total(np.column_stack(expected)))


def _laid_out(spans: SpanColumns, labels: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends on one line, on which each owner has a stretch of `width` for each label."""
    offset = (spans.owner * labels + spans.label) * width
    return offset + spans.start, offset + spans.end


def _merged(spans: SpanColumns, labels: int) -> SpanColumns:
    """The definition has no place for units of one label that overlap. Those that only touch stay two."""
    start, end = _laid_out(spans, labels, spans.end.max() + 1)
    firsts = np.flatnonzero(start >= np.append(0, np.maximum.accumulate(end)[:-1]))
    return SpanColumns(
        spans.owner[firsts], spans.label[firsts], spans.start[firsts], np.maximum.reduceat(spans.end, firsts)
    )


def _distances(ours: SpanColumns, theirs: SpanColumns, labels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The comparison, label and δ² of each term.

    Units that overlap differ by their edges, and one that lies within the other person's gap by its length.
    """
    width = max(ours.end.max(initial=0), theirs.end.max(initial=0)) + 1
    (start, end), (their_start, their_end) = _laid_out(ours, labels, width), _laid_out(theirs, labels, width)
    first = np.searchsorted(their_end, start, side="right")
    own, other = ranges(first, np.searchsorted(their_start, end) - first)
    squares = (start[own] - their_start[other]) ** 2 + (end[own] - their_end[other]) ** 2
    terms = [np.array([ours.owner[own], ours.label[own], squares])]
    for side, met in ((ours, own), (theirs, other)):
        terms.append(np.delete(np.array([side.owner, side.label, (side.end - side.start) ** 2]), met, axis=1))
    comparison, label, squares = np.hstack(terms)
    return comparison, label, squares


def _expected(units: np.ndarray, ends: np.ndarray, total: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """De times L, for one label's units in order. `ends` has one of no length per continuum, to close its last gap."""
    both = np.hstack([units, ends])
    item, annotator, start, end = both[:, np.argsort(both[1], kind="stable")]
    gap = start - np.where(np.diff(annotator, prepend=-1) == 0, np.roll(end, 1), 0)

    sizes, size = np.unique(units[3] - units[2], return_inverse=True)
    length = sizes.astype(float)
    counts = sums(weights, units[0], size, np.ones_like(size), len(sizes))
    # Σ max(g - l + 1, 0) is the gaps' whole length minus Σ min(g, l - 1). The first is exact for any resample, however
    # gaps run across items; the second is small, and each gap's part in it is drawn with the item where the gap ends.
    fitting = np.searchsorted(sizes, gap, side="right")  # how many of the sizes fit into the gap
    short = sums(weights, item, fitting, gap * (fitting < len(sizes)), len(sizes) + 1).cumsum(axis=1)[:, :-1]
    gaps = sums(weights, item, fitting, np.ones_like(gap), len(sizes) + 1)
    long_enough = gaps.sum(axis=1, keepdims=True) - gaps.cumsum(axis=1)[:, :-1]
    places = np.maximum((total - counts @ length)[:, np.newaxis] - short - (length - 1) * long_enough, 0)

    on_units = np.maximum(counts.sum(axis=1) - 1, 0) * (counts @ (2 * length**3 - 3 * length**2 + length)) / 3
    in_gaps = (counts * places) @ length**2
    return 2 * (on_units + in_gaps) / (total * (total - 1) - counts @ (length * (length - 1)))
