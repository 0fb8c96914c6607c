"""A prediction set against people's answer: its errors, and what a change did to them. Free of the database."""

from collections.abc import Iterable
from typing import Any, NamedTuple

MISSED, WRONG_LABEL, WRONG_BOUNDARY, SPURIOUS = "missed", "wrong label", "wrong boundary", "spurious"
FIXED, BROKEN, CHANGED, STILL_WRONG, SAME = "fixed", "broken", "changed", "still wrong", "same"

Spans = Iterable[dict[str, Any]]


class Span(NamedTuple):
    start: int
    end: int
    label: str

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def as_set(spans: Spans) -> set[Span]:
    return {Span(span["start"], span["end"], span["label"]) for span in spans}


def errors(predicted: Spans, expected: Spans) -> list[tuple[str, Span]]:
    """Each expected span that was not found, and each predicted one that touches none of those."""
    got, wanted = as_set(predicted), as_set(expected)
    extra, lacking = got - wanted, wanted - got

    def kind(span: Span) -> str:
        near = [other for other in extra if other.overlaps(span)]
        return WRONG_LABEL if any(other[:2] == span[:2] for other in near) else WRONG_BOUNDARY if near else MISSED

    spurious = [span for span in extra if not any(span.overlaps(other) for other in lacking)]
    return [*((kind(span), span) for span in sorted(lacking)), *((SPURIOUS, span) for span in sorted(spurious))]


def effect(before: Spans, after: Spans, expected: Spans | None, places: Iterable[Span]) -> str:
    """What a change did to one text. `places` are where the name stands. Any new error makes it broken."""
    unchanged = as_set(before) == as_set(after)
    if expected is None:
        return SAME if unchanged else CHANGED
    had, has = ({span for _, span in errors(spans, expected)} for spans in (before, after))
    if unchanged:
        return STILL_WRONG if any(span.overlaps(place) for place in places for span in has) else SAME
    if any(span in as_set(expected) or not any(span.overlaps(old) for old in had) for span in has - had):
        return BROKEN
    return FIXED if len(has) < len(had) else CHANGED
