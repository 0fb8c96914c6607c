"""One group's rate or mean, with its interval."""

import numpy as np
import scipy

from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.results import UPPER_QUANTILE, GroupMean
from apps.core.intervals import wilson


def group_mean(group: Observations) -> GroupMean:
    n, clusters = len(group), group.cluster_count
    if not n:
        return GroupMean(0, clusters, reason="No items")
    mean = float(group.values.mean())
    if group.is_rate and clusters is None:
        return GroupMean(n, None, mean, wilson(mean, n))
    if group.independent < 2:
        return GroupMean(n, clusters, mean, reason=f"One {'cluster' if clusters else 'item'} gives no interval")
    variance, critical = _variance_of_mean(group), float(scipy.special.stdtrit(group.independent - 1, UPPER_QUANTILE))
    if not group.is_rate:
        return GroupMean(n, clusters, mean, (mean - critical * variance**0.5, mean + critical * variance**0.5))
    # How many independent items would be as precise. Where all items are alike, only the clusters are known to count.
    spread = mean * (1 - mean)
    effective = spread / max(variance, spread / n) if spread else group.independent
    return GroupMean(n, clusters, mean, wilson(mean, effective, critical))


def _variance_of_mean(group: Observations) -> float:
    residuals = group.values - group.values.mean()
    totals = residuals if group.clusters is None else np.bincount(group.clusters, residuals)
    return float(totals @ totals) * group.independent / (group.independent - 1) / len(group) ** 2
