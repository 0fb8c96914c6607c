"""Readings by question: an item's own, and the items whose readings lack a question's answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, islice
from operator import itemgetter

from apps.agreement.coverage import Standing, own_texts, standing_of
from apps.annotation.models import Annotation
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.models import Prediction

NEVER = "never"
# The item list's filter: its value, its title and the standing that it looks for.
GAPS = {
    NEVER: ("Never asked", Standing.NOT_ASKED),
    "not-applicable": ("Did not apply for someone", Standing.NOT_APPLICABLE),
    "passed": ("Passed over by someone", Standing.PASSED_OVER),
}
_WORDS = {
    Standing.NOT_ASKED: "not asked",
    Standing.NOT_APPLICABLE: "did not apply",
    Standing.PASSED_OVER: "passed over",
    Standing.RULED_OUT: "not counted: their earlier answers rule it out",
}
_BATCH = 2000  # readings


def _dated(standing: int, at: datetime | None, question: Question) -> Standing:
    """As in the agreement report, a reading from before the question was added was not asked it."""
    is_before = question.added_at and (at is None or at < question.added_at)
    is_absent = standing in (Standing.NOT_APPLICABLE, Standing.PASSED_OVER)
    return Standing.NOT_ASKED if is_before and is_absent else Standing(standing)


def _standings(question: Question, after: int) -> Iterator[tuple[int, Standing]]:
    readings = Annotation.objects.measured().filter(project=question.project, item__gt=after)
    rows = readings.order_by("item").values_list("item", "answer", "at").iterator(_BATCH)
    while batch := list(islice(rows, _BATCH)):
        _, standings = own_texts((answer for _, answer, _ in batch), question)
        for (item, _, at), standing in zip(batch, standings.tolist(), strict=True):
            yield item, _dated(standing, at, question)


def items_with_gap(question: Question, gap: str, after: int) -> Iterator[int]:
    """Their ids, in order. An item that nobody has read is not among them."""
    wanted, in_readings = GAPS[gap][1], all if gap == NEVER else any
    for item, own in groupby(_standings(question, after), key=itemgetter(0)):
        if in_readings(standing == wanted for _, standing in own):
            yield item


@dataclass(frozen=True)
class Reading:
    who: str
    answer: Answer | None  # None if it has no value for the question
    remark: str


@dataclass(frozen=True)
class Asked:
    """What an item has for one question."""

    project: Project  # with that question in focus
    readings: list[Reading]
    final: Answer | None
    prediction: Prediction | None


def by_question(project: Project, item: Item) -> list[Asked]:
    """With only one question, the readings are left to the item's history."""
    counted = Annotation.objects.counted().filter(item=item).select_related("annotator").order_by("pk")
    annotations = list(counted) if project.has_several_questions else []
    predictions = {each.question_id: each for each in Prediction.objects.filter(item=item, is_prelabel=True)}
    final = item.final.answer if item.state == Item.State.FINAL else {}
    return [
        Asked(
            about,
            [_reading(annotation, about.question) for annotation in annotations],
            final if about.question.key in final else None,
            predictions.get(about.question.pk),
        )
        for about in project.about_each()
    ]


def _reading(annotation: Annotation, question: Question) -> Reading:
    standing = _dated(standing_of(annotation.answer, question), annotation.at, question)
    answer = annotation.answer if question.key in annotation.answer else None
    return Reading(annotation.annotator.username, answer, _WORDS.get(standing, ""))
