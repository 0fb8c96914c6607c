"""Dawid and Skene's model, fitted by EM: each annotator has a confusion matrix, each item a hidden true class."""

from dataclasses import dataclass

import numpy as np

UNKNOWN = -1
# Pseudo-counts that every row of a matrix starts with, so that a few answers are never taken as certain.
_RIGHT, _WRONG = 2.0, 1.0
_MOST_STEPS, _TOLERANCE = 300, 1e-5


@dataclass(frozen=True)
class DawidSkene:
    prior: np.ndarray  # by true class
    confusion: np.ndarray  # by annotator, true class and class given

    def posterior(self, items: np.ndarray, annotators: np.ndarray, given: np.ndarray) -> np.ndarray:
        """By item and class, from one entry per answer. Items are numbered from 0."""
        classes = len(self.prior)
        by_truth = np.log(self.confusion).transpose(1, 0, 2).reshape(classes, -1)
        cells = annotators * classes + given
        scores = np.stack([np.bincount(items, row[cells]) for row in by_truth]) + np.log(self.prior)[:, None]
        odds = np.exp(scores - scores.max(axis=0))
        return (odds / odds.sum(axis=0)).T


def unsmoothed(accuracy: float, answers: float, classes: int) -> float:
    """About what an accuracy estimated from this many answers would be without the pseudo-counts."""
    pseudo_counts = (_RIGHT + _WRONG) * classes
    return min(1.0, max(0.0, accuracy + pseudo_counts / answers * (accuracy - _RIGHT / (_RIGHT + _WRONG))))


def fit(items: np.ndarray, annotators: np.ndarray, given: np.ndarray, known: np.ndarray, classes: int) -> DawidSkene:
    """From one entry per answer. `known` has each item's true class, or UNKNOWN, and every item has an answer."""
    items, annotators, given, known, copies = _without_repeats(items, annotators, given, known, classes)
    cells, annotator_count = annotators * classes + given, int(annotators.max()) + 1
    smoothing = np.where(np.eye(classes, dtype=bool), _RIGHT, _WRONG / max(1, classes - 1))
    trusted = np.flatnonzero(known != UNKNOWN)
    votes = np.bincount(given * len(known) + items, minlength=classes * len(known)).reshape(classes, -1)
    belief, last = votes / votes.sum(axis=0), None
    for _ in range(_MOST_STEPS):
        belief[:, trusted] = 0
        belief[known[trusted], trusted] = 1
        weights = belief * copies
        counts = np.stack([np.bincount(cells, row[items], annotator_count * classes) for row in weights])
        counts = counts.reshape(classes, annotator_count, classes).transpose(1, 0, 2) + smoothing
        sizes = weights.sum(axis=1) + 1
        model = DawidSkene(sizes / sizes.sum(), counts / counts.sum(axis=2, keepdims=True))
        if last is not None and np.abs(model.confusion - last.confusion).max() < _TOLERANCE:
            break
        belief, last = model.posterior(items, annotators, given).T, model
    return model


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
