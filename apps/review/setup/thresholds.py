"""How many cases and false alarms to expect from a threshold, at the operator's estimate of the base rate."""

import math
from dataclasses import dataclass
from typing import Any

from apps.core.intervals import wilson


@dataclass(frozen=True)
class Expectation:
    cases: float
    false_alarms: float
    precision: float | None


@dataclass(frozen=True)
class Forecast:
    """`best` and `worst` use the ends of the false-positive rate's interval, which is wide with few test accounts."""

    threshold: float
    found: int  # of the `listed` test accounts
    listed: int
    wrong: int  # of the `others`
    others: int
    best: Expectation
    likely: Expectation
    worst: Expectation

    @property
    def cases(self) -> tuple[int, int]:
        return math.floor(self.best.cases), math.ceil(self.worst.cases)

    @property
    def right_in_100(self) -> tuple[int, int]:
        return round(100 * (self.worst.precision or 0)), round(100 * (self.best.precision or 0))


def forecast(point: dict[str, Any], *, listed: int, accounts: int, base_rate: float) -> Forecast:
    """From a point of the evaluation's curve."""
    wrong, others = (point["comparison"][part] + point["control"][part] for part in (0, 1))
    true = base_rate * point["recall"]

    def expected(false_positive_rate: float) -> Expectation:
        false = (1 - base_rate) * false_positive_rate
        return Expectation(accounts * (true + false), accounts * false, true / (true + false) if true + false else None)

    # Training refuses test accounts that are all listed, so there are others.
    low, high = wilson(wrong / others, others)
    found = round(listed * point["recall"])
    return Forecast(
        point["threshold"], found, listed, wrong, others, expected(low), expected(wrong / others), expected(high)
    )
