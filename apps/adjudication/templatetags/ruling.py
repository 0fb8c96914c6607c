from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from django import template
from django.utils.safestring import SafeString

from apps.adjudication.ruling_form import RulingStep
from apps.corpus.arrangement import Arrangement
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.questions.kinds.labelled import TAKE_KEYS
from apps.questions.models import Question
from apps.questions.templatetags.steps import rank_options

register = template.Library()


@register.simple_tag(takes_context=True)
def step_controls(context: template.Context, step: RulingStep) -> SafeString:
    """The kind's ruling_step.html, with the kind's own context."""
    controls = context.template.engine.get_template(f"{step.question.kind.templates}/ruling_step.html")  # type: ignore[union-attr]
    with context.push(step.context):
        return controls.render(context)


@register.simple_tag
def rankings(given: Mapping[str, Answer], question: Question, item: Item, shown: Arrangement) -> list[dict[str, Any]]:
    """Each reader's letter, key and order, in which every place has the value and the title that the control has."""
    titles = dict(rank_options(item.parts, shown))
    values = {part["id"]: each.part_id for _, each in shown.titled for part in each.parts}
    return [
        {
            "letter": letter,
            "key": key,
            "places": [
                (value, titles.get(value, value))
                for value in (values.get(part, part) for part in given[letter][question.key])
            ],
        }
        for letter, key in zip_longest(given, TAKE_KEYS[: len(given)])
    ]
