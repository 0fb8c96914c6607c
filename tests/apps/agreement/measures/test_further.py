"""Weighted kappa, AC1, each label's figures, rates and plans, against other implementations."""

import json
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.planning import plan
from apps.agreement.measures.rates import clustered_rate, rate_difference
from tests.shared_data import shared

from .tables import summary_of


def ratings(seed, people=2, items=40):
    chance = np.random.default_rng(seed)
    truth = chance.choice([0, 1, 2, 4], size=(items, 1))
    return np.where(chance.random((items, people)) < 0.6, truth, chance.choice([0, 1, 2, 4], size=(items, people)))


def from_table(table):
    return [(first, second) for first, row in enumerate(table) for second, n in enumerate(row) for _ in range(n)]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_ordinal_weighted_kappa_is_the_mean_of_scikit_learns_over_the_pairs(seed, weights):
    rows = ratings(seed, people=2 + seed % 3)
    expected = [cohen_kappa_score(a, b, labels=range(5), weights=weights) for a, b in combinations(rows.T, 2)]
    found = summary_of(rows.tolist(), "ordinal", order=list("01234")).further[f"kappa_{weights}"]
    assert found.value == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_interval_weighted_kappa_matches_statsmodels(weights):
    table, numbers = [[9, 2, 1], [3, 7, 2], [0, 4, 8]], np.array([-1.5, 2, 10])
    found = summary_of(numbers[from_table(table)].tolist(), "interval").further[f"kappa_{weights}"]
    assert found.value == pytest.approx(cohens_kappa(np.array(table), weights=numbers, wt=weights).kappa)


@pytest.mark.parametrize("name", ["cohen_1960", "cohen_irrcac", "cohen_sas"])
def test_linear_kappa_matches_the_published_tables(name):
    example = json.loads(shared("agreement-examples.json").read_text())[name]
    found = summary_of(from_table(example["table"]), "ordinal", order=list("012")).further["kappa_linear"]
    assert found.value == pytest.approx(example["linear"], abs=1e-6)


def test_weighted_kappa_gives_a_reason_without_an_order_or_without_variation():
    assert "ordinal" in summary_of([(1, 2), (1, 1)]).further["kappa_linear"].reason
    assert "one and the same" in summary_of([(0.1, 0.1)] * 3, "interval").further["kappa_quadratic"].reason


def test_ac1_stays_high_where_skew_sinks_kappa():
    summary, share = summary_of(from_table([[118, 5], [2, 0]])), 7 / 250
    chance = 2 * share * (1 - share)
    assert summary.further["gwet_ac1"].value == pytest.approx((118 / 125 - chance) / (1 - chance))
    assert summary.measures["cohen_kappa"].value < 0
    assert summary.labels[0].measures["gwet_ac1"].value == pytest.approx(summary.further["gwet_ac1"].value)


@pytest.mark.parametrize("seed", range(4))
def test_each_label_of_a_set_matches_krippendorff_and_scikit_learn(seed):
    ticks = np.random.default_rng(seed).random((30, 2, 3)) < 0.4
    sets = [[frozenset(map(str, np.flatnonzero(reading))) for reading in item] for item in ticks]
    for row in summary_of(sets, "masi").labels:
        given = ticks[:, :, int(row.label)].T.astype(float)
        assert row.measures["alpha"].value == pytest.approx(krippendorff.alpha(given, level_of_measurement="nominal"))
        assert row.measures["specific"].value == pytest.approx(f1_score(*given))


def test_rates_match_statsmodels_and_a_repeated_case_adds_no_certainty():
    first, second = (clustered_rate(np.arange(n) < hits, np.ones(n), reason="") for hits, n in ((12, 40), (0, 25)))
    assert first.ci == pytest.approx(proportion_confint(12, 40, method="wilson"))
    assert rate_difference(first, second).ci == pytest.approx(confint_proportions_2indep(12, 40, 0, 25, "newcomb"))
    assert clustered_rate(2 * (np.arange(40) < 12), np.full(40, 2), reason="").ci == pytest.approx(first.ci)


def test_the_planned_items_bring_the_interval_to_about_that_width():
    more = plan(summary_of(ratings(0, items=300).tolist()).measures["alpha"], 0.05).more_items
    low, high = summary_of(ratings(1, items=300 + more).tolist()).measures["alpha"].ci
    assert high - low == pytest.approx(0.05, rel=0.15)
    assert plan(Estimate(1.0, (1.0, 1.0), None, 50), 0.1).reason
