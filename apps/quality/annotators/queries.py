"""A project's blind answers and finals, in the compact form that the annotators' figures are computed from."""

from functools import cache
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from apps.adjudication.models import Ruling
from apps.agreement.table import as_text
from apps.agreement.units import Units, parser
from apps.annotation.models import Annotation, Purpose
from apps.corpus.models import Final, Item
from apps.projects.models import Project

TRUSTED = Q(source=Final.Source.ADJUDICATED) | Q(item__is_gold=True)


class BlindAnswer(NamedTuple):
    item: int
    person: int
    purpose: str
    units: Units
    is_dated: bool


def former_gold_checks(project: Project) -> QuerySet[Annotation]:
    """Answers on items since taken out of the gold. No figure uses them, as their final is not trusted."""
    return Annotation.objects.blind().filter(project=project, purpose=Purpose.GOLD, item__is_gold=False)


def gold_items(project: Project) -> list[int]:
    """For cache keys: a count would not change when one item takes another's place."""
    return list(Item.objects.filter(project=project, is_gold=True).order_by("pk").values_list("pk", flat=True))


def blind_answers(project: Project) -> list[BlindAnswer]:
    """In the order given. Calibration rounds are practice, and say little of the work that follows."""
    parse, is_dated = cache(parser(project.question)), ExpressionWrapper(Q(at__isnull=False), BooleanField())
    rows = Annotation.objects.blind().filter(project=project).exclude(purpose=Purpose.CALIBRATION).order_by("at", "pk")
    rows = rows.exclude(pk__in=former_gold_checks(project))
    values = rows.values_list("item", "annotator", "purpose", as_text("answer"), is_dated)
    return [BlindAnswer(item, person, purpose, parse(answer), dated) for item, person, purpose, answer, dated in values]


def finals(project: Project, *conditions: Q) -> dict[int, tuple[Units, str]]:
    """Each item's final and its source."""
    parse, rows = cache(parser(project.question)), Final.objects.filter(*conditions, project=project)
    values = rows.values_list("item", as_text("answer"), "source")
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
