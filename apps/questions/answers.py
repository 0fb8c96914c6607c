"""Whole answers. Each is a dict with a value under the key of every question that was answered.

A key is absent where its question did not apply, was optional and passed over, or had not yet been added.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import TYPE_CHECKING, Any, Protocol

from apps.core.errors import Refused
from apps.core.parts import Parts
from apps.core.wording import joined
from apps.formats.records import Answer
from apps.questions.label_set import LabelSet
from apps.questions.models import Question

if TYPE_CHECKING:
    from apps.projects.models import Project

NO_VALUE = "no answer"


class Subject(Protocol):
    """What an answer is about: an item, or a file's record."""

    text: str
    parts: Any


# Checking


def clean(answer: Answer, *, text: str, labels: LabelSet, parts: Parts = None) -> Answer:
    """The value of `labels.question` alone, in canonical form, in which equal answers compare equal."""
    question = labels.question
    if question.key not in answer:
        task = question.project.task
        raise Refused(f"The answer has “{', '.join(answer)}”, but a {task} project takes “{question.key}”.")
    kind = question.kind
    value = kind.clean(answer[question.key], text, labels)
    kind.check_parts(value, parts)
    return {question.key: value}


def clean_whole(answer: Answer, item: Subject, labels: Mapping[str, LabelSet]) -> Answer:
    """Every value that it has, whether or not it applies. `labels` has a set for each question, in their order."""
    if len(labels) == 1:
        return clean(answer, text=item.text, labels=next(iter(labels.values())), parts=item.parts)
    if unknown := answer.keys() - labels.keys():
        raise Refused(f"There is no question “{min(unknown)[:80]}”. The project has {joined(labels)}.")
    cleaned: Answer = {}
    for key in (key for key in labels if key in answer):
        try:
            cleaned |= clean(answer, text=item.text, labels=labels[key], parts=item.parts)
        except Refused as refusal:
            raise Refused(f"Under “{key}”: {refusal}") from refusal
    return cleaned


def label_sets(project: "Project", *, may_grow: bool = False) -> dict[str, LabelSet]:
    return {question.key: LabelSet(question, may_grow=may_grow) for question in project.question_list}


def clean_submitted(
    answer: Answer, item: Subject, project: "Project", *, replaces: Answer | None, optional: Collection[str] = ()
) -> Answer:
    """A person's complete answer. The questions in `optional` may be left out, although they are required.

    A retired label or question is refused, unless the answer that this one replaces has it already.
    """
    if not answer and not project.has_several_questions:
        raise Refused(f"“{project.question.prompt}” needs an answer, since it is the only question.")
    answer, replaces = clean_whole(answer, item, label_sets(project)), current(replaces or {}, project)
    for question in project.question_list:
        key = question.key
        if not applies(question, answer, project):
            if key in answer:
                raise Refused(f"“{key}” is not asked after these answers, so it cannot have one.")
        elif question.is_retired:
            if key in answer and answer[key] != replaces.get(key):
                raise Refused(f"The question “{key}” has been retired. Reload the page.")
            answer |= {key: replaces[key]} if key in replaces else {}
        elif key not in answer and question.is_required and key not in optional:
            raise Refused(f"“{question.prompt}” needs an answer.")
        added = set(labels_in(answer, question)) - set(labels_in(replaces, question))
        for label in question.label_list if added else ():
            if label.is_retired and label.name in added:
                raise Refused(f"The label “{label.name}” has been retired. Reload the page and choose another.")
    return answer


def is_always_answered(project: "Project") -> bool:
    """Whether it has one question, whose answers are compared. Its figures read that value without looking for it."""
    return len(project.question_list) == 1 and project.question_list[0].kind.makes_disputes


# Conditions


def applies(question: Question, answer: Answer, project: "Project") -> bool:
    """Whether the question is asked of someone who gave the earlier answers in `answer`."""
    for earlier in project.question_list if question.when else ():
        if (wanted := question.when.get(earlier.key)) is not None:
            names = {earlier.current_names.get(name, name) for name in wanted}
            if names.isdisjoint(labels_in(answer, earlier)):
                return False
    return True


def applicable(answer: Answer, project: "Project") -> Answer:
    """Without the values of questions that its other values rule out."""
    kept: Answer = {}
    for question in project.question_list:
        if question.key in answer and applies(question, kept, project):
            kept[question.key] = answer[question.key]
    return kept


