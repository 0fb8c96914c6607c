"""Whether groups differ. Each test gives a Finding, which holds a reason where the test is undefined."""

import math
from dataclasses import replace

import numpy as np
import scipy

from apps.analysis.statistics.levels import level
from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.regression import Columns, fit, indicators
from apps.analysis.statistics.results import UPPER_QUANTILE, Finding, Undefined, with_holm
from apps.core.intervals import newcombe


def undefined(method: str, data: Observations, reason: object) -> Finding:
    return Finding(method, len(data), data.cluster_count, reason=str(reason))


def require_groups(data: Observations) -> None:
    if len(data.present) < 2 or not data.testable().all():
        units = "items" if data.clusters is None else "clusters"
        raise Undefined(f"A test needs two groups, with at least two {units} in each.")


def _others(data: Observations, reference: int) -> list[int]:
    present = data.present
    return [group for group in present if group != reference] if reference in present else present[1:]


def compare(data: Observations, reference: int) -> Finding:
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
        finding = model.one(0, method) if is_pair else model.together(method)
    except Undefined as reason:
        return undefined(method, data, reason)
    if is_pair:
        name, effect = _pair_effect(data, others[0])
        finding = _with_newcombe(finding, data, others[0]) if data.is_rate else finding
    else:
        name, effect = ("Cramér's V", model.explained**0.5) if data.is_rate else ("η²", model.explained)
    return replace(finding, effect_name=name, effect=effect)


def _with_newcombe(finding: Finding, data: Observations, group: int) -> Finding:
    """The t interval of two rates can reach past 100 points, and is too narrow where a rate is near 0 or 1."""
    sides = data.of(group), data.where(data.groups != group)
    first, second = ((each.value or 0.0, each.interval or (0.0, 1.0)) for each in map(level, sides))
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
    return replace(finding, difference=first[0] - second[0], interval=newcombe(first, second, correlation))


def _within_range(finding: Finding) -> Finding:
    """A linear model knows nothing of a rate's limits."""
    if finding.difference is None or finding.interval is None:
        return finding
    if abs(finding.difference) > 1 + 1e-9:
        raise Undefined("A straight line does not fit: it puts the two rates more than 100 points apart.")
    low, difference, high = np.clip([finding.interval[0], finding.difference, finding.interval[1]], -1, 1).tolist()
    return replace(finding, difference=difference, interval=(low, high))


def _pair_effect(data: Observations, group: int) -> tuple[str, float]:
    first, second = data.values[data.groups == group], data.values[data.groups != group]
    if data.is_rate:
        return "Cohen's h", 2 * (math.asin(first.mean() ** 0.5) - math.asin(second.mean() ** 0.5))
    pooled = (len(first) * first.var() + len(second) * second.var()) / (len(data) - 2)
    return "Cohen's d", float((first.mean() - second.mean()) / pooled**0.5)


def against_reference(data: Observations, reference: int) -> dict[int, Finding]:
    others = _others(data, reference)
    findings = with_holm([compare(data.of(group, reference), reference) for group in others])
    return dict(zip(others, findings, strict=True))


def controlled(data: Observations, reference: int, control: Columns) -> tuple[Finding, dict[int, Finding]]:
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


def interaction(data: Observations, strata: np.ndarray) -> Finding:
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


def on_counts(data: Observations) -> Finding:
    """A check on the t-test of a rate, which is only approximate where counts are small. It knows no clusters."""
    table = np.array([np.bincount(data.of(group).values.astype(int), minlength=2) for group in data.present])
    method = "Fisher's exact test" if len(table) <= 2 else "Chi-squared test"
    if len(table) < 2 or not table.sum(axis=0).all():
        return undefined(method, data, "It needs two groups and both outcomes.")
    if len(table) == 2:
        return Finding(method, len(data), p=float(scipy.stats.fisher_exact(table).pvalue))
    result = scipy.stats.chi2_contingency(table)
    detail = "Rough: an expected count is below 5." if result.expected_freq.min() < 5 else ""
    p, statistic = float(result.pvalue), float(result.statistic)
    return Finding(method, len(data), p=p, symbol="χ²", statistic=statistic, df=(len(table) - 1,), detail=detail)


def welch(data: Observations, reference: int) -> Finding:
    """For two groups whose spreads may differ. It knows no clusters."""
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
