"""The annotators' spans laid side by side for the adjudicator's desk."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from apps.core.spans import Span
from apps.core.words import is_unspaced, split_words
from apps.questions.kinds.spans.differences import Difference, Option, find_differences

_OPTION_KEYS = "123456789"
_NO_SPAN_KEY = "0"


def compare_spans(text: str, given: Mapping[str, Sequence[Span]], final: list[dict[str, Any]] | None) -> dict[str, Any]:
    """`editor` is for the script, which draws a difference's options when it comes up."""
    agreed, found = find_differences(given)
    words, context = split_words(text), 5 if is_unspaced(text) else 2
    starts, ends = [start for start, _ in words], [end for _, end in words]
    groups: dict[Hashable, int] = {}
    differences = [
        _for_editor(each, text)
        | {
            "group": groups.setdefault(_group_key(each, text), len(groups)),
            "excerpt": _excerpt(each, starts, ends, context),
        }
        for each in found
    ]
    return {
        "agreed": len(agreed),
        "differences": len(found),
        "editor": {"agreed": [span.as_json() for span in agreed], "final": final, "differences": differences},
    }


def _offered(difference: Difference) -> dict[Option, str]:
    """Each option with its key, in text order, so that equal differences have the same keys whoever gave what."""
    marked = sorted((option for option in difference.options if option.spans), key=lambda option: option.spans)
    unmarked = next((option for option in difference.options if not option.spans), Option((), ()))
    return {option: _OPTION_KEYS[at : at + 1] for at, option in enumerate(marked)} | {unmarked: _NO_SPAN_KEY}


def _group_key(difference: Difference, text: str) -> Hashable:
    """Equal for differences that have the same words and the same options, which one key can settle together."""
    options = (_relative_to(difference.start, option) for option in _offered(difference))
    return text[difference.start : difference.end], *options


def _relative_to(first: int, option: Option) -> tuple[Span, ...]:
    return tuple(Span(span.start - first, span.end - first, span.label) for span in option.spans)


def _in_words(option: Option, text: str) -> str:
    return " and ".join(f"“{text[span.start : span.end]}” as {span.label}" for span in option.spans) or "no span"


def _for_editor(difference: Difference, text: str) -> dict[str, Any]:
    offered = _offered(difference)
    return {
        "key": difference.key,
        "start": difference.start,
        "end": difference.end,
        "name": ", ".join(difference.types),
        "options": [[span.as_json() for span in option.spans] for option in offered],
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
