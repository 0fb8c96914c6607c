from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, QuerySet

from apps.agreement.coverage import own_answer
from apps.agreement.measures.summary import Summary
from apps.agreement.scoring import summarise
from apps.agreement.snapshot import cache_key
from apps.agreement.table import Reading
from apps.annotation.models import Annotation, Exposure, Lease, Purpose, Round
from apps.core.cache import cache
from apps.corpus.models import OPEN, Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.services.people import annotators_of
from apps.questions import answers
from apps.questions.models import Question


def readings_by_item(round: Round) -> dict[int, list[Reading]]:
    rows = Annotation.objects.blind().filter(item__in=items_of(round), purpose=Purpose.CALIBRATION)
    readings = defaultdict(list)
    for row in rows.order_by("item", "pk").values_list("item", "annotator__username", "answer"):
        readings[row[0]].append(Reading(*row))
    return readings


def items_of(round: Round) -> QuerySet[Item]:
    return Item.objects.filter(project=round.project_id, round=round.number)


def untouched(project: Project) -> QuerySet[Item]:
    """The items that nobody has been served or has seen, from which a round is drawn."""
    absent = (~Exists(model.objects.filter(item=OuterRef("pk"))) for model in (Lease, Annotation, Exposure))
    return Item.objects.filter(*absent, project=project, state=Item.State.NEW)


def kept_blind(round: Round, readings: dict[int, list[Reading]], viewer: User, *, could_label: bool) -> set[int]:
    """The items that still wait for a reading, and whose answers the round's page therefore keeps from this viewer."""
    waiting = set(items_of(round).filter(state__in=OPEN).values_list("pk", flat=True)) & readings.keys()
    own = set(Annotation.objects.filter(item__in=waiting, annotator=viewer).values_list("item", flat=True))
    # A lone answer has nothing to be compared with, and the page is often read on a shared screen.
    return {pk for pk in waiting if len(readings[pk]) == 1 or (could_label and pk not in own)}


def about_scored(project: Project) -> list[Project]:
    """With a focus on each question that has agreement."""
    project.require_question()
    return [each for each in project.about_each() if each.question.kind.makes_disputes]


def agreement(project: Project, round: Round, by_item: dict[int, list[Reading]]) -> Summary:
    """On the question in focus, from the round's `readings_by_item`."""
    readings = list(by_item.values())
    # Only an import can change an ended round's answers, and it adds some.
    key = cache_key(project.question, "round", round.pk, sum(map(len, readings)))
    return cache.get_or_set(key, lambda: summarise(project.question, readings))


def progress(project: Project, round: Round) -> list[tuple[str, int, int]]:
    """Each annotator's name, and how many of the round's items they have answered and skipped."""
    leases = Lease.objects.filter(item__in=items_of(round)).values_list("annotator", "state").annotate(n=Count("pk"))
    counts = Counter({(user, state): n for user, state, n in leases})
    return [
        (user.username, counts[user.pk, Lease.State.ANSWERED], counts[user.pk, Lease.State.SKIPPED])
        for user in annotators_of(project)
    ]


def is_finished(project: Project, round: Round) -> bool:
    size, people = items_of(round).count(), progress(project, round)
    return len(people) > 1 and all(answered + skipped >= size for _, answered, skipped in people)


@dataclass(frozen=True)
class AnswerGroup:
    answer: Answer
    names: list[str]


def group_by_answer(question: Question, readings: list[Reading]) -> list[AnswerGroup]:
    """Those who answered the question, grouped by whether they agree, the largest group first."""
    found: list[AnswerGroup] = []
    for reading in sorted(readings, key=lambda each: each.annotator):
        if (answer := own_answer(answers.current(reading.answer, question.project), question)) is None:
            continue
        group = next((each for each in found if question.kind.agree(each.answer, answer)), None)
        if group is None:
            found.append(group := AnswerGroup(answer, []))
        group.names.append(reading.annotator)
    return sorted(found, key=lambda group: -len(group.names))


@dataclass(frozen=True)
class Compared:
    """One item's answers to the question that `project` has in focus."""

    project: Project
    groups: list[AnswerGroup]

    @property
    def differences(self) -> int:
        return max(0, len(self.groups) - 1) if self.project.question.kind.makes_disputes else 0


def compare(each_question: list[Project], readings: list[Reading]) -> list[Compared]:
    """Without the questions that nobody answered."""
    compared = (Compared(each, group_by_answer(each.question, readings)) for each in each_question)
    return [each for each in compared if each.groups]
