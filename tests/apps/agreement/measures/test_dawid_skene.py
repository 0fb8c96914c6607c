import numpy as np
import pytest

from apps.agreement.measures.dawid_skene import PLAIN, UNKNOWN, fit

PRIOR = np.array([0.5, 0.3, 0.2])
PLANTED = np.array(
    [
        [[0.95, 0.03, 0.02], [0.03, 0.95, 0.02], [0.02, 0.03, 0.95]],
        [[0.9, 0.05, 0.05], [0.55, 0.4, 0.05], [0.05, 0.05, 0.9]],  # gives the first for the second
        [[0.4, 0.3, 0.3], [0.3, 0.4, 0.3], [0.3, 0.3, 0.4]],  # hardly reads
        [[0.7, 0.15, 0.15], [0.15, 0.7, 0.15], [0.15, 0.15, 0.7]],
        [[0.6, 0.05, 0.35], [0.05, 0.6, 0.35], [0.05, 0.05, 0.9]],  # fond of the third
    ]
)


def simulate(count, readings, matrices=PLANTED, prior=PRIOR, seed=0):
    chance = np.random.default_rng(seed)
    truth, items = chance.choice(len(prior), count, p=prior), np.repeat(np.arange(count), readings)
    readers = chance.random((count, len(matrices))).argsort(axis=1)[:, :readings].ravel()
    given = (matrices[readers, truth[items]].cumsum(axis=1) < chance.random((len(items), 1))).sum(axis=1)
    return truth, (items, readers, given)


@pytest.mark.parametrize("seed", range(3))
def test_it_recovers_planted_matrices_and_beats_the_majority(seed):
    truth, answers = simulate(12_000, 3, seed=seed)
    model = fit(*answers, np.full(len(truth), UNKNOWN), 3)
    assert np.abs(model.confusion - PLANTED).max() < 0.05 and np.abs(model.prior - PRIOR).max() < 0.03
    votes = np.eye(3)[answers[2]].reshape(-1, 3, 3).sum(axis=1) + PRIOR  # ties go to the commoner class
    assert (model.posterior(*answers).argmax(1) == truth).mean() > (votes.argmax(1) == truth).mean() + 0.04


def test_without_pseudo_counts_it_gives_what_crowd_kit_gives():
    # From crowd-kit 1.4.2: DawidSkene(n_iter=300, tol=-1e9).fit_predict_proba on the same answers.
    first = [[0.0026, 0.9969, 0.0004], [0.0002, 0, 0.9998], [0.9995, 0, 0.0005], [0.0086, 0, 0.9914]]
    first += [[0.9587, 0.035, 0.0063], [0.9994, 0, 0.0006]]
    _, answers = simulate(600, 3, seed=1)
    found = fit(*answers, np.full(600, UNKNOWN), 3, smoothing=PLAIN).posterior(*answers)
    assert np.abs(found[:6] - first).max() < 0.002 and np.bincount(found.argmax(axis=1)).tolist() == [323, 156, 121]
    assert np.abs(found.mean(axis=0) - [0.5453, 0.2388, 0.2159]).max() < 0.0005


def test_taking_the_items_in_blocks_changes_nothing(monkeypatch):
    truth, answers = simulate(200, 3)
    known = np.where(np.arange(200) % 9, UNKNOWN, truth)
    whole = fit(*answers, known, 3)
    monkeypatch.setattr("apps.agreement.measures.dawid_skene._BELIEFS_AT_ONCE", 100)
    assert np.allclose(fit(*answers, known, 3).confusion, whole.confusion)


def test_adjudicated_disputes_alone_tell_which_of_two_readers_errs():
    truth, answers = simulate(5000, 2, PLANTED[[0, 3]])
    first, second = answers[2].reshape(-1, 2).T
    model = fit(*answers, np.where(first != second, truth, UNKNOWN), 3)
    assert np.abs(model.confusion - PLANTED[[0, 3]]).max() < 0.04


def test_gold_shows_a_mistake_that_most_readers_share():
    shared = np.array([[[0.95, 0.05], [0.7, 0.3]]] * 2 + [[[0.95, 0.05], [0.05, 0.95]]])
    truth, answers = simulate(3000, 3, shared, np.array([0.5, 0.5]))
    model = fit(*answers, np.where(np.arange(3000) < 300, truth, UNKNOWN), 2)
    assert np.abs(model.confusion - shared).max() < 0.05


def test_a_short_perfect_record_is_not_taken_as_certain():
    model = fit(np.array([0, 0]), np.array([0, 1]), np.array([1, 1]), np.array([UNKNOWN]), 3)
    assert model.confusion.min() > 0.1 and np.allclose(model.confusion.sum(axis=2), 1)


def test_a_thousand_readers_of_one_item_do_not_underflow():
    answers = np.repeat([0, 1], 1000), np.tile(np.arange(1000), 2), np.repeat([0, 1], 1000)
    assert np.allclose(fit(*answers, np.full(2, UNKNOWN), 2).posterior(*answers), np.eye(2))
