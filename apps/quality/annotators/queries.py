"""One question's blind answers and finals, in the compact form that the annotators' figures are computed from."""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from apps.adjudication.models import Ruling
from apps.agreement.coverage import is_always_answered, own_answer
from apps.agreement.table import as_text
from apps.agreement.units import Units, parser
from apps.annotation.models import Annotation, Purpose
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.questions.models import Question

TRUSTED = Q(source=Final.Source.ADJUDICATED) | Q(item__is_gold=True)


class BlindAnswer(NamedTuple):
    item: int
    person: int
    purpose: str
    units: Units
    is_dated: bool


def reader(question: Question) -> Callable[[str], Units | None]:
    """From a whole answer's JSON text to the question's units, or to None if it has no value that counts."""
    parse = cache(parser(question))
    if is_always_answered(question):
        return parse

    def read(stored: str) -> Units | None:
        own = own_answer(json.loads(stored), question)
        return None if own is None else parse(json.dumps(own))

    return cache(read)


def former_gold_checks(project: Project) -> QuerySet[Annotation]:
    """Answers on items since taken out of the gold. No figure uses them, as their final is not trusted."""
    return Annotation.objects.blind().filter(project=project, purpose=Purpose.GOLD, item__is_gold=False)


def gold_items(project: Project) -> list[int]:
    """For cache keys: a count would not change when one item takes another's place."""
    return list(Item.objects.filter(project=project, is_gold=True).order_by("pk").values_list("pk", flat=True))


def blind_answers(project: Project) -> list[BlindAnswer]:
    """In the order given. Calibration rounds are practice, and say little of the work that follows."""
    read, is_dated = reader(project.question), ExpressionWrapper(Q(at__isnull=False), BooleanField())
    rows = Annotation.objects.blind().filter(project=project).exclude(purpose=Purpose.CALIBRATION).order_by("at", "pk")
    rows = rows.exclude(pk__in=former_gold_checks(project))
    values = rows.values_list("item", "annotator", "purpose", as_text("answer"), is_dated)
    return [
        BlindAnswer(item, person, purpose, units, dated)
        for item, person, purpose, answer, dated in values
        if (units := read(answer)) is not None
    ]


def finals(project: Project, *conditions: Q) -> dict[int, tuple[Units, str]]:
    """Each item's final and its source."""
    read, rows = reader(project.question), Final.objects.filter(*conditions, project=project)
    values = rows.values_list("item", as_text("answer"), "source")
    found = {item: (units, source) for item, answer, source in values if (units := read(answer)) is not None}
    # An adjudicator who settled another question found this one filled in, so it is still the annotators' own answer.
    for item, given in _adjudicated_readings(project, read).items() if project.has_several_questions else ():
        if item in found and given == {found[item][0]}:
            found[item] = (found[item][0], Final.Source.UNANIMOUS.value)
    return found


def _adjudicated_readings(project: Project, read: Callable[[str], Units | None]) -> dict[int, set[Units]]:
    rows = Annotation.objects.counted().filter(project=project, item__final__source=Final.Source.ADJUDICATED)
    given = defaultdict[int, set[Units]](set)
    for item, answer in rows.values_list("item", as_text("answer")):
        if (units := read(answer)) is not None:
            given[item].add(units)
    return given


def trusted_finals(project: Project) -> dict[int, Units]:
    """Those that are gold, or that an adjudicator chose."""
    found = finals(project, TRUSTED)
    gold = set(gold_items(project)) if project.has_several_questions else found.keys()
    return {item: units for item, (units, by) in found.items() if by == Final.Source.ADJUDICATED or item in gold}


def adjudicators(project: Project) -> dict[int, int]:
    """Who last settled each item."""
    rulings = Ruling.objects.filter(item__project=project, outcome=Ruling.Outcome.SETTLED)
    return dict(rulings.order_by("pk").values_list("item", "by"))


def seconds(project: Project) -> dict[int, list[float]]:
    """How long each of a person's first answers took, in order."""
    rows = Annotation.objects.filter(project=project, revision=1, seconds__isnull=False)
    taken: dict[int, list[float]] = {}
    for person, time in rows.exclude(purpose=Purpose.CALIBRATION).order_by("pk").values_list("annotator", "seconds"):
        taken.setdefault(person, []).append(time or 0.0)
    return taken
