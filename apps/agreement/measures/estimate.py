"""A figure with its interval and its sample size."""

import math
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True, slots=True)
class Estimate:
    """Either a value inside its 95% interval, or the reason why there is none. `n` counts the items behind it."""

    value: float | None
    ci: tuple[float, float] | None
    reason: str | None
    n: int

    def __post_init__(self) -> None:
        if self.value is None:
            if not self.reason or self.ci is not None:
                raise ValueError("An undefined estimate needs a reason and has no interval.")
        elif self.ci is None or not -math.inf < self.ci[0] <= self.value <= self.ci[1] < math.inf:
            raise ValueError(f"The value {self.value} needs a finite interval that contains it, not {self.ci}.")

    @classmethod
    def undefined(cls, reason: str, n: int) -> Self:
        return cls(value=None, ci=None, reason=reason, n=n)

    def as_json(self) -> dict[str, Any]:
        if self.ci is None:
            return {"value": None, "reason": self.reason}
        return {"value": self.value, "ci": list(self.ci)}
