"""Which items an export takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True)
class Selection:
    states: Sequence[str] = ()
    label: str = ""  # in the final
    annotator: str = ""  # who answered
    words: str = ""
    meta: Mapping[str, str] = field(default_factory=dict)
    since: date | None = None  # answered or made final on this day or later


EVERYTHING = Selection()
