"""Span answers laid side by side for the adjudicator's page."""

from collections.abc import Mapping, Sequence
from typing import Any

from apps.adjudication.differences import Difference, Reading, Span, find_differences
from apps.formats.words import is_unspaced, split_words

Spans = Sequence[Mapping[str, Any]]
_KEYS = "123456789"
_NO_SPAN_KEY = "0"


def compare(text: str, answers: Mapping[str, Spans], final: Spans | None) -> dict[str, Any]:
    """`differences` is for the template, and `editor` for the script."""
    agreed, found = find_differences(
        {letter: [Span(s["start"], s["end"], s["label"]) for s in spans] for letter, spans in answers.items()}
    )
    words, context = split_words(text), 5 if is_unspaced(text) else 2
    return {
        "agreed": len(agreed),
        "differences": [_shown(each, text, words, context) for each in found],
        "editor": {
            "agreed": [span._asdict() for span in agreed],
            "final": final,
            "differences": [_for_editor(each, text) for each in found],
        },
    }


def _offered(difference: Difference) -> dict[Reading, str]:
    """Each reading with its key. That there is no span can always be said, and always by the same key."""
    marked = [reading for reading in difference.readings if reading.spans]
    unmarked = next((reading for reading in difference.readings if not reading.spans), Reading((), ()))
    return {reading: _KEYS[at : at + 1] for at, reading in enumerate(marked)} | {unmarked: _NO_SPAN_KEY}


def _name(difference: Difference) -> str:
    return ", ".join(difference.kinds)


def _in_words(reading: Reading, text: str) -> str:
    return " and ".join(f"“{text[span.start : span.end]}” as {span.label}" for span in reading.spans) or "no span"


def _for_editor(difference: Difference, text: str) -> dict[str, Any]:
    offered = _offered(difference)
    choices = "; ".join(f"{key} for {_in_words(reading, text)}" for reading, key in offered.items())
    return {
        "start": difference.start,
        "end": difference.end,
        "label": f"{_name(difference)}?",
        "spoken": f"difference: {_name(difference)}. {choices}",
        "readings": [[span._asdict() for span in reading.spans] for reading in offered],
    }


def _shown(difference: Difference, text: str, words: list[tuple[int, int]], context: int) -> dict[str, Any]:
    """Every reading is drawn on the same few words, so that they line up."""
    first = min([difference.start, *[start for start, _ in words if start < difference.start][-context:]])
    last = max([difference.end, *[end for _, end in words if end > difference.end][:context]])
    readings = [
        {
            "key": key,
            "letters": reading.annotators,
            "title": _in_words(reading, text),
            "spans": [{"start": s.start - first, "end": s.end - first, "label": s.label} for s in reading.spans],
        }
        for reading, key in _offered(difference).items()
    ]
    quote = text[difference.start : difference.end]
    return {"name": _name(difference), "quote": quote, "excerpt": text[first:last], "readings": readings}
