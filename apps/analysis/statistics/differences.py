"""Whether groups differ. Where a test is undefined, its result holds the reason."""

import math
from dataclasses import replace

import numpy as np
import scipy

from apps.analysis.statistics.means import group_mean
from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.regression import Columns, fit, indicators
from apps.analysis.statistics.results import UPPER_QUANTILE, SignificanceTest, Undefined, with_holm
from apps.core.intervals import newcombe


def undefined(method: str, data: Observations, reason: object) -> SignificanceTest:
    return SignificanceTest(method, len(data), data.cluster_count, reason=str(reason))


def require_groups(data: Observations) -> None:
    if len(data.present) < 2 or not data.testable().all():
        units = "items" if data.clusters is None else "clusters"
        raise Undefined(f"A test needs two groups, with at least two {units} in each.")


def _others(data: Observations, reference: int) -> list[int]:
    present = data.present
    return [group for group in present if group != reference] if reference in present else present[1:]


def compare(data: Observations, reference: int) -> SignificanceTest:
    """Two groups: the other one minus the reference. More: whether any differ."""
    is_pair = len(data.present) <= 2
    if data.clusters is None:
        method = "Student's t-test" if is_pair else "Analysis of variance"
    else:
        method = f"Cluster-robust {'t' if is_pair else 'F'}-test"
    try:
        require_groups(data)
        others = _others(data, reference)
        model = fit(data, indicators(data.groups, others))
        test = model.one(0, method) if is_pair else model.together(method)
    except Undefined as reason:
        return undefined(method, data, reason)
    if is_pair:
        name, effect = _pair_effect(data, others[0])
        test = _with_newcombe(test, data, others[0]) if data.is_rate else test
    else:
        name, effect = ("Cramér's V", model.explained**0.5) if data.is_rate else ("η²", model.explained)
    return replace(test, effect_name=name, effect=effect)


def _with_newcombe(test: SignificanceTest, data: Observations, group: int) -> SignificanceTest:
    """The t interval of two rates can reach past 100 points, and is too narrow where a rate is near 0 or 1."""
    sides = data.of(group), data.where(data.groups != group)
    first, second = ((each.value or 0.0, each.interval or (0.0, 1.0)) for each in map(group_mean, sides))
    correlation = 0.0
    if data.clusters is not None:
        # A cluster with items in both groups moves both rates.
        size = int(data.clusters.max()) + 1
        own, other = (
            np.bincount(data.clusters[inside], data.values[inside] - rate, size)
            for inside, rate in ((data.groups == group, first[0]), (data.groups != group, second[0]))
        )
        spread = math.sqrt((own @ own) * (other @ other))
        correlation = float(own @ other) / spread if spread > 1e-12 else 0.0
    return replace(test, difference=first[0] - second[0], interval=newcombe(first, second, correlation))


def _within_range(test: SignificanceTest) -> SignificanceTest:
    """A linear model knows nothing of a rate's limits."""
    if test.difference is None or test.interval is None:
        return test
    if abs(test.difference) > 1 + 1e-9:
        raise Undefined("A straight line does not fit: it puts the two rates more than 100 points apart.")
    low, difference, high = np.clip([test.interval[0], test.difference, test.interval[1]], -1, 1).tolist()
    return replace(test, difference=difference, interval=(low, high))


def _pair_effect(data: Observations, group: int) -> tuple[str, float]:
    first, second = data.values[data.groups == group], data.values[data.groups != group]
    if data.is_rate:
        return "Cohen's h", 2 * (math.asin(first.mean() ** 0.5) - math.asin(second.mean() ** 0.5))
    pooled = (len(first) * first.var() + len(second) * second.var()) / (len(data) - 2)
    return "Cohen's d", float((first.mean() - second.mean()) / pooled**0.5)


def against_reference(data: Observations, reference: int) -> dict[int, SignificanceTest]:
    others = _others(data, reference)
    tests = with_holm([compare(data.of(group, reference), reference) for group in others])
    return dict(zip(others, tests, strict=True))


def controlled(
    data: Observations, reference: int, control: Columns
) -> tuple[SignificanceTest, dict[int, SignificanceTest]]:
    """The comparison with the control held fixed, and with more than two groups, each against the reference."""
    method = "Regression" if data.clusters is None else "Cluster-robust regression"
    try:
        require_groups(data)
        others = _others(data, reference)
        model = fit(data, indicators(data.groups, others), [control])
        each = with_holm([model.one(column, method) for column in range(len(others))])
        each = list(map(_within_range, each)) if data.is_rate else each
        overall = each[0] if len(each) == 1 else model.together(method)
    except Undefined as reason:
        return undefined(method, data, reason), {}
    overall = replace(overall, effect_name="partial η²", effect=model.explained)
    return overall, dict(zip(others, each, strict=True)) if len(each) > 1 else {}


def interaction(data: Observations, strata: np.ndarray) -> SignificanceTest:
    """Whether the differences between the groups are the same in every stratum."""
    method = "Interaction F-test" if data.clusters is None else "Cluster-robust interaction F-test"
    try:
        require_groups(data)
        cells = strata * (data.groups.max() + 1) + data.groups
        if data.clusters is not None and not replace(data, groups=cells).testable().all():
            raise Undefined("Each combination of the two columns needs at least two clusters.")
        model = fit(data, indicators(cells), [indicators(strata), indicators(data.groups)], whole=False)
        return replace(model.together(method), effect_name="partial η²", effect=model.explained)
    except Undefined as reason:
        return undefined(method, data, reason)


def contingency_test(data: Observations) -> SignificanceTest:
    """A check on the t-test of a rate, which is only approximate where counts are small. It ignores clusters."""
    table = np.array([np.bincount(data.of(group).values.astype(int), minlength=2) for group in data.present])
    method = "Fisher's exact test" if len(table) <= 2 else "Chi-squared test"
    if len(table) < 2 or not table.sum(axis=0).all():
        return undefined(method, data, "It needs two groups and both outcomes.")
    if len(table) == 2:
        return SignificanceTest(method, len(data), p=float(scipy.stats.fisher_exact(table).pvalue))
    result = scipy.stats.chi2_contingency(table)
    detail = "Rough: an expected count is below 5." if result.expected_freq.min() < 5 else ""
    p, statistic = float(result.pvalue), float(result.statistic)
    return SignificanceTest(
        method, len(data), p=p, symbol="χ²", statistic=statistic, df=(len(table) - 1,), detail=detail
    )


def welch(data: Observations, reference: int) -> SignificanceTest:
    """For two groups whose spreads may differ. It ignores clusters."""
    method = "Welch's t-test"
    if not (student := compare(data, reference)).interval or student.difference is None:
        return undefined(method, data, student.reason)
    groups = [data.of(group).values for group in data.present]
    variances = [float(values.var(ddof=1)) / len(values) for values in groups]
    error = sum(variances) ** 0.5
    df = 1 / sum((v / error**2) ** 2 / (len(values) - 1) for v, values in zip(variances, groups, strict=True))
    t, reach = student.difference / error, error * float(scipy.special.stdtrit(df, UPPER_QUANTILE))
    interval = (student.difference - reach, student.difference + reach)
    p = 2 * float(scipy.special.stdtr(df, -abs(t)))
    return replace(student, method=method, p=p, statistic=t, df=(df,), interval=interval, effect_name="", effect=None)
