"""Whether prediction-powered estimates differ. Each group has its own λ, since a model may err unevenly."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from apps.analysis.statistics.powered import Estimate, critical
from apps.analysis.statistics.results import Interval, SignificanceTest

_TOO_FEW = "A test needs two groups, each with an estimate."


def difference(first: Estimate, second: Estimate, *, is_rate: bool = True) -> SignificanceTest:
    """The first less the second, with the same from the sample alone as its `people_only`."""
    test = _difference(first, second, is_rate)
    if first.people_only and second.people_only:
        return replace(test, people_only=_difference(first.people_only, second.people_only, is_rate))
    return test


def _difference(first: Estimate, second: Estimate, is_rate: bool) -> SignificanceTest:
    test = _untested("Wald test", [first, second])
    if first.value is None or second.value is None:
        return replace(test, reason=_TOO_FEW)
    (first_down, first_up), (second_down, second_up) = _reaches(first), _reaches(second)
    # Short of 1, so that two estimates that move together still leave an interval.
    correlation = min(0.99, float(_correlations([first, second])[0, 1]))

    def reach(one: float, other: float) -> float:
        # Newcombe's way, which keeps the lean of each interval.
        return math.sqrt(one**2 + other**2 - 2 * correlation * one * other)

    reaches = reach(first_down, second_up), reach(first_up, second_down)
    return tested(test, first.value - second.value, reaches, min(first.df, second.df), is_rate=is_rate)


def tested(test: SignificanceTest, value: float, reaches: Interval, df: float, *, is_rate: bool) -> SignificanceTest:
    """Gives `test` a difference, whose p-value is below 0.05 just when its interval leaves out 0."""
    low, high = value - reaches[0], value + reaches[1]
    statistic = value / reaches[value < 0] * critical(df) if value else 0.0
    is_normal = math.isinf(df)
    return replace(
        test,
        difference=value,
        interval=(max(-1.0, low), min(1.0, high)) if is_rate else (low, high),
        p=2 * float(scipy.special.ndtr(-abs(statistic)) if is_normal else scipy.special.stdtr(df, -abs(statistic))),
        symbol="z" if is_normal else "t",
        statistic=statistic,
        df=() if is_normal else (df,),
    )


def any_difference(estimates: Sequence[Estimate]) -> SignificanceTest:
    """Whether the groups that have an estimate differ at all."""
    known = [each for each in estimates if each.value is not None]
    return _departure("Wald test", known, np.ones((len(known), 1)), _TOO_FEW)


def interaction(cells: dict[tuple[int, int], Estimate]) -> SignificanceTest:
    """Whether the differences between the groups are the same in every stratum. Keys are (stratum, group)."""
    known = {key: each for key, each in cells.items() if each.value is not None}
    keys = np.array(list(known), int).reshape(-1, 2)
    design = np.hstack([keys[:, [side]] == np.unique(keys[:, side]) for side in (0, 1)]).astype(float)
    lacking = "Too few combinations of the two columns have an estimate."
    return _departure("Wald test of the interaction", list(known.values()), design, lacking)


def _departure(method: str, estimates: Sequence[Estimate], design: np.ndarray, lacking: str) -> SignificanceTest:
    alone = [each.people_only for each in estimates if each.people_only]
    test = _wald(method, estimates, design, lacking)
    return replace(test, people_only=_wald(method, alone, design, lacking)) if alone else test


def _wald(method: str, estimates: Sequence[Estimate], design: np.ndarray, lacking: str) -> SignificanceTest:
    """Whether the estimates are a combination of the design's columns."""
    test = _untested(method, estimates)
    if len(estimates) < 2 or not (contrasts := scipy.linalg.null_space(design.T).T).size:
        return replace(test, reason=lacking)
    values = np.array([each.value for each in estimates])
    reaches = np.array([_reaches(each) for each in estimates]) / [[critical(each.df)] for each in estimates]
    # An interval may lean, and the side that faces the other groups is the one that counts.
    is_below = contrasts.T @ contrasts @ values < 0
    errors = np.where(is_below, reaches[:, 1], reaches[:, 0])
    errors = np.where(errors > 0, errors, reaches.max(axis=1))
    covariance = contrasts @ (_correlations(estimates) * np.outer(errors, errors)) @ contrasts.T
    return together(test, contrasts @ values, covariance, min(each.df for each in estimates))


def together(test: SignificanceTest, values: np.ndarray, covariance: np.ndarray, df: float) -> SignificanceTest:
    """Gives `test` the p-value of all `values` being 0."""
    count = len(values)
    if (test.clusters or math.inf) <= count or np.linalg.matrix_rank(covariance, rtol=1e-10, hermitian=True) < count:
        return replace(test, reason="The sample varies too little for so many groups.")
    statistic = max(0.0, float(values @ np.linalg.solve(covariance, values)))
    if math.isinf(df):
        return replace(
            test, p=float(scipy.special.chdtrc(count, statistic)), symbol="χ²", statistic=statistic, df=(count,)
        )
    p = float(scipy.special.fdtrc(count, df, statistic / count))
    return replace(test, p=p, symbol="F", statistic=statistic / count, df=(count, df))


def _reaches(estimate: Estimate) -> Interval:
    value, (low, high) = estimate.value or 0.0, estimate.interval or (0.0, 0.0)
    return value - low, high - value


def _untested(method: str, estimates: Sequence[Estimate]) -> SignificanceTest:
    samples = [each.sample for each in estimates if each.sample]
    items = {item for each in samples for item in each.items.tolist()}
    clusters = {cluster for each in samples if each.clusters is not None for cluster in each.clusters.tolist()}
    return SignificanceTest(method, len(items), len(clusters) or None)


def _correlations(estimates: Sequence[Estimate]) -> np.ndarray:
    """Estimates are correlated where a cluster has items in both, or an item counts towards both."""
    influences = [each.influence for each in estimates if each.influence]
    units, values = (np.concatenate(each) for each in zip(*influences, strict=True))
    rows = np.repeat(np.arange(len(influences)), [len(each) for each, _ in influences])
    totals = scipy.sparse.csr_array((values, (rows, units)), shape=(len(influences), units.max(initial=0) + 1))
    covariance = (totals @ totals.T).toarray()
    spread = np.sqrt(np.diag(covariance))
    spread[spread == 0] = np.inf
    correlations = covariance / spread[:, None] / spread
    np.fill_diagonal(correlations, 1)
    return correlations
