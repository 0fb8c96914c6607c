"""What the span editor's script starts from. As JSON, the text is safe from the HTML parser's folding of CRLF."""

import json
from collections.abc import Mapping
from typing import Any

from django import template

from apps.core import spans
from apps.core.words import split_words
from apps.formats.records import Answer
from apps.questions import answers

register = template.Library()


@register.simple_tag
def editor_data(text: str, rest: Mapping[str, Any]) -> str:
    return json.dumps({"text": text, "words": split_words(text), **rest}, separators=(",", ":"))


@register.simple_tag(takes_context=True)
def labelling_data(
    context: template.Context, text: str, saved: Answer | None, draft: Answer | None, prelabel: Answer | None
) -> str:
    project = context["project"]
    key, prelabel = project.question.key, answers.as_offered(prelabel, project.question)
    saved, draft = (answers.current(each, project) if each else None for each in (saved, draft))
    rest = {
        "saved": saved[key] if saved else None,
        "draft": {"spans": draft[key], "decided": draft["decided"]} if draft else None,
        "suggestions": [span.as_json() for span in spans.from_json(prelabel[key] if prelabel else [])],
    }
    return editor_data(text, rest)
