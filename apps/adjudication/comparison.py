"""The annotators' answers laid side by side for the adjudicator's desk."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from apps.adjudication.differences import Difference, Option, Span, find_differences
from apps.formats.words import is_unspaced, split_words

Spans = Sequence[Mapping[str, Any]]
_OPTION_KEYS = "123456789"
_NO_SPAN_KEY = "0"
_ANSWER_KEYS = ",.;"


def compare_labels(given: Mapping[str, Sequence[str]], names: Sequence[str]) -> dict[str, Any]:
    """From each annotator's labels. `given` lists those with each one's key; the rest is for the choices."""
    votes = [(name, [letter for letter in given if name in given[letter]]) for name in names]
    keys = _ANSWER_KEYS[: len(given)]
    return {
        "given": [(letter, given[letter], key) for letter, key in zip_longest(given, keys)],
        "votes": votes,
        "leading": [name for name, letters in votes if letters],
        "agreed": [name for name, letters in votes if letters and len(letters) == len(given)],
    }


def compare_spans(text: str, answers: Mapping[str, Spans], final: Spans | None) -> dict[str, Any]:
    """`differences` is for the template, and `editor` for the script."""
    agreed, found = find_differences(
        {letter: [Span(s["start"], s["end"], s["label"]) for s in spans] for letter, spans in answers.items()}
    )
    words, context = split_words(text), 5 if is_unspaced(text) else 2
    sorts: dict[Hashable, int] = {}
    return {
        "agreed": len(agreed),
        "differences": [_shown(each, text, words, context) for each in found],
        "editor": {
            "agreed": [span._asdict() for span in agreed],
            "final": final,
            "differences": [
                _for_editor(each, text) | {"sort": sorts.setdefault(_sort(each, text), len(sorts))} for each in found
            ],
        },
    }


def _offered(difference: Difference) -> dict[Option, str]:
    """Each option with its key, in text order, so that a like difference has the same keys whoever gave what."""
    marked = sorted((option for option in difference.options if option.spans), key=lambda option: option.spans)
    unmarked = next((option for option in difference.options if not option.spans), Option((), ()))
    return {option: _OPTION_KEYS[at : at + 1] for at, option in enumerate(marked)} | {unmarked: _NO_SPAN_KEY}


def _sort(difference: Difference, text: str) -> Hashable:
    """Equal for differences that have the same words and the same options, which one key can settle together."""
    options = (_counted_from(difference.start, option) for option in _offered(difference))
    return text[difference.start : difference.end], *options


def _counted_from(first: int, option: Option) -> tuple[Span, ...]:
    return tuple(Span(span.start - first, span.end - first, span.label) for span in option.spans)


def _name(difference: Difference) -> str:
    return ", ".join(difference.kinds)


def _in_words(option: Option, text: str) -> str:
    return " and ".join(f"“{text[span.start : span.end]}” as {span.label}" for span in option.spans) or "no span"


def _for_editor(difference: Difference, text: str) -> dict[str, Any]:
    offered = _offered(difference)
    choices = "; ".join(f"{key} for {_in_words(option, text)}" for option, key in offered.items())
    return {
        "start": difference.start,
        "end": difference.end,
        "label": f"{_name(difference)}?",
        "spoken": f"difference: {_name(difference)}. {choices}",
        "options": [[span._asdict() for span in option.spans] for option in offered],
    }


def _shown(difference: Difference, text: str, words: list[tuple[int, int]], context: int) -> dict[str, Any]:
    """Every option is drawn on the same few words, so that they line up."""
    first = min([difference.start, *[start for start, _ in words if start < difference.start][-context:]])
    last = max([difference.end, *[end for _, end in words if end > difference.end][:context]])
    options = [
        {
            "key": key,
            "letters": option.annotators,
            "title": _in_words(option, text),
            "spans": [span._asdict() for span in _counted_from(first, option)],
        }
        for option, key in _offered(difference).items()
    ]
    quote = text[difference.start : difference.end]
    return {"name": _name(difference), "quote": quote, "excerpt": text[first:last], "options": options}
