import math
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint, proportion_effectsize

from apps.analysis.statistics import differences
from apps.analysis.statistics.means import group_mean
from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.permutation import permutation_test
from apps.analysis.statistics.regression import indicators, linear_term
from tests.apps.analysis.statistics.drawn import SEEDS, drawn, observed, split

seeded = pytest.mark.parametrize("seed", SEEDS)


def ols(formula, data, **columns):
    model = smf.ols(formula, pd.DataFrame({"y": data.values, "g": data.groups, **columns}))
    if data.clusters is None:
        return model.fit()
    return model.fit(cov_type="cluster", cov_kwds={"groups": data.clusters}, use_t=True)


def figures(finding):
    return [finding.statistic, finding.p, finding.df[-1], *finding.interval]


def f_test(model, is_tested):
    test = model.f_test(np.eye(len(model.params))[[is_tested(name) for name in model.params.index]])
    return approx([float(test.fvalue), float(test.pvalue), test.df_num, test.df_denom])


@seeded
@pytest.mark.parametrize("is_rate", [False, True])
def test_two_groups_match_scipys_t_tests(seed, is_rate):
    data = drawn(seed, is_rate=is_rate)
    for test, equal in ((differences.compare, True), (differences.welch, False)):
        theirs = stats.ttest_ind(*split(data)[::-1], equal_var=equal)
        interval = theirs.confidence_interval()
        if is_rate and equal:
            counts = [number for group in split(data)[::-1] for number in (group.sum(), len(group))]
            interval = confint_proportions_2indep(*counts, method="newcomb")
        assert figures(test(data, 0)) == approx([*theirs, theirs.df, *interval])


@seeded
def test_effect_sizes_match(seed):
    rates, numbers = drawn(seed, is_rate=True), drawn(seed)
    assert differences.compare(rates, 1).effect == approx(proportion_effectsize(*map(np.mean, split(rates))))
    first, second = split(numbers)
    d = stats.ttest_ind(first, second).statistic * math.sqrt(1 / len(first) + 1 / len(second))
    assert differences.compare(numbers, 1).effect == approx(d)


@seeded
def test_more_groups_match_the_analysis_of_variance_chi_squared_and_holm(seed):
    data = drawn(seed, groups=4, is_rate=True)
    groups, overall = split(data), differences.compare(data, 3)
    table = stats.contingency.crosstab(data.groups, data.values).count
    assert [overall.statistic, overall.p] == approx(list(stats.f_oneway(*groups)))
    assert overall.effect == approx(stats.contingency.association(table))
    assert differences.contingency_test(data).p == approx(stats.chi2_contingency(table).pvalue)
    assert differences.contingency_test(data.of(0, 1)).p == approx(stats.fisher_exact(table[:2]).pvalue)
    holm = multipletests([stats.ttest_ind(group, groups[3]).pvalue for group in groups[:3]], method="holm")[1]
    assert [each.adjusted_p for each in differences.against_reference(data, 3).values()] == approx(holm)


@seeded
@pytest.mark.parametrize("clusters", [None, 25])
def test_regressions_match_statsmodels(seed, clusters):
    data, chance = drawn(seed, is_rate=seed % 2, clusters=clusters), np.random.default_rng(99 + seed)
    party, age = chance.integers(3, size=len(data)), 1e6 + chance.normal(size=len(data)) + data.groups
    for finding, model in (
        (differences.compare(data, 0), ols("y ~ g", data)),
        (differences.controlled(data, 0, indicators(party))[0], ols("y ~ g + C(c)", data, c=party)),
        (differences.controlled(data, 0, linear_term(age))[0], ols("y ~ g + c", data, c=age - 1e6)),
    ):
        df = clusters - 1 if clusters else model.df_resid
        assert figures(finding)[:3] == approx([model.tvalues["g"], model.pvalues["g"], df])
        # Newcombe's interval nears the t interval as the items grow.
        is_newcombes = data.is_rate and len(model.params) == 2
        assert finding.interval == approx(tuple(model.conf_int().loc["g"]), abs=0.01 if is_newcombes else 1e-7)


