"""Items with the same readings share a pattern, so a measure is computed once for each pattern and not for each item.

Everything is sorted, so that the bootstrap gives the same interval in whatever order the readings arrive.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self, TypeVar

import numpy as np

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Patterns:
    """Each pattern is a sorted row of codes, one for each reading. The rows are stored end to end."""

    counts: np.ndarray  # for each pattern, how many items have it
    sizes: np.ndarray  # for each pattern, how many codes it has
    pattern: np.ndarray  # for each code, the pattern that it belongs to
    codes: np.ndarray

    @property
    def items(self) -> int:
        return int(self.counts.sum())

    def recounted(self, counts: np.ndarray) -> Self:
        """The same patterns with other counts. Those with a count of 0 are dropped."""
        kept = counts > 0
        sizes = self.sizes[kept]
        return type(self)(counts[kept], sizes, np.repeat(np.arange(len(sizes)), sizes), self.codes[kept[self.pattern]])


@dataclass(frozen=True)
class ReadingPatterns:
    """The items with two or more readings. A code is `annotator * len(answers) + answer`."""

    annotators: list[str]
    answers: list[Hashable]
    patterns: Patterns
    pattern_of_item: np.ndarray  # in the order of the items' numbers

    def anonymous(self) -> tuple[Patterns, np.ndarray]:
        """The far fewer patterns that ignore who gave which answer, and the index of each item's."""
        named = self.patterns
        patterns, merged = find_patterns(named.pattern, named.codes % max(1, len(self.answers)))
        of_item = merged[self.pattern_of_item]
        return patterns.recounted(np.bincount(of_item, minlength=len(patterns.counts))), of_item


def numbered(values: Sequence[T]) -> tuple[list[T], np.ndarray]:
    """The distinct values, and each value's index among them."""
    number: dict[T, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(number.__getitem__, values), dtype=np.int64, count=len(values))
    return list(number), indices


def reading_patterns(
    item: np.ndarray, annotator: np.ndarray, answer: np.ndarray, annotators: Sequence[str], answers: Sequence[Hashable]
) -> ReadingPatterns:
    """One entry per reading in each array. `annotator` and `answer` are indices into the two lists."""
    keys = np.sort(item * len(annotators) + annotator)
    if len(twice := keys[1:][keys[1:] == keys[:-1]]):
        number, who = divmod(int(twice[0]), len(annotators))
        raise ValueError(f"Item {number} has more than one reading by {annotators[who]}.")
    _, item, sizes = np.unique(item, return_inverse=True, return_counts=True)
    kept = sizes[item] > 1
    item, annotator, answer = (np.cumsum(sizes > 1) - 1)[item[kept]], annotator[kept], answer[kept]

    names = sorted(annotators)
    used = sorted({answers[at] for at in np.flatnonzero(np.bincount(answer)).tolist()}, key=_sort_key)
    codes = _indices(annotators, names)[annotator] * len(used) + _indices(answers, used)[answer]
    return ReadingPatterns(names, used, *find_patterns(item, codes))


def _indices(values: Sequence[Hashable], among: Sequence[Hashable]) -> np.ndarray:
    index = {value: at for at, value in enumerate(among)}
    return np.array([index.get(value, -1) for value in values], dtype=np.int64)


def _sort_key(answer: Hashable) -> list[str]:
    # Sets have no total order, and the order within one changes from process to process.
    return sorted(map(repr, answer)) if isinstance(answer, frozenset) else [repr(answer)]


def find_patterns(row: np.ndarray, codes: np.ndarray) -> tuple[Patterns, np.ndarray]:
    """The patterns, and the index of each row's. `codes[i]` is in row `row[i]`. Rows count from 0, with no gaps."""
    width = int(codes.max(initial=0)) + 1
    codes = np.sort(row * width + codes) % width
    sizes = np.bincount(row)
    starts = sizes.cumsum() - sizes
    pattern_of_row = np.empty(len(sizes), dtype=np.int64)
    found_sizes: list[int] = []
    found_codes = [codes[:0]]
    # Rows of one length make a matrix, in which sorting brings equal rows together.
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
