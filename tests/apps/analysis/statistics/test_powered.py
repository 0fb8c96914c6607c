from functools import partial
from importlib import import_module

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

from apps.analysis.statistics.powered import Needed, Paired, labels_needed, mean
from apps.analysis.statistics.powered_differences import any_difference, difference, interaction
from apps.analysis.statistics.powered_regression import label_as_outcome, label_as_regressor
from apps.analysis.statistics.regression import indicators, linear_term
from apps.core.intervals import Z, wilson
from benchmarks import estimates
from tests.shared_data import shared


@pytest.fixture(scope="module")
def oracle():
    with pytest.MonkeyPatch.context() as patch:
        # Compiling its loops takes longer than all these tests.
        patch.setattr("numba.njit", lambda function: function)
        return import_module("ppi_py")


def drawn(seed, n=300, items=2000, rate=0.45, missed=0.3, invented=0.1):
    """The true labels, and the same with NaN past the sample beside a model's."""
    chance = np.random.default_rng(seed)
    truth = chance.random(items) < rate
    predicted = truth ^ (chance.random(items) < np.where(truth, missed, invented))
    return truth * 1.0, Paired.of(np.where(np.arange(items) < n, truth, np.nan), predicted)


def sides(data):
    return data.people[data.is_sampled], data.predicted[data.is_sampled], data.predicted[~data.is_sampled]


def width(estimate):
    return estimate.interval[1] - estimate.interval[0]


def by_label(data, numbers):
    """The items without the label, and those with it."""
    return [
        Paired(data.is_sampled, numbers, people * data.is_sampled, numbers, predicted, data.items, is_rate=False)
        for people, predicted in ((1 - data.people, 1 - data.predicted), (data.people, data.predicted))
    ]


@pytest.mark.parametrize(("n", "items"), [(100, 1000), (200, 1008), (300, 400), (1000, 20_000)])
def test_a_rate_is_the_papers(oracle, n, items):
    for seed in range(5):
        data = drawn(seed, n, items)[1]
        found = mean(data)
        assert found.value == approx(oracle.ppi_mean_pointestimate(*sides(data)).item())
        assert found.interval == approx(np.ravel(oracle.ppi_mean_ci(*sides(data), alpha=0.05)))
        assert found.people_only.interval == approx(np.ravel(oracle.classical_mean_ci(sides(data)[0], alpha=0.05)))
        assert not found.is_widened and found.n == n


def test_a_mean_rating_is_the_papers(oracle):
    chance = np.random.default_rng(0)
    truth = chance.integers(1, 6, 1500) + chance.integers(0, 2, 1500) / 2
    predicted = np.round(truth + chance.normal(0.7, 1, 1500))
    data = Paired.of(np.where(np.arange(1500) < 150, truth, np.nan), predicted, is_rate=False)
    assert mean(data).interval == approx(np.ravel(oracle.ppi_mean_ci(*sides(data), alpha=0.05)))


@pytest.mark.parametrize("seed", range(3))
def test_a_regression_is_the_papers(oracle, seed):
    chance = np.random.default_rng(seed + 10)
    groups, numbers = chance.integers(3, size=2000), chance.normal(size=2000)
    data, control = drawn(seed, 400, rate=0.3 + groups / 10, missed=0.2 + groups / 10)[1], linear_term(numbers)
    design = np.column_stack([np.ones(2000), control.toarray(), groups == 1, groups == 2])
    people, on_sample, on_rest = sides(data)
    given = design[:400], people, on_sample, design[400:], on_rest
    found = label_as_outcome(data, groups, control)
    assert [each.difference for each in found.each] == approx(oracle.ppi_ols_pointestimate(*given)[2:])
    theirs = np.transpose(oracle.ppi_ols_ci(*given, alpha=0.05))[2:]
    # It fits λ a second time for the interval, which is thus a little off its own value.
    assert np.array([each.interval for each in found.each]) == approx(theirs, abs=0.002)
    alone = sm.OLS(people, design[:400]).fit(cov_type="HC0")
    assert np.array([each.people_only.interval for each in found.each]) == approx(alone.conf_int()[2:])
    assert found.overall.people_only.p == approx(alone.wald_test(np.eye(4)[2:], scalar=True).pvalue)


