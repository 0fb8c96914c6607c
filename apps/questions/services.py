from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from apps.questions.models import Label, Question
from apps.questions.spec import LabelSpec, QuestionSpec

if TYPE_CHECKING:
    from apps.projects.models import Project


def add_question(
    project: "Project", *, key: str, kind: str, labels: Sequence[str | LabelSpec] = (), **fields: Any
) -> Question:
    """After the project's other questions. Call inside a service's transaction, with fields that have been checked."""
    position = max((question.position + 1 for question in project.question_list), default=0)
    fields.setdefault("prompt", key)
    question = Question(project=project, key=key, kind_name=kind, position=position, **fields)
    question.labels_from_imports = fields.get("labels_from_imports", question.kind.has_labels and not labels)
    question.save()
    given = (LabelSpec(label) if isinstance(label, str) else label for label in labels)
    Label.objects.bulk_create(Label(question=question, position=at, **each.columns) for at, each in enumerate(given))
    project.forget_questions()
    return question


def add_described(project: "Project", spec: QuestionSpec, **more: Any) -> Question:
    columns = spec.columns
    return add_question(project, kind=columns.pop("kind_name"), labels=spec.labels, **columns, **more)
