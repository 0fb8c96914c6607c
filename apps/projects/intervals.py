"""The 95% interval of a share, for every app that reports one."""

import math

Z = 1.959963984540054


def wilson(rate: float, n: float, critical: float = Z) -> tuple[float, float]:
    """`n` need not be whole, so that it can be an effective sample size."""
    weight = critical**2 / n
    centre = (rate + weight / 2) / (1 + weight)
    reach = math.sqrt(rate * (1 - rate) * weight + weight**2 / 4) / (1 + weight)
    # Rounding can leave a rate of 0 or 1 just outside.
    return max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach))
