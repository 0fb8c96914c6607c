"""Answers pooled over annotators: observed agreement, Fleiss' kappa and the counts that alpha starts from."""

import numpy as np

from .bootstrap import batches, ratio, resample
from .patterns import Readings
from .tally import Tally


class Pool:
    """In pattern `pattern[i]`, `votes[i]` people gave `answer[i]`. Methods give a figure per row of `weights`."""

    def __init__(self, readings: Readings, seed: int) -> None:
        patterns = readings.anonymous()
        self.answers = readings.answers
        self.items = patterns.items
        self.sizes = patterns.sizes
        cells, self.votes = np.unique(patterns.pattern * len(self.answers) + patterns.codes, return_counts=True)
        self.pattern, self.answer = np.divmod(cells, len(self.answers))
        self.weights = resample(patterns.counts, work=len(cells), seed=seed)

    def by_answer(self, amounts: np.ndarray) -> Tally:
        return Tally(self.pattern, self.answer, amounts=amounts, shape=(len(self.sizes), len(self.answers)))

    def total(self, per_pattern: np.ndarray) -> np.ndarray:
        return np.concatenate([self.weights[rows] @ per_pattern for rows in batches(*self.weights.shape)])

    def disagreeing_pairs(self) -> np.ndarray:
        """For each pattern, the ordered pairs of readings that differ."""
        return self.sizes**2 - np.bincount(self.pattern, self.votes**2)

    def observed(self) -> np.ndarray:
        return 1 - self.total(self.disagreeing_pairs() / (self.sizes * (self.sizes - 1))) / self.items

    def fleiss_kappa(self) -> np.ndarray:
        # Gwet's generalisation, as in irrCAC: an item weighs the same in the chance term however often it was read.
        shares = self.by_answer(self.votes / self.sizes[self.pattern]).sums(self.weights) / self.items
        return 1 - ratio(1 - self.observed(), 1 - np.square(shares).sum(axis=1))
