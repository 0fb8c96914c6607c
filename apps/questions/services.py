from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from apps.questions.label_set import append_labels
from apps.questions.models import Question

if TYPE_CHECKING:
    from apps.projects.models import Project


def add_question(project: "Project", *, key: str, kind: str, labels: Sequence[str] = (), **fields: Any) -> Question:
    """After the project's other questions. Call inside a service's transaction, with fields that have been checked."""
    position = max((question.position + 1 for question in project.question_list), default=0)
    fields.setdefault("prompt", key)
    question = Question.objects.create(project=project, key=key, kind_name=kind, position=position, **fields)
    append_labels(question, labels, are_typed=True)
    project.forget_questions()
    return question