def test_a_difference_adds_the_variances_and_its_p_agrees_with_its_interval():
    groups = np.arange(2000) % 3
    data = drawn(0, 600, rate=0.4 + groups / 20)[1]
    first, second, third = (mean(data.where(groups == group)) for group in range(3))
    test = difference(second, first)
    error = np.hypot(width(first), width(second)) / 2 / Z
    assert test.interval == approx((test.difference - Z * error, test.difference + Z * error))
    assert test.p == approx(2 * stats.norm.sf(abs(second.value - first.value) / error)) and test.n == 400
    assert any_difference([first, second]).p == approx(test.p)
    assert any_difference([first, second, third]).df == (2,)
    cells = {(0, 0): first, (0, 1): second, (1, 0): third, (1, 1): mean(data.where(groups == 9))}
    assert "Too few combinations" in interaction(cells).reason


def test_an_interaction_is_the_difference_of_the_differences():
    codes = np.arange(2000) % 4
    data = drawn(0, 800, rate=0.4 + (codes == 3) / 5)[1]
    cells = {divmod(code, 2): mean(data.where(codes == code)) for code in range(4)}
    contrast = np.dot([1, -1, -1, 1], [each.value for each in cells.values()])
    variance = sum((width(each) / 2 / Z) ** 2 for each in cells.values())
    assert interaction(cells).statistic == approx(contrast**2 / variance)


def test_clusters_give_the_usual_robust_errors_and_span_the_sample_and_the_rest():
    clusters = np.arange(2000) % 60
    data = drawn(0, 900, rate=np.linspace(0.1, 0.8, 60)[clusters], missed=0.1)[1]
    found = mean(data.within(clusters))
    robust = sm.OLS(data.people[:900], np.ones(900)).fit(cov_type="cluster", cov_kwds={"groups": clusters[:900]})
    assert width(found.people_only) / 2 == approx(stats.t.ppf(0.975, 59) * robust.bse[0], rel=0.01)
    assert found.value == mean(data).value and found.clusters == 60
    apart = mean(data.within(clusters + 60 * data.is_sampled))
    assert width(found) > 1.15 * width(apart) > 1.15 * width(mean(data))


@pytest.mark.parametrize("guess", [np.zeros_like, np.ones_like, lambda truth: 1 - truth])
def test_a_constant_or_inverted_model_leaves_the_peoples_figure(guess):
    truth, data = drawn(0)
    data = Paired.of(np.where(data.is_sampled, truth, np.nan), guess(truth))
    found, numbers = mean(data), truth + np.arange(2000) % 7
    assert found.weight == 0 and found.interval == found.people_only.interval
    for test in (
        label_as_outcome(data, np.arange(2000) % 2).overall,
        label_as_regressor(by_label(data, numbers)).overall,
    ):
        assert test.people_only.interval[0] < test.difference < test.people_only.interval[1]
    assert label_as_outcome(data, np.arange(2000) % 2).weight == 0


def test_where_people_read_everything_the_model_adds_nothing():
    truth, data = drawn(0, 2000)
    assert mean(data).value == approx(truth.mean()) and mean(data).weight == 0
    assert label_as_outcome(data, np.arange(2000) % 2).overall.difference == approx(
        truth[1::2].mean() - truth[::2].mean()
    )
    assert labels_needed(data, 0.05) == Needed(0, 0) and labels_needed(data, 0.01) == Needed(None, None)


def test_a_sample_without_the_label_or_without_errors_still_leaves_room():
    none = mean(drawn(0, 200, rate=0)[1])
    assert none.interval == approx(wilson(0, 200), abs=0.001) and none.is_widened
    flawless = mean(drawn(0, 200, 200_000, missed=0, invented=0)[1])
    # Nineteen times in twenty, 200 items show an error that is made on more than 1.5% of them.
    assert 0.03 < width(flawless) < 0.05 and flawless.is_widened


def test_a_nearly_perfect_model_is_hardly_widened_where_the_rest_makes_most_of_the_variance(oracle):
    data = drawn(0, 100, 1000, missed=0.02, invented=0.02)[1]
    low, high = np.ravel(oracle.ppi_mean_ci(*sides(data), alpha=0.05))
    assert high - low <= width(mean(data)) < 1.15 * (high - low)