@seeded
@pytest.mark.parametrize("clusters", [None, 25])
def test_joint_tests_and_the_interaction_match_statsmodels(seed, clusters):
    data = drawn(seed, groups=3, clusters=clusters)
    party = np.random.default_rng(99 + seed).integers(2, size=len(data))
    additive, crossed = ols("y ~ C(g) + C(c)", data, c=party), ols("y ~ C(g) * C(c)", data, c=party)
    (joint, each), both = differences.controlled(data, 0, indicators(party)), differences.interaction(data, party)
    assert [joint.statistic, joint.p, *joint.df] == f_test(additive, lambda name: "C(g)" in name)
    assert [both.statistic, both.p, *both.df] == f_test(crossed, lambda name: ":" in name)
    assert each[2].p == approx(additive.pvalues.iloc[2])
    if not clusters:
        squares = anova_lm(additive, typ=2)["sum_sq"]
        assert joint.effect == approx(squares["C(g)"] / (squares["C(g)"] + squares["Residual"]))


@seeded
def test_intervals_match(seed):
    rate, mean, clustered = drawn(seed, is_rate=True), drawn(seed), drawn(seed, clusters=12)
    assert group_mean(rate).interval == approx(proportion_confint(rate.values.sum(), len(rate), method="wilson"))
    assert group_mean(mean).interval == approx(tuple(stats.ttest_1samp(mean.values, 0).confidence_interval()))
    assert group_mean(clustered).interval == approx(tuple(ols("y ~ 1", clustered).conf_int().iloc[0]))


def test_a_clustered_rate_has_wilsons_interval_for_its_effective_size():
    data = drawn(1, is_rate=True, clusters=12)
    rate, alpha = data.values.mean(), 2 * stats.norm.sf(stats.t.ppf(0.975, 11))
    effective = rate * (1 - rate) / ols("y ~ 1", data).bse.iloc[0] ** 2
    assert effective < len(data)
    assert group_mean(data).interval == approx(proportion_confint(rate * effective, effective, alpha, "wilson"))


def test_repeating_every_item_adds_no_certainty_once_the_repeats_are_clusters():
    data = drawn(0, n=200)
    repeated = Observations(data.values.repeat(9), data.groups.repeat(9), np.arange(200).repeat(9))
    once = Observations(data.values, data.groups, np.arange(200))
    assert differences.compare(repeated, 0).p == approx(differences.compare(once, 0).p, rel=0.05)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (observed([1, 2, 3]), "needs two groups"),
        (observed([1, 2, 3], [4]), "two items"),
        (observed([1, 2], [4, 6], clusters=[0, 0, 1, 2]), "two clusters"),
        (observed([0.1, 0.1], [0.1, 0.1]), "same outcome"),
        (observed([0.1, 0.1, 0.1], [0.7, 0.7]), "does not vary"),
        (observed([0, 1, 0, 1], [2, 3, 2, 3], clusters=[0, 0, 1, 1, 2, 2, 3, 3]), "clusters do not vary"),
    ],
)
def test_an_undefined_test_says_why(data, reason):
    finding = differences.compare(data, 0)
    assert finding.p is None and reason in finding.reason


def test_a_control_that_repeats_the_group_cannot_be_told_from_it():
    data = drawn(0)
    assert "told apart" in differences.controlled(data, 0, indicators(1 - data.groups))[0].reason


@pytest.mark.filterwarnings("error")
def test_tiny_and_degenerate_samples_give_a_figure_or_a_reason_and_never_nan():
    chance = np.random.default_rng(0)
    for turn in range(72):
        n, is_rate = int(chance.integers(1, 14)), bool(turn % 2)
        values = chance.integers(2, size=n) * (1.0 if is_rate else chance.choice([1e-90, 0.1, 1e99]))
        data = Observations(
            values, chance.integers(3, size=n), chance.integers(4, size=n) if turn % 3 else None, is_rate
        )
        control = chance.integers(2, size=n)
        findings = [
            differences.compare(data, 0),
            differences.controlled(data, 0, indicators(control))[0],
            differences.interaction(data, control),
            differences.contingency_test(data) if is_rate else permutation_test(data, 0),
            differences.welch(data.of(0, 1), 0),
        ]
        assert all(each.reason or 0 <= each.p <= 1 for each in findings)
        numbers = [
            cell for each in [*findings, group_mean(data.of(0))] for cell in astuple(each) if isinstance(cell, float)
        ]
        assert np.isfinite(numbers).all()
