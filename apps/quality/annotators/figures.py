"""One person's agreement and pace, each with its interval, and how they moved over time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from apps.agreement.measures.rates import clustered_rate
from apps.agreement.units import Units
from apps.core.intervals import Z, newcombe
from apps.core.plots import Point

Entry = TypeVar("Entry")
Overlap = tuple[float, float]  # on one item: the units in common, and the mean number of units on the two sides
SHORTEST_WINDOW, _MOST_WINDOWS = 15, 8
_FEWEST_FOR_MEDIAN_INTERVAL = 6
NOT_SCORED = Point("", 0, reason="Free text is never scored.")


def overlap(own: Units, others: Sequence[Units]) -> Overlap:
    return ItemAnswers([own, *others]).overlap(own)


class ItemAnswers:
    """All the answers on one item, tallied once so that a crowd is not compared pair by pair."""

    def __init__(self, answers: Sequence[Units]) -> None:
        self._others, self._given = len(answers) - 1, sum(map(len, answers))
        self._times = Counter(chain.from_iterable(answers))

    def overlap(self, own: Units) -> Overlap:
        """The overlap of one of the answers with the rest, averaged so that every item counts once."""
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
    windows: list[Point]
    earlier: Point  # the first half of the answers
    later: Point

    @property
    def direction(self) -> str:
        """Up or down where Newcombe's 95% interval for the halves' difference leaves out 0, and else nothing."""
        first, second = self.earlier, self.later
        if first.value is None or second.value is None or not first.interval or not second.interval:
            return ""
        # `newcombe` clips to ±1, which a pace in seconds may exceed. That never changes a sign.
        low, high = newcombe((second.value, second.interval), (first.value, first.interval))
        return "up" if low > 0 else "down" if high < 0 else ""


def drift(entries: Sequence[Entry], measure: Callable[[Sequence[Entry], str], Point]) -> Drift | None:
    """Over equal windows of the person's answers, in order: days would hold very unequal numbers."""
    count, half = min(_MOST_WINDOWS, len(entries) // SHORTEST_WINDOW), len(entries) // 2
    if count < 2:
        return None
    cuts = [len(entries) * number // count for number in range(count + 1)]
    windows = [measure(entries[start:stop], f"{start + 1}–{stop}") for start, stop in pairwise(cuts)]
    return Drift(windows, measure(entries[:half], ""), measure(entries[half:], ""))
