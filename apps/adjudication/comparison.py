"""The annotators' answers laid side by side for the adjudicator's desk."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from apps.adjudication.differences import Difference, Option, Span, find_differences
from apps.core.words import is_unspaced, split_words
from apps.questions.models import Label

Spans = Sequence[Mapping[str, Any]]
_OPTION_KEYS = "123456789"
_NO_SPAN_KEY = "0"
_ANSWER_KEYS = ",.;"


def compare_labels(given: Mapping[str, Sequence[str]], labels: Sequence[Label]) -> dict[str, Any]:
    """From each annotator's labels. `given` lists those with each one's key; the rest is for the choices."""
    votes: dict[str, list[str]] = {}
    for letter, names in given.items():
        for name in names:
            votes.setdefault(name, []).append(letter)
    shown: dict[str, list[Label]] = {letter: [] for letter in given}
    for label in labels:
        for letter in votes.get(label.name, ()):
            shown[letter].append(label)
    return {
        "given": [(letter, shown[letter], key) for letter, key in zip_longest(given, _ANSWER_KEYS[: len(given)])],
        "votes": votes,
        "agreed": {name for name, letters in votes.items() if len(letters) == len(given)},
    }


def compare_spans(text: str, answers: Mapping[str, Spans], final: Spans | None) -> dict[str, Any]:
    """`editor` is for the script, which draws a difference's options when it comes up."""
    agreed, found = find_differences(
        {letter: [Span(s["start"], s["end"], s["label"]) for s in spans] for letter, spans in answers.items()}
    )
    words, context = split_words(text), 5 if is_unspaced(text) else 2
    starts, ends = [start for start, _ in words], [end for _, end in words]
    sorts: dict[Hashable, int] = {}
    differences = [
        _for_editor(each, text)
        | {"sort": sorts.setdefault(_sort(each, text), len(sorts)), "excerpt": _excerpt(each, starts, ends, context)}
        for each in found
    ]
    return {
        "agreed": len(agreed),
        "differences": len(found),
        "editor": {"agreed": [span._asdict() for span in agreed], "final": final, "differences": differences},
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


def _in_words(option: Option, text: str) -> str:
    return " and ".join(f"“{text[span.start : span.end]}” as {span.label}" for span in option.spans) or "no span"


def _for_editor(difference: Difference, text: str) -> dict[str, Any]:
    offered = _offered(difference)
    return {
        "key": difference.key,
        "start": difference.start,
        "end": difference.end,
        "name": ", ".join(difference.kinds),
        "options": [[span._asdict() for span in option.spans] for option in offered],
        "offers": [
            {"key": key, "letters": option.annotators, "title": _in_words(option, text)}
            for option, key in offered.items()
        ],
    }


def _excerpt(difference: Difference, starts: list[int], ends: list[int], context: int) -> tuple[int, int]:
    """The few words on which every option is drawn, so that they line up."""
    before, after = bisect_left(starts, difference.start), bisect_right(ends, difference.end)
    first = min([difference.start, *starts[max(0, before - context) : before]])
    return first, max([difference.end, *ends[after : after + context]])
