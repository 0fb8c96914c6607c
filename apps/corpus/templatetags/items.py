"""An item on a page: its text, with the mention or spans drawn in, and its metadata."""

import json
from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.corpus.drawing import Span, draw
from apps.corpus.models import Item
from apps.corpus.templatetags.labels import colour
from apps.formats.records import Answer
from apps.projects.models import Project

register = template.Library()

_EXCERPT = 90


@register.filter
def marked(item: Item) -> SafeString:
    start, end = item.mention or (0, 0)
    return _marked(item.text, start, end)


@register.filter
def excerpt(item: Item) -> SafeString:
    """The text around the mention, short enough for a list."""
    start, end = item.mention or (0, 0)
    first, last = max(0, start - _EXCERPT), max(end + _EXCERPT, 2 * _EXCERPT)
    shown = _marked(item.text[first:last], start - first, end - first)
    return format_html("{}{}{}", "…" if first else "", shown, "…" if last < len(item.text) else "")


def _marked(text: str, start: int, end: int) -> SafeString:
    if start == end:
        return format_html("{}", text)
    return format_html("{}<mark>{}</mark>{}", text[:start], text[start:end], text[end:])


@register.simple_tag
def spanned(text: str, spans: Sequence[Span] | None, project: Project) -> SafeString:
    """The text with its spans drawn in. A span's "class", if it has one, goes on its element."""
    hues = {label.name: colour(label) for label in project.question.label_list}
    # While a rename is under way, some answers still have the former name.
    current = [
        {**span, "label": project.question.current_names.get(span["label"], span["label"])} for span in spans or []
    ]
    return draw(text, current, hues)


@register.simple_tag
def spanned_excerpt(text: str, spans: Sequence[Span], project: Project) -> SafeString:
    """The start of the text, short enough for a list, and never cut inside a span."""
    last = 2 * _EXCERPT
    for span in sorted(spans, key=lambda span: span["start"]):
        if span["start"] < last:
            last = max(last, span["end"])
    return format_html("{}{}", spanned(text[:last], spans, project), "…" if last < len(text) else "")


@register.inclusion_tag("corpus/_answer.html")
def answer_on(item: Item, answer: Answer, project: Project) -> dict[str, Any]:
    """An answer of any kind, to read: spans make sense only in their text."""
    return {"item": item, "answer": answer, "project": project}


@register.filter
def meta_value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@register.filter
def shown_meta(item: Item, project: Project) -> list[tuple[str, Any]]:
    return [(key, item.meta[key]) for key in project.shown_meta if item.meta.get(key) not in (None, "")]


@register.filter
def pairs(meta: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `meta.items` would find a column that is called "items"."""
    return list(meta.items())
