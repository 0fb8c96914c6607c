"""The result of measuring agreement, which has the same form for every kind of answer."""

from dataclasses import dataclass, field

from .estimate import Estimate
from .pair_list import PairList

NOTHING_SHARED = "No item has been read by two people, so there is nothing to compare."
_SPARSE = (
    "Pairs of annotators share few items, which pulls Cohen’s kappa, a mean over the pairs, towards 0. Its interval "
    "does not allow for that, so go by alpha."
)


@dataclass(frozen=True, slots=True)
class LabelFigures:
    label: str
    uses: int
    measures: dict[str, Estimate]


@dataclass(frozen=True)
class Summary:
    items: int
    annotators: int
    measures: dict[str, Estimate]
    pairs: PairList = field(default_factory=PairList)  # most shared first
    labels: list[LabelFigures] = field(default_factory=list)  # most used first
    further: dict[str, Estimate] = field(default_factory=dict)  # measures that only some scales or answers have

    @property
    def kappa_note(self) -> str:
        """Empty unless Cohen's kappa, a mean over the pairs, is biased by how little they share."""
        if not self.pairs.is_sparse or "fleiss_kappa" not in self.measures:
            return ""
        return "" if self.measures["cohen_kappa"].value is None else _SPARSE
