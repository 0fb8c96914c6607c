"""What every kind of answer's measures come to."""

from dataclasses import dataclass, field

from .estimate import Estimate

NOTHING_SHARED = "No item has been read by two people, so there is nothing to compare."


@dataclass(frozen=True, slots=True)
class Pair:
    first: str
    second: str
    shared: int
    measures: dict[str, Estimate]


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
    pairs: list[Pair]  # most shared first
    labels: list[LabelFigures] = field(default_factory=list)  # most used first
