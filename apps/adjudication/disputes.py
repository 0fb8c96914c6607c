"""A project's disputes with their readings, and which questions each is about."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from apps.annotation.models import Annotation
from apps.core.db.expressions import among
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.models import Question

MOST_COUNTED = 5000  # the questions in dispute are not stored, so counting them reads every answer


@dataclass
class Readings:
    """Those that count on one item."""

    ids: list[int] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)  # with the current label names


def readings_of(project: Project, item_ids: Sequence[int]) -> dict[int, Readings]:
    found: dict[int, Readings] = defaultdict(Readings)
    rows = Annotation.objects.counted().filter(among("item", item_ids)).values_list("pk", "item", "answer")
    for pk, item, answer in rows:
        found[item].ids.append(pk)
        found[item].answers.append(answers.current(answer, project))
    return found


def id_chunks(project: Project, *, after: int = 0, size: int = 500) -> Iterator[list[int]]:
    """The ids of the disputed items, in order. No cursor stays open while the caller writes."""
    disputes = Item.objects.filter(project=project, state=Item.State.DISPUTE).order_by("pk")
    while ids := list(disputes.filter(pk__gt=after).values_list("pk", flat=True)[:size]):
        yield ids
        after = ids[-1]


def with_questions(project: Project, key: str = "", *, after: int = 0) -> Iterator[tuple[int, list[Question]]]:
    """Each disputed item's id, and the questions in dispute. With a `key`, only the items disputed on that one."""
    for ids in id_chunks(project, after=after, size=100):
        readings = readings_of(project, ids)
        for pk in ids:
            questions = answers.disputed(readings[pk].answers, project)
            if not key or any(question.key == key for question in questions):
                yield pk, questions


def counts_by_question(project: Project) -> Counter[str]:
    """By key, among the first `MOST_COUNTED` disputes."""
    first = islice(with_questions(project), MOST_COUNTED)
    return Counter(question.key for _, questions in first for question in questions)
