"""Draws the steps of a form with several questions."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.core.parts import Parts
from apps.core.wording import fixed
from apps.questions import kinds
from apps.questions.kinds.labelled import LabelledKind
from apps.questions.models import Question
from apps.questions.steps import Step, steps_for
from apps.questions.templatetags.span_editor import step_data

register = template.Library()

_MOST_LABELS_CACHED = 30  # bounds the cache's memory; a longer list has a cache for each label
Options = tuple[tuple[str, str], ...]  # what a ranking offers: each value with its title


@register.simple_tag
def blank_steps(questions: Sequence[Question], item: Any) -> list[Step]:
    return steps_for(questions, item.parts)


@register.simple_tag
def rank_options(parts: Parts, shown: Any) -> Options:
    """`shown` is the reader's `Arrangement`, if there is one. Without candidates, every part is ranked."""
    if shown:
        return tuple((title if shown.is_blind else each.part_id, title) for title, each in shown.titled)
    return tuple(
        (part["id"], f"{part['speaker']} ({part['id']})" if part["speaker"] else part["id"]) for part in parts or ()
    )


@register.simple_tag
def ranks(options: Options, order: Sequence[str] | None) -> dict[str, Any]:
    """The offered values that are in `order`, and each option's value, title, key and place."""
    offered = dict(options)
    placed = [value for value in order or () if value in offered]
    keyed = zip_longest(offered, LabelledKind.label_keys[: len(offered)], fillvalue="")
    rows = [(value, offered[value], key, placed.index(value) + 1 if value in placed else "") for value, key in keyed]
    return {"placed": placed, "rows": rows}


@dataclass(frozen=True)
class _Drawing:
    """Equal for two steps that look the same."""

    step: Step = field(compare=False)
    options: Options
    looks: Hashable


def _draw(drawing: _Drawing) -> str:
    step = drawing.step
    context = {"step": step, "question": step.question, "options": drawing.options, "prelabel": step.suggested}
    return render_to_string("kinds/form/_step.html", context | {"when": json.dumps(step.when)})


# A blank step is the same on item after item, and drawing five anew would take as long as the rest of the request.
_draw_blank = lru_cache(maxsize=1000)(_draw)


def _looks(step: Step) -> Hashable:
    """Everything that the template of a blank step reads."""
    asked, score = step.question, (step.suggested or {}).get("score")
    labels = asked.label_list if asked.kind.has_labels else []
    return (
        (asked.key, asked.kind_name, asked.prompt, asked.help, asked.scale, tuple(asked.ends), step.is_optional),
        tuple(
            (each.name, each.position, each.description, each.hue, each.is_retired, each.is_placed) for each in labels
        ),
        (asked.project.has_several_questions, repr(step.when), step.applies, step.is_current, step.is_finished),
        (repr(step.suggested[asked.key]), fixed(score, 2)) if step.suggested and not asked.kind.marks_text else None,
    )


@register.simple_tag
def draw_steps(steps: Sequence[Step], item: Any, shown: Any) -> SafeString:
    drawn = []
    for step in steps:
        question, kind = step.question, step.question.kind
        options = rank_options(item.parts, shown) if kind.ranks_parts else ()
        is_common = len(question.label_list) <= _MOST_LABELS_CACHED if kind.has_labels else not step.suggested
        is_cached = is_common and not (step.initial or step.saved)
        html = SafeString((_draw_blank if is_cached else _draw)(_Drawing(step, options, is_cached and _looks(step))))
        if kind.marks_text:
            editor = '<div class="editor" data-current="none" data-editor="{}">{}</div>'
            html = format_html(editor, step_data(item.text, step), html)
        drawn.append(html)
    return SafeString("".join(drawn))


@register.inclusion_tag("kinds/form/_assets.html")
def step_assets(questions: Sequence[Question] | None = None) -> dict[str, Any]:
    """For these questions or, in a preview, for any that may be added."""
    names = kinds.KINDS if questions is None else [question.kind_name for question in questions]
    used = [kinds.load(name) for name in names]
    return {
        "sheets": dict.fromkeys([*(sheet for kind in used for sheet in kind.stylesheets), "steps.css"]),
        "scripts": dict.fromkeys(script for kind in used for script in kind.desk_scripts),
    }
