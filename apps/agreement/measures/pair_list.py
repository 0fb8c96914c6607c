"""The figures of each pair of annotators. A crowd has tens of thousands of pairs, so they are kept as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np

from .bootstrap import from_bounds
from .estimate import Estimate

FEW_SHARED = 20  # items; on fewer, a pair's kappa is biased towards 0


@dataclass(frozen=True, slots=True)
class Pair:
    first: str
    second: str
    shared: int
    measures: dict[str, Estimate]


class PairBlock(NamedTuple):
    """Some of the pairs, a column each."""

    who: np.ndarray  # rows: the first's number, the second's, and the items they share
    bounds: np.ndarray  # for each measure, what `bootstrap.bounds` gives


class PairList(Sequence[Pair]):
    """Most shared first. `reasons` names the measures, and says why a pair may lack each."""

    def __init__(
        self, names: Sequence[str] = (), reasons: Mapping[str, str] | None = None, blocks: Sequence[PairBlock] = ()
    ) -> None:
        self._names, self._reasons = names, reasons or {}
        who = np.hstack([np.empty((3, 0)), *(block.who for block in blocks)]).astype(np.int64)
        bounds = np.concatenate([np.empty((len(self._reasons), 3, 0)), *(block.bounds for block in blocks)], axis=2)
        order = np.lexsort((who[1], who[0], -who[2]))
        self._who, self._bounds = who[:, order], bounds[:, :, order]

    def __len__(self) -> int:
        return self._who.shape[1]

    @overload
    def __getitem__(self, at: int) -> Pair: ...
    @overload
    def __getitem__(self, at: slice) -> list[Pair]: ...
    def __getitem__(self, at: int | slice) -> Pair | list[Pair]:
        if isinstance(at, slice):
            return [self[each] for each in range(len(self))[at]]
        first, second, shared = self._who[:, at].tolist()
        measures = {
            name: from_bounds(bounds, n=shared, reason=reason)
            for (name, reason), bounds in zip(self._reasons.items(), self._bounds[:, :, at].tolist(), strict=True)
        }
        return Pair(self._names[first], self._names[second], shared, measures)

    @property
    def is_sparse(self) -> bool:
        """Whether there are several pairs, and the usual comparison is within one that shares few items."""
        shared = self._who[2].astype(float)
        return len(self) > 1 and bool(shared @ shared < FEW_SHARED * shared.sum())

    def among_busiest(self, people: int) -> list[Pair]:
        """The pairs among the `people` annotators who share the most items with others."""
        first, second, shared = self._who
        load = np.bincount(first, shared, len(self._names)) + np.bincount(second, shared, len(self._names))
        busiest = np.argsort(-load, kind="stable")[:people]
        return [self[at] for at in np.flatnonzero(np.isin(first, busiest) & np.isin(second, busiest)).tolist()]
