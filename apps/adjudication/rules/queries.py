from collections import Counter
from collections.abc import Iterator, Sequence

from django.db.models import Count, QuerySet

from apps.adjudication import disputes
from apps.adjudication.disputes import Readings
from apps.adjudication.models import Settlement
from apps.adjudication.rules.voting import Verdict, Voter, Why
from apps.annotation.models import Annotation, Flag
from apps.core.db.expressions import among
from apps.corpus.models import Final, Item
from apps.projects.models import Project

MOST_READINGS_WITHOUT_WORKER = 20_000


def finals_by_rule(project: Project) -> QuerySet[Final]:
    """Those that a rule made here. An imported final may name a rule too, but belongs to no settlement."""
    return Final.objects.filter(project=project, source__in=Final.RULES, settlement__isnull=False)


def standing_counts(project: Project) -> Counter[int]:
    """By each settlement's number, how many of its finals have been neither overruled nor withdrawn."""
    return Counter(dict(finals_by_rule(project).values_list("settlement").annotate(count=Count("*"))))


def in_force(project: Project) -> QuerySet[Settlement]:
    """The settlements of which any final still stands, oldest first."""
    numbers = finals_by_rule(project).values("settlement")
    return Settlement.objects.filter(project=project, number__in=numbers).order_by("number")


def needs_worker(project: Project) -> bool:
    return Annotation.objects.filter(project=project)[MOST_READINGS_WITHOUT_WORKER:].exists()


def verdicts(voter: Voter, item_ids: Sequence[int]) -> Iterator[tuple[int, Readings, Verdict]]:
    """For those of the items that are in dispute. A rule leaves alone any item on which a person is asked for."""
    readings = disputes.readings_of(voter.project, item_ids)
    flagged = set(Flag.objects.filter(among("item", item_ids), is_open=True).values_list("item", flat=True))
    rows = Item.objects.filter(among("pk", item_ids)).order_by("pk").values_list("pk", "state", "reopened")
    for pk, state, is_reopened in rows:
        if state == Item.State.DISPUTE:
            why = Why.REOPENED if is_reopened else Why.FLAGGED if pk in flagged else None
            yield pk, readings[pk], Verdict(why=why) if why else voter.decide(pk, readings[pk].answers)