def test_too_few_sampled_items_get_a_reason():
    assert [mean(drawn(0, n)[1]).reason for n in (0, 1, 2)] == ["No sampled item", "Only one sampled item", ""]
    data = drawn(0)[1]
    assert mean(data.within(~data.is_sampled * 1)).reason == "Only one sampled cluster"
    assert "two sampled items" in label_as_outcome(data, ~data.is_sampled * 1).overall.reason
    assert "overlap" in label_as_outcome(data, data.items % 2, indicators(data.items % 4)).overall.reason


def test_items_that_people_set_apart_stay_on_the_models_side():
    """The model gives them all the label. Dropped from the sample alone, they would raise the estimate by a fifth."""
    truth, data = drawn(0, 2000, 20_000, missed=0.05, invented=0.05)
    counts = data.items % 2
    arrays = data.people, data.people_weights * counts, np.where(counts, data.predicted, 1), data.predicted_weights
    found = mean(Paired(data.is_sampled, *arrays, data.items))
    assert found.n == 1000 and found.weight > 0.3 and found.value == approx(truth[1::2].mean(), abs=0.025)


def test_a_disputed_regressor_counts_once_for_each_reading():
    chance = np.random.default_rng(0)
    readings, strata = chance.random((2, 300)) < 0.4, chance.integers(3, size=300)
    numbers = readings.mean(axis=0) + strata + chance.normal(size=300)
    data = Paired.of(readings.mean(axis=0), np.zeros(300))
    design = np.column_stack([np.tile(strata[:, None] == np.arange(3), (2, 1)), readings.ravel()]).astype(float)
    items = {"groups": np.tile(np.arange(300), 2), "use_correction": False}
    theirs = sm.OLS(np.tile(numbers, 2), design).fit(cov_type="cluster", cov_kwds=items)
    assert label_as_regressor(by_label(data, numbers), indicators(strata)).overall.interval == approx(
        theirs.conf_int()[3]
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_small_sample_gives_a_proper_interval_or_a_reason():
    for seed in range(60):
        chance = np.random.default_rng(seed)
        items, (rate, missed, invented) = int(chance.choice([3, 30, 90])), chance.choice([0, 0.03, 0.5, 1], 3)
        truth, data = drawn(seed + 100, int(chance.integers(items + 1)), items, rate, missed, invented)
        clusters = chance.integers(8, size=items) if seed % 3 == 0 else None
        data, groups = data.within(clusters), data.items % 2
        first, second = (mean(data.where(groups == group)) for group in (0, 1))
        for each in (first, second, first.people_only):
            assert each.reason or (0 <= each.interval[0] <= each.value <= each.interval[1] <= 1 and width(each) > 0)
        control, parts = indicators(chance.integers(2, size=items)), by_label(data, truth * (seed % 2) + groups)
        for test, limit in (
            (difference(first, second), 1),
            (label_as_outcome(data, groups, control).overall, 1),
            (difference(*(mean(each.within(clusters)) for each in parts), is_rate=False), np.inf),
            (label_as_regressor([each.within(clusters) for each in parts], control).overall, np.inf),
        ):
            assert test.reason or (-limit <= test.interval[0] < test.interval[1] <= limit and 0 <= test.p <= 1)


def test_the_labels_that_a_width_needs_do_give_it():
    data = drawn(0, 400, 10_000)[1]
    needed = labels_needed(data, 0.05)
    assert 0 < needed.with_model < needed.without
    assert width(mean(drawn(0, 400 + needed.with_model, 10_000)[1])) == approx(0.05, rel=0.05)
    assert width(mean(drawn(0, 400 + needed.without, 10_000)[1]).people_only) == approx(0.05, rel=0.02)
    assert labels_needed(data, width(mean(data))).with_model == 0
    assert labels_needed(data, 0.015) == Needed(None, None)


@pytest.mark.parametrize("title", ["Rate 1%", "Rate 40%, 3% errors", "Rate, 100 clusters", "Number by label"])
def test_intervals_cover_on_synthetic_items(title):
    assert estimates.coverage(partial(estimates.SYNTHETIC[title], 200), 150)[0] >= 0.92


def test_intervals_cover_for_six_language_models_on_cebab():
    cases = list(estimates.published(shared("judges/cebab.jsonl")))
    for model, label, people, predicted in cases:
        covered, _, ratio, _ = estimates.coverage(partial(estimates.from_corpus, people, predicted, 200), 1000)
        assert covered >= 0.93 and ratio < 1, (model, label)
    assert len(cases) == 18
