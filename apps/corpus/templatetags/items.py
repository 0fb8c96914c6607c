"""An item on a page: its text, with the mention marked, and its metadata."""

import json
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.corpus.models import Item
from apps.projects.models import Project

register = template.Library()

_EXCERPT = 90


@register.filter
def marked(item: Item) -> SafeString:
    if not item.text:
        return _no_text(item)
    start, end = item.mention or (0, 0)
    return _marked(item.text, start, end)


@register.filter
def excerpt(item: Item) -> SafeString:
    """The text around the mention, short enough for a list."""
    if not item.text:
        return _no_text(item)
    start, end = item.mention or (0, 0)
    first, last = max(0, start - _EXCERPT), max(end + _EXCERPT, 2 * _EXCERPT)
    shown = _marked(item.text[first:last], start - first, end - first)
    return format_html("{}{}{}", "…" if first else "", shown, "…" if last < len(item.text) else "")


def _no_text(item: Item) -> SafeString:
    """With its id, by which people find the text in their own files. A preview passes a file's record."""
    key = item.key if isinstance(item, Item) else item.id
    return format_html('<span class="textless">Item <bdi>{}</bdi> has no text.</span>', key)


def _marked(text: str, start: int, end: int) -> SafeString:
    if start == end:
        return format_html("{}", text)
    return format_html("{}<mark>{}</mark>{}", text[:start], text[start:end], text[end:])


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
