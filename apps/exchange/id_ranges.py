"""Sets of ids as ranges, [[first, last], ...]. Rows that were inserted together mostly make one range."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

Ranges = list[list[int]]


def ranges_of(ids: Iterable[int]) -> Ranges:
    return union([pk, pk] for pk in ids)


def union(ranges: Iterable[Sequence[int]]) -> Ranges:
    """In order, with ranges that touch or overlap merged."""
    result: Ranges = []
    for first, last in sorted(ranges, key=lambda each: each[0]):
        if result and first <= result[-1][1] + 1:
            result[-1][1] = max(result[-1][1], last)
        else:
            result.append([first, last])
    return result


def ids_in(ranges: Ranges) -> list[int]:
    return [pk for first, last in ranges for pk in range(first, last + 1)]


def size_of(ranges: Ranges) -> int:
    return sum(last - first + 1 for first, last in ranges)


def overlaps(ranges: Ranges, first: int, last: int) -> bool:
    """Whether any id from `first` to `last` is in the ranges."""
    at = bisect_right(ranges, last, key=lambda each: each[0])
    return at > 0 and ranges[at - 1][1] >= first
