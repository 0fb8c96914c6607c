import numpy as np
import pytest

from apps.quality.annotators.dawid_skene import UNKNOWN, fit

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
