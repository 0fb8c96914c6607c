"""An account as the rhetoric classifier alone reads it, for a team with no seed lists."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

NO_RHETORIC = "none"
FLAGGED = 0.5  # the confidence from which a post's category counts against its author
FEWEST_FLAGGED = 3  # without an account model, two posts are too little evidence


def is_flagged(label: str, confidence: float) -> bool:
    return label != NO_RHETORIC and confidence >= FLAGGED


@dataclass(frozen=True)
class FlaggedAccount:
    """Posts are given as indices into its latest posts, the surest first."""

    labels: Sequence[str]
    confidence: Sequence[float]
    left_out: frozenset[int] = frozenset()

    def without(self, posts: Collection[int]) -> "FlaggedAccount":
        return replace(self, left_out=frozenset(posts))

    @cached_property
    def _order(self) -> list[int]:
        counted = (post for post in range(len(self.labels)) if post not in self.left_out)
        return sorted(counted, key=lambda post: -self.confidence[post])

    @cached_property
    def telling(self) -> list[int]:
        return [post for post in self._order if is_flagged(self.labels[post], self.confidence[post])]

    @cached_property
    def contrary(self) -> list[int]:
        return [post for post in self._order if self.labels[post] == NO_RHETORIC]

    @cached_property
    def score(self) -> float:
        """The mean confidence in the top flagged posts, if there are enough."""
        top = self.telling[:FEWEST_FLAGGED]
        return fmean(self.confidence[post] for post in top) if len(top) == FEWEST_FLAGGED else 0.0
