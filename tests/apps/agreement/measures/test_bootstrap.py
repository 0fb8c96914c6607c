from collections import Counter

import numpy as np
import pytest

from apps.agreement.measures.bootstrap import FEWEST_RESAMPLES, WORK_BUDGET, estimate, resample

from .tables import summary_of

CARE = 0.8
SHARES = [0.5, 0.3, 0.2]


def study(generator, items, annotators):
    """Each reading is the true label with probability CARE and otherwise a guess, so every kappa is CARE²."""
    truth = generator.choice(3, size=(items, 1), p=SHARES)
    guesses = generator.choice(3, size=(items, annotators), p=SHARES)
    return np.where(generator.random(guesses.shape) < CARE, truth, guesses).tolist()


@pytest.mark.parametrize(("scale", "annotators"), [("nominal", 2), ("ordinal", 3)])
def test_intervals_cover_the_truth_about_95_times_in_100(scale, annotators, monkeypatch):
    monkeypatch.setattr("apps.agreement.measures.bootstrap.MOST_RESAMPLES", 250)
    generator = np.random.default_rng(1)
    kappa = CARE**2
    observed = kappa + (1 - kappa) * sum(share**2 for share in SHARES)
    studies = 200
    covered = Counter()
    for _ in range(studies):
        summary = summary_of(study(generator, 150, annotators), scale, order=list("012"))
        for key, measure in {**summary.measures, "pair": summary.pairs[0].measures["cohen_kappa"]}.items():
            covered[key] += measure.ci[0] <= (observed if key == "observed" else kappa) <= measure.ci[1]
    assert all(0.90 <= hits / studies <= 0.99 for hits in covered.values()), covered


def test_the_seed_moves_the_resamples_and_not_the_real_counts():
    first, second = (resample(np.array([30, 70]), work=1, seed=seed).tolist() for seed in (0, 1))
    assert first[0] == second[0] == [30, 70]
    assert first != second


@pytest.mark.parametrize("counts", [[600, 300, 100], [300] + [1] * 700], ids=["few patterns", "many patterns"])
def test_a_resample_draws_as_many_items_as_there_are_with_replacement(counts):
    weights = resample(np.array(counts), work=1, seed=0)
    share = counts[0] / 1000
    assert weights[0].tolist() == counts
    assert set(weights.sum(axis=1)) == {1000}
    assert weights[1:, 0].mean() == pytest.approx(counts[0], rel=0.01)
    assert weights[1:, 0].var() == pytest.approx(1000 * share * (1 - share), rel=0.15)


def test_heavy_work_gets_fewer_resamples_down_to_a_floor():
    assert len(resample(np.array([1, 2]), work=WORK_BUDGET, seed=0)) == 1 + FEWEST_RESAMPLES


@pytest.mark.parametrize(
    ("resamples", "interval"),
    [([0.4, np.nan, 0.6], (0.4, 0.6)), ([0.1, 0.2], (0.1, 0.5)), ([np.nan, np.nan], (0.5, 0.5))],
)
def test_an_interval_skips_undefined_resamples_and_holds_its_value(resamples, interval):
    assert estimate(np.array([0.5, *resamples]), n=3, reason="unused").ci == interval