# Comparing


def disputed(answers: Sequence[Answer], project: "Project") -> list[Question]:
    """The questions on which those who answered them disagree."""
    answers, found = [current(answer, project) for answer in answers], []
    for question in project.question_list:
        kind, given = question.kind, [answer for answer in answers if question.key in answer]
        # Every pair, since agreement within a tolerance is not transitive.
        if (
            kind.makes_disputes
            and not question.is_retired
            and not all(kind.agree(*two) for two in combinations(given, 2))
        ):
            found.append(question)
    return found


def all_agree(answers: Sequence[Answer], project: "Project") -> bool:
    return all(answer == answers[0] for answer in answers) or not disputed(answers, project)


def unanimous(answers: Sequence[Answer], project: "Project") -> Answer:
    """The values that everyone gave. Free text is among them only if all wrote the same, so it may be empty."""
    if all(answer == answers[0] for answer in answers):
        return answers[0]
    answers, shared = [current(answer, project) for answer in answers], {}
    for question in project.question_list:
        key, kind = question.key, question.kind
        if all(key in each for each in answers) and all(kind.agree(*two) for two in combinations(answers, 2)):
            shared[key] = answers[0][key]
    return applicable(shared, project)


# Labels


def _renamed(answer: Answer, question: Question) -> Answer:
    names = question.current_names
    return question.kind.renamed(answer, names) if names and question.key in answer else answer


def current(answer: Answer, project: "Project") -> Answer:
    """With the current label names. While a rename or a merge is under way, some stored answers have former ones."""
    return reduce(_renamed, project.question_list, answer)


def as_offered(prelabel: Answer | None, question: Question) -> Answer | None:
    """A pre-label as the annotator sees it: current names and no retired label. None if nothing is left of it."""
    if not prelabel or question.key not in prelabel:
        return None
    retired = {label.name for label in question.label_list if label.is_retired}
    return question.kind.without(_renamed(prelabel, question), retired)


def labels_in(answer: Answer | None, question: Question) -> list[str]:
    """By their current names."""
    return question.kind.labels_in(_renamed(answer, question)) if answer and question.key in answer else []


def is_set_apart(project: "Project", answer: Answer) -> bool:
    return any(question.key in answer and question.kind.is_set_apart(answer) for question in project.question_list)


# Words and files


def answered(answer: Answer, project: "Project") -> list[Question]:
    """The questions that it has a value for: of all, or of the one in focus."""
    return [
        question for question in ([project.focus] if project.focus else project.question_list) if question.key in answer
    ]


def describe(answer: Answer, project: "Project", text: str | None = None) -> str:
    """Without the item's `text`, it quotes none of it, and so suits a message."""
    answer, words = current(answer, project), []
    for question in answered(answer, project):
        value = question.kind.describe_briefly(answer) if text is None else question.kind.describe(answer, text)
        words.append(f"{question.key}: {value}" if project.has_several_questions and not project.focus else value)
    return "; ".join(words) or NO_VALUE


def native_key(project: "Project") -> str:
    """Under which the native file and the API hold an answer."""
    only = project.question_list[0] if len(project.question_list) == 1 else None
    return only.kind_name if only and only.kind.has_own_native_key else "answers"


def to_native(answer: Answer, project: "Project") -> Answer:
    """Under "answers", spans stand in an object, as `{"spans": [...]}`. `from_native` also takes the plain list."""
    key = native_key(project)
    if key == "answers" or not answer:
        marking = {question.key for question in project.question_list if question.kind.marks_text}
        return {"answers": {name: {"spans": value} if name in marking else value for name, value in answer.items()}}
    return {key: answer[project.question_list[0].key]}


def from_native(fields: Answer, project: "Project") -> Answer:
    """A value under its kind's name, such as "label", answers the question in focus or else the only one of that kind.

    A key that fits no question is kept, for `clean_whole` to refuse.
    """
    if "answers" in fields:
        return {
            key: value["spans"] if isinstance(value, dict) and value.keys() == {"spans"} else value
            for key, value in fields["answers"].items()
        }
    questions, answer = [project.focus] if project.focus else project.question_list, {}
    for name, value in fields.items():
        fitting = [each.key for each in questions if each.kind_name == name]
        answer[fitting[0] if len(fitting) == 1 else name] = value
    return answer
