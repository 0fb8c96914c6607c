"""Rates whose cases come several to an item, and the difference between two of them."""

import numpy as np

from apps.core.intervals import newcombe, wilson

from .estimate import Estimate


def clustered_rate(hits: np.ndarray, cases: np.ndarray, *, reason: str) -> Estimate:
    """Σ hits / Σ cases, with an entry per item. The interval is Wilson's, on the effective number of cases.

    A bootstrap would give 0 to 0 for a rate of zero, which is just where the upper end matters.
    """
    items, total = int(np.count_nonzero(cases)), float(cases.sum())
    if not items:
        return Estimate.undefined(reason, 0)
    rate = float(hits.sum()) / total
    variance = float(np.square(hits - rate * cases).sum()) / total**2
    # With no variance to go by, count each item once.
    n = min(total, rate * (1 - rate) / variance) if variance > 1e-18 else items
    return Estimate(rate, wilson(rate, n), None, items)


def rate_difference(first: Estimate, second: Estimate) -> Estimate:
    """First minus second, by Newcombe's method."""
    n = first.n + second.n
    if first.value is None or second.value is None or not first.ci or not second.ci:
        return Estimate.undefined("It needs both rates.", n)
    return Estimate(first.value - second.value, newcombe((first.value, first.ci), (second.value, second.ci)), None, n)
