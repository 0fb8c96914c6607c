"""What the desk would show, from questions that need not have been saved."""

import copy
from collections.abc import Sequence
from typing import Any

from apps.core.parts import join_parts
from apps.corpus.models import Item
from apps.projects.models import Layout, Project
from apps.questions.spec import QuestionSpec

_SAMPLE = "Thanks for the update, Mira. I still think that the council has got the new bus lanes in Oslo badly wrong."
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


def context(project: Project, from_item: int | None) -> dict[str, Any]:
    """On the first item whose id is `from_item` or more, or on a sample where the project has none."""
    items = Item.objects.filter(project=project).exclude(text="").order_by("pk")
    item = items.filter(pk__gte=from_item or 0).first() or items.first()
    return {"project": project, "item": item or _sample(project), "is_sample": item is None}


def _sample(project: Project) -> Item:
    has_parts = project.parts_layout == Layout.CANDIDATES or any(q.kind.ranks_parts for q in project.asked_questions)
    text, parts = join_parts(_SAMPLE_PARTS) if has_parts else (_SAMPLE, None)
    return Item(project=project, key="sample", text=text, parts=parts)
