from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class Span(NamedTuple):
    """A labelled stretch of a text, in code points, with the end exclusive."""

    start: int
    end: int
    label: str

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Span":
        return cls(stored["start"], stored["end"], stored["label"])

    def as_json(self) -> dict[str, Any]:
        return {"start": self.start, "end": self.end, "label": self.label}

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def from_json(stored: Iterable[Mapping[str, Any]]) -> list[Span]:
    return [Span.from_json(each) for each in stored]


def as_json(spans: Iterable[Span]) -> list[dict[str, Any]]:
    """In the order in which an answer stores them."""
    return [span.as_json() for span in sorted(spans)]
