"""Dawid and Skene's model, fitted by EM: each annotator has a confusion matrix, each item a hidden true class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

UNKNOWN = -1
# Pseudo-counts that every row of a matrix starts with, so that a few answers are never taken as certain.
_RIGHT, _WRONG = 2.0, 1.0
_MOST_STEPS, _TOLERANCE = 300, 1e-5
_BELIEFS_AT_ONCE = 2**20
PLAIN = 1e-10  # as `smoothing`: the paper's maximum likelihood, and only enough to keep logarithms finite


@dataclass(frozen=True)
class DawidSkene:
    prior: np.ndarray  # by true class
    confusion: np.ndarray  # by annotator, true class and class given

    @cached_property
    def log_likelihoods(self) -> np.ndarray:
        """A row for each annotator and class given, and a column for each true class."""
        return np.log(self.confusion).transpose(0, 2, 1).reshape(-1, len(self.prior))

    def posterior(self, items: np.ndarray, annotators: np.ndarray, given: np.ndarray) -> np.ndarray:
        """By item and class, from one entry per answer. Items are numbered from 0."""
        cells = annotators * len(self.prior) + given
        scores = np.stack([np.bincount(items, column[cells]) for column in self.log_likelihoods.T])
        return _normalised(scores, self.prior).T


def unsmoothed(accuracy: float, answers: float, classes: int) -> float:
    """About what an accuracy estimated from this many answers would be without the pseudo-counts."""
    pseudo_counts = (_RIGHT + _WRONG) * classes
    return min(1.0, max(0.0, accuracy + pseudo_counts / answers * (accuracy - _RIGHT / (_RIGHT + _WRONG))))


def fit(
    items: np.ndarray,
    annotators: np.ndarray,
    given: np.ndarray,
    known: np.ndarray,
    classes: int,
    *,
    smoothing: float = 1.0,
) -> DawidSkene:
    """From one entry per answer. `known` has each item's true class, or UNKNOWN, and every item has an answer.

    `smoothing` scales the pseudo-counts.
    """
    from scipy.sparse import csr_array  # slow to load, and every command imports this module

    items, annotators, given, known, copies = _without_repeats(items, annotators, given, known, classes)
    annotator_count = int(annotators.max()) + 1
    shape = (len(known), annotator_count * classes)
    answers = csr_array((np.ones(len(items)), (items, annotators * classes + given)), shape=shape)
    # Items are taken in blocks, since a belief for each item and class at once could take gigabytes.
    size = max(1, _BELIEFS_AT_ONCE // classes)
    blocks = [(answers[at : at + size], slice(at, at + size)) for at in range(0, len(known), size)]
    pseudo_counts = smoothing * np.where(np.eye(classes, dtype=bool), _RIGHT, _WRONG / max(1, classes - 1))
    model = None
    for _ in range(_MOST_STEPS):
        counts, sizes = np.zeros((shape[1], classes)), np.full(classes, smoothing)
        # The first beliefs are the shares of the votes.
        weights = model.log_likelihoods if model else np.tile(np.eye(classes), (annotator_count, 1))
        for block, rows in blocks:
            belief = np.ascontiguousarray((block @ weights).T)
            belief = _normalised(belief, model.prior) if model else belief / belief.sum(axis=0)
            trusted = np.flatnonzero(known[rows] != UNKNOWN)
            belief[:, trusted] = 0
            belief[known[rows][trusted], trusted] = 1
            belief *= copies[rows]
            counts += block.T @ belief.T
            sizes += belief.sum(axis=1)
        counts = counts.reshape(annotator_count, classes, classes).transpose(0, 2, 1) + pseudo_counts
        last, model = model, DawidSkene(sizes / sizes.sum(), counts / counts.sum(axis=2, keepdims=True))
        if last and np.abs(model.confusion - last.confusion).max() < _TOLERANCE:
            break
    assert model
    return model


def _normalised(log_likelihoods: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Bayes' rule. Both the argument and the result are by class and item."""
    scores = log_likelihoods + np.log(prior)[:, None]
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def _without_repeats(
    items: np.ndarray, annotators: np.ndarray, given: np.ndarray, known: np.ndarray, classes: int
) -> tuple[np.ndarray, ...]:
    """Items on which the same people gave the same answers become one, with a count. A small team leaves few."""
    # An item's signature is the sum of a random 63-bit number for each of its answers.
    hashes = np.random.default_rng(0).integers(2**63, size=(int(annotators.max()) + 2, classes + 1), dtype=np.uint64)
    signatures = hashes[-1, known]
    np.add.at(signatures, items, hashes[annotators, given])
    _, firsts, copies = np.unique(signatures, return_index=True, return_counts=True)
    index = np.full(len(known), -1)
    index[firsts] = np.arange(len(firsts))
    kept = index[items] >= 0
    return index[items[kept]], annotators[kept], given[kept], known[firsts], copies
