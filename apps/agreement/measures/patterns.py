"""Readings reduced to the distinct patterns of answers on an item, and how many items have each.

Everything is sorted, so that the same readings meet the same random draws in whatever order they arrive.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self, TypeVar

import numpy as np

Reading = tuple[int, str, Hashable]
T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Patterns:
    """Rows of numbers, stored end to end: entry i is `codes[i]`, in the pattern numbered `pattern[i]`."""

    counts: np.ndarray
    sizes: np.ndarray
    pattern: np.ndarray
    codes: np.ndarray

    @property
    def items(self) -> int:
        return int(self.counts.sum())

    def recounted(self, counts: np.ndarray) -> Self:
        """The same patterns with other counts, less those that no longer occur."""
        kept = counts > 0
        sizes = self.sizes[kept]
        return type(self)(counts[kept], sizes, np.repeat(np.arange(len(sizes)), sizes), self.codes[kept[self.pattern]])


@dataclass(frozen=True)
class Readings:
    """The items with two or more readings. A code is `annotator * len(answers) + answer`."""

    annotators: list[str]
    answers: list[Hashable]
    patterns: Patterns
    pattern_of_item: np.ndarray  # in the order of the items' numbers

    def anonymous(self) -> tuple[Patterns, np.ndarray]:
        """The patterns of answers alone, and each item's. They are far fewer, and enough where names do not matter."""
        named = self.patterns
        patterns, merged = find_patterns(named.pattern, named.codes % max(1, len(self.answers)))
        of_item = merged[self.pattern_of_item]
        return patterns.recounted(np.bincount(of_item, minlength=len(patterns.counts))), of_item


def collapse(readings: Iterable[Reading]) -> Readings:
    rows = list(readings)
    annotators, annotator = numbered([row[1] for row in rows])
    answers, answer = numbered([row[2] for row in rows])
    return collapse_columns(np.array([row[0] for row in rows], dtype=np.int64), annotator, answer, annotators, answers)


def numbered(values: Sequence[T]) -> tuple[list[T], np.ndarray]:
    """The distinct values, and each value's place among them."""
    number: dict[T, int] = defaultdict(count().__next__)
    places = np.fromiter(map(number.__getitem__, values), dtype=np.int64, count=len(values))
    return list(number), places


def collapse_columns(
    item: np.ndarray, annotator: np.ndarray, answer: np.ndarray, annotators: Sequence[str], answers: Sequence[Hashable]
) -> Readings:
    """One entry per reading in each array. `annotator` and `answer` are places in the two lists."""
    seats = np.sort(item * len(annotators) + annotator)
    if len(twice := seats[1:][seats[1:] == seats[:-1]]):
        number, who = divmod(int(twice[0]), len(annotators))
        raise ValueError(f"Item {number} has more than one reading by {annotators[who]}.")
    _, item, sizes = np.unique(item, return_inverse=True, return_counts=True)
    kept = sizes[item] > 1
    item, annotator, answer = (np.cumsum(sizes > 1) - 1)[item[kept]], annotator[kept], answer[kept]

    names = sorted(annotators)
    used = sorted({answers[at] for at in np.flatnonzero(np.bincount(answer)).tolist()}, key=_sort_key)
    codes = _places(annotators, names)[annotator] * len(used) + _places(answers, used)[answer]
    return Readings(names, used, *find_patterns(item, codes))


def _places(values: Sequence[Hashable], among: Sequence[Hashable]) -> np.ndarray:
    place = {value: at for at, value in enumerate(among)}
    return np.array([place.get(value, -1) for value in values], dtype=np.int64)


def _sort_key(answer: Hashable) -> list[str]:
    # Sets have no total order, and the order within one changes from process to process.
    return sorted(map(repr, answer)) if isinstance(answer, frozenset) else [repr(answer)]


def find_patterns(row: np.ndarray, codes: np.ndarray) -> tuple[Patterns, np.ndarray]:
    """The distinct rows, each sorted, and the pattern of every row. Rows are numbered from 0, with none empty."""
    width = int(codes.max(initial=0)) + 1
    codes = np.sort(row * width + codes) % width
    sizes = np.bincount(row)
    starts = sizes.cumsum() - sizes
    pattern_of_row = np.empty(len(sizes), dtype=np.int64)
    found_sizes: list[int] = []
    found_codes = [codes[:0]]
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        rows = np.flatnonzero(sizes == size)
        block = codes[starts[rows, np.newaxis] + np.arange(size)]
        order = np.lexsort(block.astype(np.min_scalar_type(width)).T[::-1])
        block = block[order]
        is_new = np.concatenate([[True], (block[1:] != block[:-1]).any(axis=1)])
        pattern_of_row[rows[order]] = len(found_sizes) + is_new.cumsum() - 1
        found_sizes += [size] * int(is_new.sum())
        found_codes.append(block[is_new].ravel())
    lengths = np.array(found_sizes, dtype=np.int64)
    pattern = np.repeat(np.arange(len(lengths)), lengths)
    return Patterns(np.bincount(pattern_of_row), lengths, pattern, np.concatenate(found_codes)), pattern_of_row
