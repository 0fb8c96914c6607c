"""Whole answers. Each holds a value for every question, and the question's kind deals with that value."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import TYPE_CHECKING

from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.questions.label_set import LabelSet
from apps.questions.models import Question

if TYPE_CHECKING:
    from apps.projects.models import Project


def clean(answer: Answer, *, text: str, labels: LabelSet) -> Answer:
    """The answer in canonical form, in which equal answers compare equal."""
    question = labels.question
    if question.key not in answer:
        task = question.project.task
        raise Refused(f"The answer has “{', '.join(answer)}”, but a {task} project takes “{question.key}”.")
    return {question.key: question.kind.clean(answer[question.key], text, labels)}


def clean_submitted(answer: Answer, text: str, question: Question, *, replaces: Answer | None) -> Answer:
    """As `clean`. A retired label is refused, unless the answer that this one replaces has it already."""
    answer = clean(answer, text=text, labels=LabelSet(question))
    added = set(labels_in(answer, question)) - set(labels_in(replaces, question))
    for label in question.label_list:
        if label.is_retired and label.name in added:
            raise Refused(f"The label “{label.name}” has been retired. Reload the page and choose another.")
    return answer


def _renamed(answer: Answer, question: Question) -> Answer:
    return question.kind.renamed(answer, question.current_names) if question.current_names else answer


def current(answer: Answer, project: "Project") -> Answer:
    """With the current label names. While a rename or a merge is under way, some stored answers have former ones."""
    return reduce(_renamed, project.question_list, answer)


def all_agree(answers: Sequence[Answer], project: "Project") -> bool:
    if all(answer == answers[0] for answer in answers):
        return True
    # Every pair, since agreement within a tolerance is not transitive.
    pairs = combinations((current(answer, project) for answer in answers), 2)
    return all(question.kind.agree(*pair) for pair in pairs for question in project.question_list)


def as_offered(prelabel: Answer | None, question: Question) -> Answer | None:
    """A pre-label as the annotator sees it: current names and no retired label. None if nothing is left of it."""
    retired = {label.name for label in question.label_list if label.is_retired}
    return question.kind.without(_renamed(prelabel, question), retired) if prelabel else None


def labels_in(answer: Answer | None, question: Question) -> list[str]:
    """By their current names."""
    return question.kind.labels_in(_renamed(answer, question)) if answer else []


def is_set_apart(project: "Project", answer: Answer) -> bool:
    return any(question.kind.is_set_apart(answer) for question in project.question_list)
