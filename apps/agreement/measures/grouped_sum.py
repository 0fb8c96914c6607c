"""Grouped sums, for every resample at once."""

from typing import Any

import numpy as np

from .bootstrap import CACHED_CELLS, batches

# A dense product does about this many cells in the time that a sparse one takes for one entry.
DENSE_ADVANTAGE = 8
# Up to here the difference is not worth the time that importing SciPy takes.
SMALL_CELLS = 20_000
DENSE_CELLS = 4_000_000


class GroupedSum:
    """A sparse matrix: entry i adds `amounts[i]` times column `sources[i]` of the weights to sum `targets[i]`."""

    def __init__(
        self, sources: np.ndarray, targets: np.ndarray, *, shape: tuple[int, int], amounts: np.ndarray | None = None
    ) -> None:
        self._width, cells = shape[1], shape[0] * shape[1]
        self._matrix: Any
        amounts = np.ones(len(sources)) if amounts is None else amounts.astype(float)
        if cells <= min(DENSE_CELLS, max(SMALL_CELLS, DENSE_ADVANTAGE * len(sources))):
            self._matrix = np.bincount(sources * self._width + targets, amounts, cells).reshape(shape).astype(float)
            return
        from scipy.sparse import csc_array

        order = np.argsort(sources, kind="stable")
        starts = np.append(0, np.bincount(sources, minlength=shape[0]).cumsum())
        self._matrix = csc_array((amounts[order], targets[order], starts), shape=shape[::-1])

    def sums(self, weights: np.ndarray) -> np.ndarray:
        is_dense = isinstance(self._matrix, np.ndarray)
        if weights.dtype == float:
            return weights @ self._matrix if is_dense else (self._matrix @ weights.T).T
        # Weights of a byte each would take eight times the memory if all were converted at once.
        sums = np.zeros((len(weights), self._width))
        if is_dense:
            step = max(self._width, CACHED_CELLS // len(weights), 1)
            for start in range(0, weights.shape[1], step):
                sums += weights[:, start : start + step].astype(float) @ self._matrix[start : start + step]
        else:
            for some in batches(weights.shape[1], len(weights)):
                sums += (self._matrix[:, some] @ weights[:, some].T.astype(float, order="C")).T
        return sums
