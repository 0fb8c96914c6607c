"""A project's blind answers and finals, in the compact form that the annotators' figures are computed from."""

import json
from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet, TextField
from django.db.models.functions import Cast

from apps.adjudication.models import Ruling
from apps.annotation.models import Annotation, Purpose
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.questions.label_set import LabelSet

Units = frozenset[tuple[str, Hashable]]
TRUSTED = Q(source=Final.Source.ADJUDICATED) | Q(item__is_gold=True)


class Reading(NamedTuple):
    item: int
    person: int
    purpose: str
    units: Units
    is_dated: bool


def parser(project: Project) -> Callable[[str], Units]:
    """Answers repeat, so each is parsed once and not once a row."""
    units, labels = project.question.kind.units, LabelSet(project.question)

    @cache
    def parse(answer: str) -> Units:
        # While a rename or merge is under way, some answers still have the former name.
        return frozenset((labels.find(label) or label, place) for label, place in units(json.loads(answer)))

    return parse


def former_gold_checks(project: Project) -> QuerySet[Annotation]:
    """Answers on items since taken out of the gold. No figure rests on them: their final is no longer a standard."""
    return Annotation.objects.blind().filter(project=project, purpose=Purpose.GOLD, item__is_gold=False)


def gold_items(project: Project) -> list[int]:
    """For caches: a count would not move when one item takes another's place."""
    return list(Item.objects.filter(project=project, is_gold=True).order_by("pk").values_list("pk", flat=True))


def readings(project: Project) -> list[Reading]:
    """In the order given. Calibration rounds are practice, and say little of the work that follows."""
    parse, is_dated = parser(project), ExpressionWrapper(Q(at__isnull=False), BooleanField())
    rows = Annotation.objects.blind().filter(project=project).exclude(purpose=Purpose.CALIBRATION).order_by("at", "pk")
    rows = rows.exclude(pk__in=former_gold_checks(project))
    values = rows.values_list("item", "annotator", "purpose", Cast("answer", TextField()), is_dated)
    return [Reading(item, person, purpose, parse(answer), dated) for item, person, purpose, answer, dated in values]


def finals(project: Project, *conditions: Q) -> dict[int, tuple[Units, str]]:
    """Each item's final and its source."""
    parse, rows = parser(project), Final.objects.filter(*conditions, project=project)
    values = rows.values_list("item", Cast("answer", TextField()), "source")
    return {item: (parse(answer), source) for item, answer, source in values}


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
