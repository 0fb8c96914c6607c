"""Readings reduced to the distinct patterns of answers on an item, and how many items have each.

Everything is sorted, so that the same readings meet the same random draws in whatever order they arrive.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

Reading = tuple[int, str, Hashable]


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


@dataclass(frozen=True)
class Readings:
    """The items with two or more readings. A code is `annotator * len(answers) + answer`."""

    annotators: list[str]
    answers: list[Hashable]
    patterns: Patterns

    def anonymous(self) -> Patterns:
        """The patterns of answers alone. They are far fewer, and enough for measures that ignore who gave which."""
        answers = (self.patterns.codes % len(self.answers)).tolist()
        rows: Counter[tuple[int, ...]] = Counter()
        start = 0
        for size, count in zip(self.patterns.sizes.tolist(), self.patterns.counts.tolist(), strict=True):
            rows[tuple(sorted(answers[start : start + size]))] += count
            start += size
        return _patterns(rows)


def collapse(readings: Iterable[Reading]) -> Readings:
    by_item: defaultdict[int, dict[str, Hashable]] = defaultdict(dict)
    for item, annotator, answer in readings:
        given = by_item[item]
        if annotator in given:
            raise ValueError(f"Item {item} has more than one reading by {annotator}.")
        given[annotator] = answer

    annotators = sorted(set(chain.from_iterable(by_item.values())))
    compared = [given for given in by_item.values() if len(given) > 1]
    answers = sorted({answer for given in compared for answer in given.values()}, key=_sort_key)
    offset = {annotator: index * len(answers) for index, annotator in enumerate(annotators)}
    code = {answer: index for index, answer in enumerate(answers)}
    rows = Counter(tuple(sorted([offset[who] + code[answer] for who, answer in given.items()])) for given in compared)
    return Readings(annotators, answers, _patterns(rows))


def _sort_key(answer: Hashable) -> list[str]:
    # Sets have no total order, and the order within one changes from process to process.
    return sorted(map(repr, answer)) if isinstance(answer, frozenset) else [repr(answer)]


def _patterns(counted: Counter[tuple[int, ...]]) -> Patterns:
    rows = sorted(counted)
    sizes = np.fromiter(map(len, rows), dtype=np.int64)
    return Patterns(
        counts=np.fromiter((counted[row] for row in rows), dtype=np.int64),
        sizes=sizes,
        pattern=np.repeat(np.arange(len(rows)), sizes),
        codes=np.fromiter(chain.from_iterable(rows), dtype=np.int64),
    )
