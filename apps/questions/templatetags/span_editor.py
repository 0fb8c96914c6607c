"""What the span editor's script starts from. As JSON, the text is safe from the HTML parser's folding of CRLF."""

import json
from collections.abc import Mapping
from typing import Any

from django import template

from apps.core import spans
from apps.core.words import split_words
from apps.formats.records import Answer
from apps.questions.models import Question
from apps.questions.steps import Step

register = template.Library()


@register.simple_tag
def editor_data(text: str, rest: Mapping[str, Any]) -> str:
    return json.dumps({"text": text, "words": split_words(text), **rest}, separators=(",", ":"))


@register.simple_tag
def labelling_data(
    question: Question, text: str, saved: Answer | None, draft: Answer | None, prelabel: Answer | None
) -> str:
    """The answers have the current label names."""
    key = question.key
    rest = {
        "saved": saved.get(key) if saved else None,
        "draft": {"spans": draft.get(key, []), "decided": draft.get("decided", [])} if draft else None,
        "suggestions": [span.as_json() for span in spans.from_json(prelabel[key] if prelabel else [])],
    }
    return editor_data(text, rest)


def step_data(text: str, step: Step) -> str:
    draft = None if step.decided is None else {**step.initial, "decided": step.decided}
    # Whoever passed the question over has had their say on its suggestions.
    was_passed = step.is_finished and not draft
    saved = step.saved or ({step.question.key: []} if was_passed else None)
    return labelling_data(step.question, text, saved, draft, step.suggested)
