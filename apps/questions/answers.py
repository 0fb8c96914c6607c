"""Checking and reading whole answers."""

from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions.label_set import LabelSet
from apps.questions.renaming import renamed


def clean(answer: Answer, *, text: str, labels: LabelSet) -> Answer:
    """The answer in canonical form, in which equal answers compare equal."""
    kind = labels.question.kind
    if kind.key not in answer:
        raise Refused(
            f"The answer has “{', '.join(answer)}”, but a {labels.question.project.task} project takes “{kind.key}”."
        )
    return {kind.key: kind.clean(answer[kind.key], text, labels)}


def clean_new_work(answer: Answer, *, text: str, project: Project, replaces: Answer | None) -> Answer:
    """As `clean`. A retired label is refused, unless the answer that this one replaces has it already."""
    answer = clean(answer, text=text, labels=LabelSet(project.question))
    added = set(labels_in(answer, project)) - set(labels_in(replaces, project))
    for label in project.question.label_list:
        if label.is_retired and label.name in added:
            raise Refused(f"The label “{label.name}” has been retired. Reload the page and choose another.")
    return answer


def labels_in(answer: Answer | None, project: Project) -> list[str]:
    """Under the names that they have today."""
    return project.question.kind.labels_in(renamed(answer, project.question.current_names)) if answer else []


def is_set_apart(project: Project, answer: Answer) -> bool:
    return answer.get("label") in project.question.set_apart_labels
