"""What the span editor's script starts from. As JSON, the text is safe from the HTML parser's folding of CRLF."""

import json
from collections.abc import Mapping
from typing import Any

from django import template

from apps.core.words import split_words
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.questions.renaming import as_offered, renamed

register = template.Library()


@register.simple_tag
def editor_data(item: Item, rest: Mapping[str, Any]) -> str:
    return json.dumps({"text": item.text, "words": split_words(item.text), **rest}, separators=(",", ":"))


@register.simple_tag(takes_context=True)
def labelling_data(
    context: template.Context, item: Item, saved: Answer | None, draft: Answer | None, prelabel: Answer | None
) -> str:
    project = context["project"]
    saved, draft = (renamed(each, project.question.current_names) if each else None for each in (saved, draft))
    prelabel = as_offered(project, prelabel or None)
    suggested = prelabel["spans"] if prelabel else []
    rest = {
        "saved": saved["spans"] if saved else None,
        "draft": draft,
        "suggestions": [{key: span[key] for key in ("start", "end", "label")} for span in suggested],
    }
    return editor_data(item, rest)
