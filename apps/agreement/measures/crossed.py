"""Means of readings, which depend on each other twice over: those of one rater, and those of one item.

The variance is two-way cluster-robust: by rater, plus by item, less what both have counted.
"""

from dataclasses import dataclass

import numpy as np

from apps.core.intervals import wilson

from .estimate import Estimate

TOO_FEW = "It takes two raters and two items."


@dataclass(frozen=True)
class Crossed:
    """One group's readings. Raters and items are numbered from 0, in the same way in every group."""

    values: np.ndarray
    rater: np.ndarray
    item: np.ndarray
    limits: tuple[float, float] = (-np.inf, np.inf)  # of the scale

    @property
    def clusters(self) -> int:
        """The raters or the items, whichever are fewer."""
        return min(_count(self.rater), _count(self.item))

    @property
    def influence(self) -> np.ndarray:
        """What each reading adds to the error of the mean."""
        return (self.values - self.values.mean()) / len(self.values)

    def mean(self, *, is_share: bool) -> Estimate:
        items = _count(self.item)
        if self.clusters < 2:
            return Estimate.undefined(TOO_FEW, items)
        mean, variance, critical = float(self.values.mean()), _variance([self]), critical_t(self.clusters - 1)
        if not is_share:
            low, high = np.clip(mean + critical * variance**0.5 * np.array([-1, 1]), *self.limits).tolist()
            return Estimate(mean, (min(low, mean), max(high, mean)), None, items)
        # Wilson's interval, on as many independent readings as would be as precise.
        spread = mean * (1 - mean)
        effective = spread / max(variance, spread / len(self.values)) if spread else self.clusters
        return Estimate(mean, wilson(mean, effective, critical), None, items)

    def minus(self, other: "Crossed") -> tuple[float, float, int]:
        """The difference of the means, its standard error, and the degrees of freedom. The two may share items."""
        difference = float(self.values.mean() - other.values.mean())
        return difference, _variance([self, other]) ** 0.5, min(self.clusters, other.clusters) - 1


def critical_t(degrees: int) -> float:
    from scipy.special import stdtrit  # slow to load

    return float(stdtrit(degrees, 0.975))


def _count(numbers: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(numbers)))


def _variance(groups: list[Crossed]) -> float:
    """Of one group's mean, or of the difference between two."""
    influence = np.concatenate([sign * each.influence for sign, each in zip((1, -1), groups, strict=False)])
    by_rater = sum(_clustered(each.influence, each.rater) for each in groups)
    by_item = _clustered(influence, np.concatenate([each.item for each in groups]))
    # The sum can fall below either part by chance, and even below zero.
    return max(by_rater + by_item - float(influence @ influence), by_rater, by_item)


def _clustered(influence: np.ndarray, cluster: np.ndarray) -> float:
    count = _count(cluster)
    return float(np.square(np.bincount(cluster, influence)).sum()) * count / max(1, count - 1)
