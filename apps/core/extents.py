"""Finding overlaps between (start, end) ranges of a text, without comparing every pair."""

import heapq
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

Extent = tuple[int, int]  # start and end, the end exclusive


class Covered:
    """The part of a text that some extents cover."""

    def __init__(self, extents: Iterable[Extent]) -> None:
        ordered = sorted(extents)
        self._starts = [start for start, _ in ordered]
        self._furthest = list(accumulate((end for _, end in ordered), max))

    def touches(self, start: int, end: int) -> bool:
        begun = bisect_left(self._starts, end)
        return begun > 0 and self._furthest[begun - 1] > start


def overlapping(first: Sequence[Extent], second: Sequence[Extent]) -> Iterator[tuple[int, int]]:
    """(index in `first`, index in `second`) of each overlapping pair, in the order in which the overlaps begin."""
    sides = enumerate((first, second))
    begun: tuple[list[tuple[int, int]], ...] = ([], [])
    for start, end, side, at in sorted((*each, side, at) for side, given in sides for at, each in enumerate(given)):
        others = begun[1 - side]
        while others and others[0][0] <= start:
            heapq.heappop(others)
        for _, other in others:
            yield (other, at) if side else (at, other)
        heapq.heappush(begun[side], (end, at))
