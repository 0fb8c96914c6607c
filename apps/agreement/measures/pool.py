"""Answers pooled over annotators: observed agreement, Fleiss' kappa, AC1 and the counts that alpha starts from."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from .bootstrap import batches, ratio, resample
from .grouped_sum import GroupedSum
from .patterns import Patterns


class PooledAnswers:
    """In pattern `pattern[i]`, `votes[i]` people gave `answer[i]`. Methods give a figure per row of `weights`."""

    def __init__(self, answers: Sequence[Hashable], patterns: Patterns, seed: int = 0) -> None:
        self.answers = answers
        self.items = patterns.items
        self.sizes = patterns.sizes
        cells, self.votes = np.unique(patterns.pattern * len(self.answers) + patterns.codes, return_counts=True)
        self.pattern, self.answer = np.divmod(cells, len(self.answers))
        self.weights = resample(patterns.counts, work=len(cells), seed=seed)

    def by_answer(self, amounts: np.ndarray) -> GroupedSum:
        return GroupedSum(self.pattern, self.answer, amounts=amounts, shape=(len(self.sizes), len(self.answers)))

    def total(self, per_pattern: np.ndarray) -> np.ndarray:
        return np.concatenate([self.weights[rows].astype(float) @ per_pattern for rows in batches(*self.weights.shape)])

    def disagreeing_pairs(self) -> np.ndarray:
        """For each pattern, the ordered pairs of readings that differ."""
        return self.sizes**2 - np.bincount(self.pattern, self.votes**2)

    @cached_property
    def observed(self) -> np.ndarray:
        return 1 - self.total(self.disagreeing_pairs() / (self.sizes * (self.sizes - 1))) / self.items

    @cached_property
    def _chance(self) -> np.ndarray:
        # Gwet's generalisation, as in irrCAC: an item weighs the same in the chance term however often it was read.
        shares = self.by_answer(self.votes / self.sizes[self.pattern]).sums(self.weights) / self.items
        return np.square(shares).sum(axis=1)

    def fleiss_kappa(self) -> np.ndarray:
        return 1 - ratio(1 - self.observed, 1 - self._chance)

    def gwet_ac1(self) -> np.ndarray:
        # The categories are the answers in use, so that a label which nobody gives cannot raise the figure.
        return 1 - (1 - self.observed) / (1 - (1 - self._chance) / max(1, len(self.answers) - 1))
