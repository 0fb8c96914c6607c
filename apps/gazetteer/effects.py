"""A prediction set against people's answer: its errors, and what a change did to them. Free of the database."""

from collections.abc import Iterable
from operator import itemgetter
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


_FIELDS = itemgetter(*Span._fields)


def as_set(spans: Spans) -> set[Span]:
    return set(map(Span._make, map(_FIELDS, spans)))


def errors(predicted: Spans, expected: Spans) -> list[tuple[str, Span]]:
    """Each expected span that was not found, and each predicted one that touches none of those."""
    got, wanted = set(map(_FIELDS, predicted)), set(map(_FIELDS, expected))
    extra = list(map(Span._make, got - wanted))
    found, spurious = [], set(extra)
    for span in map(Span._make, sorted(wanted - got)):
        kind = MISSED
        for other in filter(span.overlaps, extra):
            spurious.discard(other)
            kind = WRONG_LABEL if kind == WRONG_LABEL or other[:2] == span[:2] else WRONG_BOUNDARY
        found.append((kind, span))
    return found + [(SPURIOUS, span) for span in sorted(spurious)]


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
