"""Comparing predicted spans with people's: the errors, and what a change to the gazetteer did to them."""

from collections.abc import Iterable, Set

from apps.core.extents import Covered
from apps.core.spans import Span

MISSED, WRONG_LABEL, WRONG_BOUNDARY, SPURIOUS = "missed", "wrong label", "wrong boundary", "spurious"
FIXED, BROKEN, CHANGED, STILL_WRONG, SAME = "fixed", "broken", "changed", "still wrong", "same"


def _covered(spans: Iterable[Span]) -> Covered:
    return Covered(span[:2] for span in spans)


def errors(predicted: Set[Span], expected: Set[Span]) -> list[tuple[str, Span]]:
    """Each expected span that was not found, and each predicted one that touches none of those."""
    missed, extra = sorted(expected - predicted), sorted(predicted - expected)
    exact, near_extra, near_missed = {span[:2] for span in extra}, _covered(extra), _covered(missed)
    found = [
        (WRONG_LABEL if span[:2] in exact else WRONG_BOUNDARY if near_extra.touches(*span[:2]) else MISSED, span)
        for span in missed
    ]
    return found + [(SPURIOUS, span) for span in extra if not near_missed.touches(*span[:2])]


def effect(before: Set[Span], after: Set[Span], expected: Set[Span] | None, places: Iterable[Span]) -> str:
    """What a change did to one text. `places` are where the name occurs. Any new error makes it broken."""
    if expected is None:
        return SAME if before == after else CHANGED
    had, has = ({span for _, span in errors(spans, expected)} for spans in (before, after))
    if before == after:
        wrong = _covered(has)
        return STILL_WRONG if any(wrong.touches(*place[:2]) for place in places) else SAME
    was_wrong = _covered(had)
    if any(span in expected or not was_wrong.touches(*span[:2]) for span in has - had):
        return BROKEN
    return FIXED if len(has) < len(had) else CHANGED
