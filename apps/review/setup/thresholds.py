"""What a threshold would bring, at the operator's own base rate."""

from dataclasses import dataclass
from typing import Any

from apps.taggers.scores import wilson_interval


@dataclass(frozen=True)
class Forecast:
    threshold: float
    recall: float
    wrong: int  # of the `tested` accounts that are not listed
    tested: int
    cases: float
    false_alarms: float
    most_false_alarms: float
    precision: float | None
    least_precision: float | None


def forecast(point: dict[str, Any], *, accounts: int, base_rate: float) -> Forecast:
    """From a point of the evaluation's curve. No false alarm among ten test accounts is no promise of none."""
    wrong, tested = (point["comparison"][part] + point["control"][part] for part in (0, 1))
    recall = point["recall"] or 0.0
    found = base_rate * recall
    false = (1 - base_rate) * (wrong / tested if tested else 1)
    most_false = (1 - base_rate) * (wilson_interval(wrong, tested)[1] if tested else 1)
    return Forecast(
        threshold=point["threshold"],
        recall=recall,
        wrong=wrong,
        tested=tested,
        cases=accounts * (found + false),
        false_alarms=accounts * false,
        most_false_alarms=accounts * most_false,
        precision=found / (found + false) if found + false else None,
        least_precision=found / (found + most_false) if found else None,
    )
