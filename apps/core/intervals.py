"""The 95% interval of a share, and of the difference between two, for every app that reports one."""

import math

Z = 1.959963984540054
Share = tuple[float, tuple[float, float]]


def wilson(rate: float, n: float, critical: float = Z) -> tuple[float, float]:
    """`n` need not be whole, so that it can be an effective sample size."""
    weight = critical**2 / n
    centre = (rate + weight / 2) / (1 + weight)
    reach = math.sqrt(rate * (1 - rate) * weight + weight**2 / 4) / (1 + weight)
    # Rounding can leave a rate of 0 or 1 just outside.
    return max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach))


def newcombe(first: Share, second: Share, correlation: float = 0.0) -> tuple[float, float]:
    """For the first share less the second, from each one's value and Wilson interval (Newcombe 1998)."""

    def reach(one: float, other: float) -> float:
        return math.sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other))

    (a, (a_low, a_high)), (b, (b_low, b_high)) = first, second
    return max(-1.0, a - b - reach(a - a_low, b_high - b)), min(1.0, a - b + reach(a_high - a, b - b_low))
