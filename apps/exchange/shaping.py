"""From a record whose answers are as they are stored, under the questions' keys, to one as files hold it."""

import copy
from collections import Counter
from collections.abc import Callable, Collection

from apps.annotation import prelabels
from apps.formats.records import Annotation, Answer, Record, Retest, WrittenQuestion, tally
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.models import Question


def free_text_keys(project: Project) -> list[str]:
    """Of the questions that people answer in their own words, which may quote the item or name someone."""
    return [question.key for question in project.question_list if not question.kind.makes_disputes]


def with_only(project: Project, keys: Collection[str]) -> Project:
    """A copy that has only these questions, for a file that has only their answers."""
    narrowed = copy.copy(project)
    narrowed.question_list = [question for question in project.question_list if question.key in keys]
    return narrowed


def written(question: Question, soft_labels: tuple[str, ...] = ()) -> WrittenQuestion:
    earlier = {each.key: each.current_names for each in question.project.question_list}
    when = {
        key: list(dict.fromkeys(earlier[key].get(name, name) for name in names)) for key, names in question.when.items()
    }
    return WrittenQuestion(
        question.key,
        question.kind_name,
        question.kind.shape,
        labels=tuple(question.label_names),
        prompt=question.prompt,
        when=when,
        is_required=question.is_required and not question.is_retired,
        soft_labels=soft_labels,
    )


def rewrite(
    record: Record, change: Callable[[Answer], Answer], change_prelabel: Callable[[Answer], Answer | None] | None = None
) -> None:
    """Replace every answer in the record, wherever it stands. A pre-label has its tagger beside its values."""
    if record.final:
        record.final.answer = change(record.final.answer)
    for prediction in record.predictions:
        prediction.answer = change(prediction.answer)
    for annotation in record.annotations:
        if annotation.blind is not None:
            annotation.blind = change(annotation.blind)
        readings: list[Annotation | Retest] = [annotation, *annotation.retests]
        for reading in readings:
            reading.answer = change(reading.answer)
            if reading.prelabel:
                reading.prelabel = (change_prelabel or change)(reading.prelabel)


def leave_out(record: Record, keys: Collection[str]) -> int:
    """Take these questions' values out. Returns how many the annotations and the final had."""

    def without(answer: Answer) -> Answer:
        return {
            key: without(value) if key == "by_question" else value for key, value in answer.items() if key not in keys
        }

    given = [each.answer for each in record.annotations] + ([record.final.answer] if record.final else [])
    rewrite(record, without)
    predictions = [each for each in record.predictions if each.answer]
    record.prediction, record.other_predictions = next(iter(predictions), None), predictions[1:]
    return sum(key in answer for answer in given for key in keys)


def drop_unanswered(record: Record, notes: Counter[str]) -> None:
    """For a file with one answer, which cannot say that its question was not asked."""
    answering = [each for each in record.annotations if each.answer]
    tally(notes, "annotations left out, having no answer to the question", len(record.annotations) - len(answering))
    record.annotations = answering
    for each in answering:
        each.blind, each.retests = each.blind or None, [retest for retest in each.retests if retest.answer]
    if record.final and not record.final.answer:
        notes["finals left out, having no answer to the question"] += 1
        record.final = None


def is_stored_as_native(project: Project) -> bool:
    """As with a project's only question, if its key is its kind's name."""
    only = project.question_list[0]
    return only.key == answers.native_key(project) and only.is_required


def to_native(record: Record, project: Project) -> Record:
    """In place."""
    if project.focus or not is_stored_as_native(project):  # a focus may be one question of several
        rewrite(record, lambda each: answers.to_native(each, project), lambda each: prelabels.to_native(each, project))
    return record
