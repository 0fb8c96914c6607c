"""Whole answers. Each holds a value for every question, and the question's kind deals with that value."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.questions.label_set import LabelSet

if TYPE_CHECKING:
    from apps.projects.models import Project


def clean(answer: Answer, *, text: str, labels: LabelSet) -> Answer:
    """The answer in canonical form, in which equal answers compare equal."""
    question = labels.question
    if question.key not in answer:
        task = question.project.task
        raise Refused(f"The answer has “{', '.join(answer)}”, but a {task} project takes “{question.key}”.")
    return {question.key: question.kind.clean(answer[question.key], text, labels)}


def clean_new_work(answer: Answer, *, text: str, project: "Project", replaces: Answer | None) -> Answer:
    """As `clean`. A retired label is refused, unless the answer that this one replaces has it already."""
    answer = clean(answer, text=text, labels=LabelSet(project.question))
    added = set(labels_in(answer, project)) - set(labels_in(replaces, project))
    for label in project.question.label_list:
        if label.is_retired and label.name in added:
            raise Refused(f"The label “{label.name}” has been retired. Reload the page and choose another.")
    return answer


def current(answer: Answer, project: "Project") -> Answer:
    """Under today's label names. While a rename or a merge is under way, some stored answers have the former ones."""
    for question in project.question_list:
        if question.current_names:
            answer = question.kind.renamed(answer, question.current_names)
    return answer


def all_agree(answers: Sequence[Answer], project: "Project") -> bool:
    if all(answer == answers[0] for answer in answers):
        return True
    first, *rest = (current(answer, project) for answer in answers)
    return all(question.kind.agree(first, other) for question in project.question_list for other in rest)


def as_offered(prelabel: Answer | None, project: "Project") -> Answer | None:
    """What the desk shows of a pre-label: today's names and no retired label. None if that was all it suggested."""
    retired = {label.name for label in project.question.label_list if label.is_retired}
    return project.question.kind.without(current(prelabel, project), retired) if prelabel else None


def labels_in(answer: Answer | None, project: "Project") -> list[str]:
    """Under today's names."""
    return project.question.kind.labels_in(current(answer, project)) if answer else []


def is_set_apart(project: "Project", answer: Answer) -> bool:
    return any(question.kind.is_set_apart(answer) for question in project.question_list)
