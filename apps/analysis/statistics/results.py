from collections.abc import Sequence
from dataclasses import dataclass, replace

Interval = tuple[float, float]
UPPER_QUANTILE = 0.975  # of a 95% interval


class Undefined(Exception):
    """A statistic has no value on these items. The message says why."""


@dataclass(frozen=True)
class GroupMean:
    """A group's rate or mean."""

    n: int
    clusters: int | None = None
    value: float | None = None
    interval: Interval | None = None
    reason: str = ""  # why the value or its interval is missing
    people_only: "GroupMean | None" = None  # where this one uses predictions too


@dataclass(frozen=True)
class SignificanceTest:
    """A test's result: a p-value, or the reason that there is none."""

    method: str
    n: int
    clusters: int | None = None
    reason: str = ""
    p: float | None = None
    adjusted_p: float | None = None  # where it is one of several
    symbol: str = ""
    statistic: float | None = None
    df: tuple[float, ...] = ()
    difference: float | None = None
    interval: Interval | None = None
    effect_name: str = ""
    effect: float | None = None
    detail: str = ""
    people_only: "SignificanceTest | None" = None  # where this one uses predictions too

    @property
    def is_clear(self) -> bool:
        """Significant at 5%."""
        p = self.p if self.adjusted_p is None else self.adjusted_p
        return p is not None and p < 0.05


def with_holm(tests: Sequence[SignificanceTest]) -> list[SignificanceTest]:
    """Holm's correction for having made several tests."""
    ranked = sorted((each.p, place) for place, each in enumerate(tests) if each.p is not None)
    adjusted, highest = list(tests), 0.0
    for rank, (p, place) in enumerate(ranked if len(ranked) > 1 else []):
        highest = max(highest, min(1.0, p * (len(ranked) - rank)))
        adjusted[place] = replace(tests[place], adjusted_p=highest)
    return adjusted
