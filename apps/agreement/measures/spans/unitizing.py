"""Krippendorff's alpha for unitizing, as defined in 2004, over characters.

Each annotator's continuum is the items they read, end to end, and each label cuts it into units and gaps. With m
annotators on a continuum of length L, and T = mL, the definition is

    Do = Σ δ² / (m - 1) / T / L, over ordered pairs of annotators
    De = 2 Σ [(N - 1)(2l³ - 3l² + l) / 3 + l² Σ max(g - l + 1, 0)] / (T(T - 1) - Σ l(l - 1)) / L

over N units of length l, and gaps of length g. L cancels. Taking m item by item, and T as all the characters read,
lets the annotators vary in the way that alpha for choices does.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..bootstrap import ratio
from .marked import Extent, MarkedText, columns, extents_by_label, sums, with_total


def unitizing_alpha(items: Sequence[MarkedText], labels: Sequence[str], weights: np.ndarray) -> np.ndarray:
    """A row for each row of weights, a column for each label, and a last one for the labels jointly."""
    number = {label: at for at, label in enumerate(labels)}
    reader = {name: at for at, name in enumerate(sorted({name for text in items for name in text.readings}))}
    units: list[list[int]] = [[] for _ in labels]  # item, reader, start and end on the reader's continuum
    distances: list[int] = []  # item, label, Σ δ² over unordered pairs
    lengths, last_item = [0] * len(reader), [0] * len(reader)
    for at, text in enumerate(items):
        readings = []
        for name, spans in text.readings.items():
            who = reader[name]
            readings.append({label: _merged(extents) for label, extents in extents_by_label(spans).items()})
            for label, extents in readings[-1].items():
                for start, end in extents:
                    units[number[label]] += (at, who, lengths[who] + start, lengths[who] + end)
            lengths[who] += text.length
            last_item[who] = at
        apart = Counter[str]()
        for first, second in combinations(readings, 2):
            if first != second:
                for label in first.keys() | second.keys():
                    apart[label] += _distance(first.get(label, []), second.get(label, []))
        for label, distance in apart.items():
            distances += (at, number[label], distance)

    readers = np.array([len(text.readings) for text in items])
    characters = readers * np.array([text.length for text in items])
    total = sums(weights, np.arange(len(items)), np.zeros_like(readers), characters, 1)
    item, label_number, squares = columns(distances, 3)
    observed = sums(weights, item, label_number, 2 * squares / (readers[item] - 1), len(labels)) / total
    ends = np.array([last_item, range(len(reader)), lengths, lengths])
    expected = np.column_stack([_expected(columns(each, 4), ends, total[:, 0], weights) for each in units])
    return 1 - ratio(with_total(observed), with_total(expected))


def _merged(extents: list[Extent]) -> list[Extent]:
    """The definition has no place for units of one label that overlap. Those that only touch stay two."""
    merged = extents[:1]
    for start, end in extents[1:]:
        if start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _distance(ours: list[Extent], theirs: list[Extent]) -> int:
    """Units that overlap differ by their edges, and one that lies within the other person's gap by its length."""
    alone = {(side, *extent) for side, extents in enumerate((ours, theirs)) for extent in extents}
    distance = i = j = 0
    while i < len(ours) and j < len(theirs):
        (start, end), (their_start, their_end) = ours[i], theirs[j]
        if start < their_end and their_start < end:
            distance += (start - their_start) ** 2 + (end - their_end) ** 2
            alone -= {(0, start, end), (1, their_start, their_end)}
        i, j = (i + 1, j) if end <= their_end else (i, j + 1)
    return distance + sum((end - start) ** 2 for _, start, end in alone)


def _expected(units: np.ndarray, ends: np.ndarray, total: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """De times L, for one label. `ends` holds a unit of no length for each continuum, to close its last gap."""
    both = np.hstack([units, ends])
    item, reader, start, end = both[:, np.lexsort((both[2], both[1]))]
    gap = start - np.where(np.diff(reader, prepend=-1) == 0, np.roll(end, 1), 0)

    sizes, size = np.unique(units[3] - units[2], return_inverse=True)
    length = sizes.astype(float)
    counts = sums(weights, units[0], size, np.ones_like(size), len(sizes))
    # Σ max(g - l + 1, 0) is all the gaps' length less Σ min(g, l - 1). The first is exact for any resample, however
    # gaps run across items; the second is small, and each gap's part in it is drawn with the item where the gap ends.
    fitting = np.searchsorted(sizes, gap, side="right")  # how many of the sizes fit into the gap
    short = sums(weights, item, fitting, gap * (fitting < len(sizes)), len(sizes) + 1).cumsum(axis=1)[:, :-1]
    gaps = sums(weights, item, fitting, np.ones_like(gap), len(sizes) + 1)
    long_enough = gaps.sum(axis=1, keepdims=True) - gaps.cumsum(axis=1)[:, :-1]
    places = np.maximum((total - counts @ length)[:, np.newaxis] - short - (length - 1) * long_enough, 0)

    on_units = np.maximum(counts.sum(axis=1) - 1, 0) * (counts @ (2 * length**3 - 3 * length**2 + length)) / 3
    in_gaps = (counts * places) @ length**2
    return 2 * (on_units + in_gaps) / (total * (total - 1) - counts @ (length * (length - 1)))
