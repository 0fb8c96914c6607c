"""One person's agreement and pace, each with its interval, and how they moved over time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from apps.agreement.measures.rates import clustered_rate
from apps.core.intervals import Z
from apps.core.plots import Point
from apps.quality.annotators.readings import Units

Entry = TypeVar("Entry")
Overlap = tuple[float, float]  # on one item: the units in common, and the mean number given
SHORTEST_STRETCH, _MOST_STRETCHES = 15, 8
_FEWEST_FOR_MEDIAN_INTERVAL = 6


def overlap(own: Units, others: Sequence[Units]) -> Overlap:
    return Readers([own, *others]).overlap(own)


class Readers:
    """All the answers on one item, tallied once so that a crowd is not compared pair by pair."""

    def __init__(self, answers: Sequence[Units]) -> None:
        self._others, self._given = len(answers) - 1, sum(map(len, answers))
        self._times = Counter(chain.from_iterable(answers))

    def overlap(self, own: Units) -> Overlap:
        """Of one of the answers with the rest, averaged so that an item counts once however many read it."""
        common = sum(map(self._times.__getitem__, own)) - len(own)
        return common / self._others, (len(own) + (self._given - len(own)) / self._others) / 2


def agreement(overlaps: Sequence[Overlap], name: str = "", *, if_none: str = "") -> Point:
    """F1 over the units, which for a single label is the share of answers that match."""
    if not overlaps:
        return Point(name, 0, reason=if_none)
    common, given = np.array(overlaps).T
    rate = clustered_rate(common, given, reason="Nothing was marked on either side.")
    return Point(name, len(overlaps), rate.value, rate.ci, rate.reason or "")


def pace(seconds: Sequence[float], name: str = "") -> Point:
    """The median, which a break does not move, with the interval from its order statistics."""
    if not (n := len(seconds)):
        return Point(name, 0, reason="No answer was timed.")
    ordered = np.sort(seconds)
    rank = max(0, math.floor((n - Z * math.sqrt(n) + 1) / 2) - 1)
    interval = (float(ordered[rank]), float(ordered[-1 - rank])) if n >= _FEWEST_FOR_MEDIAN_INTERVAL else None
    return Point(name, n, float(np.median(ordered)), interval)


@dataclass(frozen=True)
class Drift:
    stretches: list[Point]
    earlier: Point  # the first half of the answers
    later: Point

    @property
    def direction(self) -> str:
        """Up or down where Newcombe's 95% interval for the halves' difference leaves out 0, and else nothing."""
        first, second = self.earlier, self.later
        if first.value is None or second.value is None or not first.interval or not second.interval:
            return ""
        # Not `newcombe`, which keeps to the range of shares: a pace is in seconds.
        change = second.value - first.value
        down = math.hypot(second.value - second.interval[0], first.interval[1] - first.value)
        up = math.hypot(second.interval[1] - second.value, first.value - first.interval[0])
        return "up" if change > down else "down" if -change > up else ""


def drift(entries: Sequence[Entry], measure: Callable[[Sequence[Entry], str], Point]) -> Drift | None:
    """Over equal stretches of the person's answers, in order: days would hold very unequal numbers."""
    count, half = min(_MOST_STRETCHES, len(entries) // SHORTEST_STRETCH), len(entries) // 2
    if count < 2:
        return None
    cuts = [len(entries) * number // count for number in range(count + 1)]
    stretches = [measure(entries[start:stop], f"{start + 1}–{stop}") for start, stop in pairwise(cuts)]
    return Drift(stretches, measure(entries[:half], ""), measure(entries[half:], ""))
