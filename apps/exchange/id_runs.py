"""Sets of ids as runs, [[first, last], ...]. Rows that were inserted together mostly make one run."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

Runs = list[list[int]]


def runs_of(ids: Iterable[int]) -> Runs:
    return joined([pk, pk] for pk in ids)


def joined(runs: Iterable[Sequence[int]]) -> Runs:
    """In order, with runs that touch or overlap made one."""
    result: Runs = []
    for first, last in sorted(runs, key=lambda run: run[0]):
        if result and first <= result[-1][1] + 1:
            result[-1][1] = max(result[-1][1], last)
        else:
            result.append([first, last])
    return result


def ids_in(runs: Runs) -> list[int]:
    return [pk for first, last in runs for pk in range(first, last + 1)]


def size_of(runs: Runs) -> int:
    return sum(last - first + 1 for first, last in runs)


def reaches(runs: Runs, first: int, last: int) -> bool:
    """Whether any id from `first` to `last` is in the runs."""
    at = bisect_right(runs, last, key=lambda run: run[0])
    return at > 0 and runs[at - 1][1] >= first
