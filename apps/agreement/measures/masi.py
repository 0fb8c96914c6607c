"""The MASI distance between sets of labels: one minus Jaccard's overlap times a monotonicity weight."""

from collections.abc import Hashable, Sequence

import numpy as np


class LabelSets:
    """Sets held as bits, so that many pairs of them are compared at once."""

    def __init__(self, answers: Sequence[Hashable]) -> None:
        column: dict[Hashable, int] = {}
        members = []
        for answer in answers:
            if not isinstance(answer, frozenset):
                raise TypeError(f"The masi scale compares frozensets of labels, not {answer!r}.")
            members.append([column.setdefault(label, len(column)) for label in answer])
        ticked = np.zeros((len(members), len(column)), dtype=bool)
        for row, columns in zip(ticked, members, strict=True):
            row[columns] = True
        self._sizes = ticked.sum(axis=1)
        self._bytes = np.packbits(ticked, axis=1).T

    def distance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Between the sets at these indices, which broadcast against each other."""
        common = np.zeros(np.broadcast_shapes(first.shape, second.shape), dtype=np.int32)
        for byte in self._bytes:
            common += np.bitwise_count(byte[first] & byte[second])
        union = self._sizes[first] + self._sizes[second] - common
        nested = common == np.minimum(self._sizes[first], self._sizes[second])
        similarity = common / np.maximum(union, 1) * np.where(nested, 2 / 3, 1 / 3)
        # Equal sets, two empty ones included.
        return np.where(common == union, 0.0, 1 - similarity)
