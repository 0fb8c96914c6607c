"""How many more items would narrow an interval to a chosen width."""

import math
from dataclasses import dataclass

from .estimate import Estimate

DEFAULT_WIDTH, NARROWEST, WIDEST = 0.1, 0.001, 1.0
FEWEST_ITEMS = 20


@dataclass(frozen=True)
class Plan:
    width: float  # from the interval's lower end to its upper
    width_now: float | None = None
    more_items: int | None = None
    reason: str | None = None


def plan(estimate: Estimate, width: float) -> Plan:
    """An interval narrows with the square root of the items, if the new ones are like the old."""
    if estimate.ci is None:
        return Plan(width, reason=estimate.reason)
    now = estimate.ci[1] - estimate.ci[0]
    if estimate.n < FEWEST_ITEMS:
        return Plan(width, now, reason=f"It takes {FEWEST_ITEMS} items read twice before this can be projected.")
    if now < 1e-12:
        return Plan(
            width, now, reason="The items so far do not vary in agreement, so there is nothing to project from."
        )
    return Plan(width, now, max(0, math.ceil(estimate.n * (now / width) ** 2 - 1e-9) - estimate.n))


def parse_width(text: str) -> float:
    try:
        if NARROWEST <= (width := float(text)) <= WIDEST:
            return width
    except ValueError:
        pass
    raise ValueError(f"The width must be a number from {NARROWEST:g} to {WIDEST:g}, such as 0.05.")
