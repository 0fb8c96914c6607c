"""Prediction-powered estimates of a rate or a mean (PPI++: Angelopoulos, Duchi and Zrnic 2023).

The estimate is the people's mean on a random sample, plus λ times the model's mean on the rest less its mean on the
sample. It is valid however wrong the model is, and λ is chosen to make it as precise as it can be.

The interval is the paper's, unless its variance rests on a few items, as in a small sample, with a rare label, or with
a model that seldom erred. The variance is then underrated, so each end is worked out as if the sample had held up to
one and a half more items of the kind worst for that end. For a plain rate that comes close to Wilson's interval. Fewer
are allowed for where much of the variance comes from the unsampled items, since that part is well known.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy

from apps.analysis.statistics.results import UPPER_QUANTILE, Interval, Undefined
from apps.core.intervals import Z

FEWEST_FOR_MODEL = 10  # sampled items, below which λ would be fitted to noise
SMALL_SAMPLE = 50
_ENOUGH, _MOST_ADDED = 12, 1.5  # items of the worst kind
_TRUST_IN_THE_REST = 8  # by simulation: with more, a model that errs in one direction only is covered less than 93%


@dataclass(frozen=True)
class Paired:
    """What people and a model say of each item.

    A weight is how far an item counts on that side. It is a fraction where its readers disagree on whether it belongs,
    and 0 where it does not, as when people set it apart. `people` is read only where its weight is above 0.
    """

    is_sampled: np.ndarray
    people: np.ndarray
    people_weights: np.ndarray
    predicted: np.ndarray
    predicted_weights: np.ndarray
    items: np.ndarray  # their numbers, by which parts of the same data know what they share
    clusters: np.ndarray | None = None
    is_rate: bool = True

    @classmethod
    def of(
        cls, people: np.ndarray, predicted: np.ndarray, clusters: np.ndarray | None = None, *, is_rate: bool = True
    ) -> "Paired":
        """`people` is NaN outside the sample."""
        is_sampled, count = ~np.isnan(people), len(people)
        sides = np.nan_to_num(people), is_sampled.astype(float), np.asarray(predicted, float), np.ones(count)
        return cls(is_sampled, *sides, np.arange(count), clusters, is_rate)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def units(self) -> np.ndarray:
        """Items with the same number are not independent."""
        return self.items if self.clusters is None else self.clusters

    def within(self, clusters: np.ndarray | None) -> "Paired":
        return replace(self, clusters=clusters)

    def where(self, keep: np.ndarray) -> "Paired":
        places = np.flatnonzero(keep)
        arrays: dict[str, Any] = {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **{name: each[places] for name, each in arrays.items()})


@dataclass(frozen=True)
class Estimate:
    n: int  # sampled items that count
    clusters: int | None = None  # that they lie in
    value: float | None = None
    interval: Interval | None = None
    reason: str = ""  # why there is no value
    weight: float = 0.0  # λ: 0 where the model is of no help
    is_widened: bool = False
    df: float = math.inf
    people_only: "Estimate | None" = None  # None on that figure itself
    sample: Paired | None = field(default=None, repr=False, compare=False)  # the `n` items
    # Items' units, and how far each item moves the value. Estimates that share units are correlated through these.
    influence: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Needed:
    """How many more sampled items. None: the interval stays wider even if people read every item."""

    with_model: int | None
    without: int | None


def critical(df: float) -> float:
    return Z if math.isinf(df) else float(scipy.special.stdtrit(df, UPPER_QUANTILE))


def added_items(variance: float, step: float, sampled: float) -> float:
    """How many unseen items to allow for, of a kind that moves the estimate by `step`.

    None, once the variance is as much as enough such items would make. It fades, so that no figure jumps.
    """
    if not (step**2):
        return 0.0
    evidence = min(variance / step**2 / _ENOUGH, sampled / SMALL_SAMPLE)
    return _MOST_ADDED * min(1.0, max(0.0, 2 - 2 * evidence))


def mean(data: Paired) -> Estimate:
    """The corrected rate or mean, with the figure from the sample alone as its `people_only`."""
    return replace(_estimate(data, with_model=True), people_only=_estimate(data.where(data.is_sampled), False))


def labels_needed(data: Paired, width: float) -> Needed:
    """For an interval of at most `width` from end to end, if further items are like those sampled so far.

    Raises `Undefined` where the sample gives no estimate to go by.
    """
    moments = _Sides(data).moments()

    def more(with_model: bool) -> int | None:
        def is_enough(count: int) -> bool:
            grown = replace(moments, sampled=moments.sampled + count, rest=moments.rest - count)
            _, (low, high), _ = grown.interval(grown.best_weight if with_model else 0.0)
            return high - low <= width

        count = 0 if is_enough(0) else bisect_left(range(moments.rest + 1), True, key=is_enough)
        return count if count <= moments.rest else None

    return Needed(more(with_model=moments.best_weight > 0), more(with_model=False))


def _estimate(data: Paired, with_model: bool) -> Estimate:
    sides = _Sides(data)
    try:
        moments = sides.moments()
    except Undefined as reason:
        return Estimate(sides.n, sides.clusters, reason=str(reason), sample=sides.counting)
    weight = moments.best_weight if with_model else 0.0
    value, interval, is_widened = moments.interval(weight)
    estimate = Estimate(sides.n, sides.clusters, value, interval, weight=weight, is_widened=is_widened, df=moments.df)
    each = sides.influence(weight)
    return replace(estimate, sample=sides.counting, influence=(data.units[each != 0], each[each != 0]))


@dataclass(frozen=True)
class _Moments:
    """All that an interval depends on. Only `sampled` and `rest` change as the sample grows."""

    sampled: int
    rest: int
    is_rate: bool
    clusters: int | None
    means: tuple[float, float, float]  # the people's, the model's on the sample, and the model's on the rest
    variances: tuple[float, float, float]  # of one item, in the same order
    covariance: float  # of the first two
    pooled_variance: float  # the model's, over all items
    counted_share: float  # of the sampled items
    spread: float  # how far from the mean a number lies that the model puts in the wrong group
    shared_variance: tuple[float, float] = (0.0, 0.0)  # that clusters add to the estimate's, without and with a model
    design_effect: tuple[float, float] = (1.0, 1.0)  # how many sampled items count as one, likewise

    @property
    def counted(self) -> float:
        return self.sampled * self.counted_share

    @property
    def df(self) -> float:
        if self.clusters:
            return self.clusters - 1
        return max(1.0, self.counted - 1) if self.counted < SMALL_SAMPLE and not self.is_rate else math.inf

    @property
    def best_weight(self) -> float:
        if not self.rest or not self.pooled_variance or self.counted < FEWEST_FOR_MODEL:
            return 0.0
        weight = self.covariance / (self.pooled_variance * (1 + self.sampled / self.rest))
        return min(1.0, weight) if weight > 1e-9 else 0.0

    def interval(self, weight: float) -> tuple[float, Interval, bool]:
        """The value, its interval, and whether that is wider than the paper's."""
        (people, on_sample, on_rest), (of_people, of_sample, of_rest) = self.means, self.variances
        rectifier, counted = people - weight * on_sample, self.counted
        own = max(0.0, of_people - 2 * weight * self.covariance + weight**2 * of_sample) / self.sampled
        if counted < SMALL_SAMPLE:
            own *= counted / max(1.0, counted - 1 - (weight > 0))
        from_rest = weight**2 * of_rest / self.rest if weight else 0.0
        other = self.shared_variance[weight > 0] + from_rest
        z, independent = critical(self.df), counted / self.design_effect[weight > 0]
        plain = z * math.sqrt(own + other)

        def reach(distance: float) -> float:
            step = distance / independent
            if added := added_items(own + other, step, counted):
                added *= (own + step**2) / (own + step**2 + _TRUST_IN_THE_REST * from_rest)
            share = added / (independent + added)
            variance = own * (1 - share) ** 2 + share * (1 - share) * distance**2 / (independent + added)
            return max(plain, share * distance + z * math.sqrt(variance + other))

        value = rectifier + weight * on_rest
        if self.is_rate:
            # An item adds its label less λ times its prediction, which lies between -λ and 1.
            value, down, up = min(1.0, max(0.0, value)), reach(rectifier + weight), reach(1 - rectifier)
            interval = max(0.0, value - down), min(1.0, value + up)
        else:
            down = up = reach(weight * self.spread)
            interval = value - down, value + up
        return value, interval, counted < SMALL_SAMPLE or max(down, up) > plain


