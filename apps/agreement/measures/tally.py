"""Grouped sums, for every resample at once."""

import numpy as np

from .bootstrap import batches

# A matrix product does about this many cells in the time that bincount takes for one entry.
DENSE_ADVANTAGE = 50
DENSE_CELLS = 4_000_000


class Tally:
    """A sparse matrix: entry i adds `amounts[i]` times column `sources[i]` of the weights to sum `targets[i]`."""

    def __init__(
        self, sources: np.ndarray, targets: np.ndarray, *, shape: tuple[int, int], amounts: np.ndarray | None = None
    ) -> None:
        self._sources, self._targets, self._amounts = sources, targets, amounts
        self._width = shape[1]
        self._dense: np.ndarray | None = None
        cells = shape[0] * shape[1]
        if cells <= min(DENSE_CELLS, DENSE_ADVANTAGE * len(sources)):
            self._dense = np.bincount(sources * self._width + targets, amounts, cells).reshape(shape).astype(float)

    def sums(self, weights: np.ndarray) -> np.ndarray:
        sums = np.empty((len(weights), self._width))
        if self._dense is not None:
            for rows in batches(len(weights), weights.shape[1]):
                sums[rows] = weights[rows].astype(float, copy=False) @ self._dense
            return sums
        for index, row in enumerate(weights):
            terms = row.take(self._sources)
            if self._amounts is not None:
                terms = terms * self._amounts
            sums[index] = np.bincount(self._targets, terms, self._width)
        return sums
