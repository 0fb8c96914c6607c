"""What the span editor's script starts from. As JSON, the text is safe from the HTML parser's folding of CRLF."""

import json
from collections.abc import Mapping
from typing import Any

from django import template

from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.formats.words import split_words

register = template.Library()


@register.simple_tag
def editor_data(item: Item, rest: Mapping[str, Any]) -> str:
    return json.dumps({"text": item.text, "words": split_words(item.text), **rest}, separators=(",", ":"))


@register.simple_tag
def labelling_data(item: Item, saved: Answer | None, draft: Answer | None, prelabel: Answer | None) -> str:
    suggested = prelabel["spans"] if prelabel else []
    rest = {
        "saved": saved["spans"] if saved else None,
        "draft": draft or None,
        "suggestions": [{key: span[key] for key in ("start", "end", "label")} for span in suggested],
    }
    return editor_data(item, rest)
