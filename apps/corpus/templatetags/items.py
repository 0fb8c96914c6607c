import json
from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.corpus.answers import kind_of
from apps.corpus.drawing import Span, draw
from apps.corpus.models import Item
from apps.corpus.renaming import renamed
from apps.formats.records import Answer
from apps.projects.models import Label, Project

register = template.Library()

# The letters left out belong to the labelling and adjudication pages' own actions.
_LABEL_KEYS = "1234567890qwtyiohjklzxb"
_COLOURS = 8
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
    hues = {label.name: colour(label) for label in project.label_list}
    # While a rename is under way, some answers still have the former name.
    current = [{**span, "label": project.current_names.get(span["label"], span["label"])} for span in spans or []]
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
def labels_in(answer: Answer | None, project: Project) -> list[str]:
    return kind_of(project).labels_in(renamed(answer, project.current_names)) if answer else []


@register.filter
def colour(label: Label) -> str:
    return "hue-none" if label.set_apart else f"hue-{label.position % _COLOURS}"


@register.filter
def hotkey(label: Label) -> str:
    return _LABEL_KEYS[label.position : label.position + 1]


@register.filter
def chips(answer: Answer, project: Project) -> SafeString:
    names = labels_in(answer, project)
    if not names:
        return format_html('<span class="chip hue-none">{}</span>', f"no {kind_of(project).key}")
    shown = ((colour(label), label.name) for label in project.label_list if label.name in names)
    return format_html_join(" ", '<span class="chip {}">{}</span>', shown)


@register.filter
def pairs(meta: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `meta.items` would find a column that is called "items"."""
    return list(meta.items())