def _centred(values: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The weighted mean, and each item's influence on it."""
    if not (total := float(weights.sum())):
        return 0.0, np.zeros(len(values))
    # Measured from one of them, values that are all alike leave exactly nothing.
    origin = float(values[weights.argmax()])
    shift = float(weights @ (values - origin)) / total
    return origin + shift, weights * (values - origin - shift) / total


class _Sides:
    """The three means that make an estimate, with each item's influence on them."""

    def __init__(self, data: Paired) -> None:
        self.data, self.sample, rest = data, data.where(data.is_sampled), ~data.is_sampled
        self.counting = self.sample.where(self.sample.people_weights > 0)
        self.n = len(self.counting)
        self.clusters = None if data.clusters is None else len(np.unique(self.counting.units))
        self.people, self.of_people = _centred(self.sample.people, self.sample.people_weights)
        self.on_sample, self.of_sample = _centred(self.sample.predicted, self.sample.predicted_weights)
        self.on_rest, self.of_rest = _centred(data.predicted[rest], data.predicted_weights[rest])
        self.has_model = bool(self.sample.predicted_weights.any() and data.predicted_weights[rest].any())

    def influence(self, weight: float) -> np.ndarray:
        each = np.empty(len(self.data))
        each[self.data.is_sampled] = self.of_people - weight * self.of_sample
        each[~self.data.is_sampled] = weight * self.of_rest
        return each

    def moments(self) -> _Moments:
        data, sample, n = self.data, self.sample, len(self.sample)
        if self.n < 2:
            raise Undefined("Only one sampled item" if self.n else "No sampled item")
        if self.clusters == 1:
            raise Undefined("Only one sampled cluster")
        if not data.is_rate and not self.of_people @ self.of_people:
            raise Undefined("The sampled items do not vary")
        weights, pooled = sample.people_weights, _centred(data.predicted, data.predicted_weights)[1]
        of_people, of_sample, of_rest = (
            len(each) * float(each @ each) for each in (self.of_people, self.of_sample, self.of_rest)
        )
        moments = _Moments(
            sampled=n,
            rest=len(data) - n,
            is_rate=data.is_rate,
            clusters=self.clusters,
            means=(self.people, self.on_sample, self.on_rest),
            variances=(of_people, of_sample, of_rest),
            covariance=n * float(self.of_people @ self.of_sample),
            pooled_variance=float(pooled @ pooled) * len(data) ** 2 / (len(data) - 1) * self.has_model,
            counted_share=float(weights.mean()),
            spread=float(np.mean((data.predicted - self.people) ** 2)) ** 0.5,
        )
        if not self.clusters:
            return moments
        without, with_model = (self._clustering(weight, self.clusters) for weight in (0.0, moments.best_weight))
        return replace(moments, shared_variance=(without[0], with_model[0]), design_effect=(without[1], with_model[1]))

    def _clustering(self, weight: float, clusters: int) -> tuple[float, float]:
        """The variance that clusters add, and their design effect within the sample."""
        each = self.influence(weight)
        # A cluster's sampled and unsampled items are summed together, since they move the estimate together.
        totals, own = np.bincount(self.data.units, each), each[self.data.is_sampled]
        shared = max(0.0, float(totals @ totals) * clusters / (clusters - 1) - float(each @ each))
        in_sample, size = np.bincount(self.sample.units, own), self.n / clusters
        # Where all items are alike, only the clusters are known to count.
        effect = float(in_sample @ in_sample) / float(own @ own) if own @ own > 1e-24 else size
        return shared, min(size, max(1.0, effect))
