"""What the desk would show, from questions that need not have been saved."""

import copy
from collections.abc import Sequence
from typing import Any

from apps.core.parts import join_parts
from apps.corpus.arrangement import for_reader
from apps.corpus.models import Item
from apps.projects.models import Layout, Project
from apps.projects.presets import Task
from apps.questions.spec import QuestionSpec

_NAME = "Mira"
_SAMPLE = (
    f"Thanks for the update, {_NAME}. I still think that the council has got the new bus lanes in Oslo badly wrong."
)
_SAMPLE_PARTS = (
    ("request", "user", "Why is the sky blue?"),
    ("a", "model_a", "Air scatters short waves of light more than long ones, so blue reaches you from every side."),
    ("b", "model_b", "It reflects the colour of the sea."),
)


def with_questions(project: Project, specs: Sequence[QuestionSpec]) -> Project:
    """A copy to draw with. Never save it."""
    draft = copy.copy(project)
    draft.question_list = [spec.unsaved() for spec in specs]
    for number, question in enumerate(draft.question_list, 1):
        question.pk, question.project = -number, draft  # rows are compared by their ids
    return draft


def context(project: Project, from_item: int | None = None) -> dict[str, Any]:
    """On the first item whose id is `from_item` or more, or on a sample where the project has none."""
    items = Item.objects.filter(project=project).exclude(text="").order_by("pk")
    item = items.filter(pk__gte=from_item or 0).first() or items.first() or _sample(project)
    shown = for_reader(project, item, reader_id=0)
    masked = shown.masked_project
    return {
        "project": masked,
        "questions": masked.asked_questions,
        "item": item,
        "shown": shown,
        "is_sample": not item.pk,
    }


def _sample(project: Project) -> Item:
    has_parts = project.parts_layout == Layout.CANDIDATES or any(q.kind.ranks_parts for q in project.asked_questions)
    text, parts = join_parts(_SAMPLE_PARTS) if has_parts else (_SAMPLE, None)
    item = Item(project=project, key="sample", text=text, parts=parts)
    if project.task == Task.ADDRESS and not parts:
        item.mention_start, item.mention_end = text.index(_NAME), text.index(_NAME) + len(_NAME)
    return item
