"""A prediction set against people's answer: its errors, and what a change did to them. Free of the database."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from apps.formats.stretches import Covered

MISSED, WRONG_LABEL, WRONG_BOUNDARY, SPURIOUS = "missed", "wrong label", "wrong boundary", "spurious"
FIXED, BROKEN, CHANGED, STILL_WRONG, SAME = "fixed", "broken", "changed", "still wrong", "same"

Spans = Iterable[dict[str, Any]]


class Span(NamedTuple):
    start: int
    end: int
    label: str


_FIELDS = itemgetter(*Span._fields)


def as_set(spans: Spans) -> set[Span]:
    return set(map(Span._make, map(_FIELDS, spans)))


def _covered(spans: Iterable[Span]) -> Covered:
    return Covered(span[:2] for span in spans)


def errors(predicted: Spans, expected: Spans) -> list[tuple[str, Span]]:
    """Each expected span that was not found, and each predicted one that touches none of those."""
    got, wanted = set(map(_FIELDS, predicted)), set(map(_FIELDS, expected))
    missed, extra = (sorted(map(Span._make, side)) for side in (wanted - got, got - wanted))
    places = [span[:2] for span in extra]
    exact, near_extra, near_missed = set(places), Covered(places), _covered(missed)
    found = [
        (WRONG_LABEL if span[:2] in exact else WRONG_BOUNDARY if near_extra.touches(*span[:2]) else MISSED, span)
        for span in missed
    ]
    return found + [(SPURIOUS, span) for span in extra if not near_missed.touches(*span[:2])]


def effect(before: Spans, after: Spans, expected: Spans | None, places: Iterable[Span]) -> str:
    """What a change did to one text. `places` are where the name stands. Any new error makes it broken."""
    unchanged = as_set(before) == as_set(after)
    if expected is None:
        return SAME if unchanged else CHANGED
    had, has = ({span for _, span in errors(spans, expected)} for spans in (before, after))
    if unchanged:
        wrong = _covered(has)
        return STILL_WRONG if any(wrong.touches(*place[:2]) for place in places) else SAME
    wanted, was_wrong = as_set(expected), _covered(had)
    if any(span in wanted or not was_wrong.touches(*span[:2]) for span in has - had):
        return BROKEN
    return FIXED if len(has) < len(had) else CHANGED
