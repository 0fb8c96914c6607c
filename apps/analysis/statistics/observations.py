from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Observations:
    """One value and one group per item. Groups and clusters are numbered from 0."""

    values: np.ndarray
    groups: np.ndarray
    clusters: np.ndarray | None = None
    is_rate: bool = False  # every value is 0 or 1

    def __len__(self) -> int:
        return len(self.values)

    @property
    def cluster_count(self) -> int | None:
        return None if self.clusters is None else int(np.count_nonzero(np.bincount(self.clusters)))

    @property
    def independent(self) -> int:
        """The number of clusters, or without any, of items."""
        return self.cluster_count or len(self)

    @property
    def present(self) -> list[int]:
        return [int(group) for group in np.flatnonzero(np.bincount(self.groups))]

    def where(self, keep: np.ndarray) -> "Observations":
        clusters = None if self.clusters is None else self.clusters[keep]
        return Observations(self.values[keep], self.groups[keep], clusters, self.is_rate)

    def of(self, *groups: int) -> "Observations":
        return self.where(np.isin(self.groups, groups))

    def testable(self) -> np.ndarray:
        """Which items are in a group with two items, or two clusters: with fewer, its spread is unknown."""
        return np.isin(self.groups, [group for group in self.present if self.of(group).independent > 1])
