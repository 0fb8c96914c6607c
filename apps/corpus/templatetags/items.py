"""An item on a page: its text, with the mention marked, and its metadata."""

import json
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.corpus import drawing
from apps.corpus.arrangement import Arrangement
from apps.corpus.drawing import Drawing, marked_text
from apps.corpus.models import Item
from apps.projects.models import Project

register = template.Library()

_EXCERPT = 90


@register.filter
def marked(item: Item) -> SafeString:
    if not item.text:
        return _no_text(item)
    start, end = item.mention or (0, 0)
    return marked_text(item.text, start, end)


@register.simple_tag
def drawn(item: Item, project: Project, shown: Arrangement | str | None = None) -> Drawing | None:
    """None for a plain text. Without `shown`, candidates are in the item's order and under their own names."""
    return drawing.draw(project, item, shown if isinstance(shown, Arrangement) else None)


@register.simple_tag
def part_titles(item: Item, project: Project, shown: Arrangement | str | None = None) -> str:
    """For the span editor, which draws the whole text at once: each part's start and title, as JSON."""
    titles = drawing.titles(project, item, shown if isinstance(shown, Arrangement) else None)
    return json.dumps([[part["start"], titles[part["id"]]] for part in item.parts or ()])


@register.filter
def excerpt(item: Item) -> SafeString:
    """The text around the mention, or one of its parts, short enough for a list."""
    if not item.text:
        return _no_text(item)
    start, end = item.mention or (0, 0)
    first, last = max(0, start - _EXCERPT), max(end + _EXCERPT, 2 * _EXCERPT)
    if item.parts and not item.mention:
        part = drawing.telling_part(item.parts)
        start = end = first = part["start"]
        last = min(part["end"], first + 2 * _EXCERPT)
    shown = marked_text(item.text[first:last], start - first, end - first)
    return format_html("{}{}{}", "…" if first else "", shown, "…" if last < len(item.text) else "")


def _no_text(item: Item) -> SafeString:
    """With its id, by which people find the text in their own files. A preview passes a file's record."""
    key = item.key if isinstance(item, Item) else item.id
    return format_html('<span class="textless">Item <bdi>{}</bdi> has no text.</span>', key)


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
