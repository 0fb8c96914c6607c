"""Keeps the verdict to items that were not picked for being hard or easy.

It matters, because a tagger can hardly lose an item on which two people differ, and cannot win one on which they agree.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Exists, Min, OuterRef, Q

from apps.analysis.random_sample import people_sample
from apps.analysis.verdict.readings import Readings
from apps.annotation.models import Annotation
from apps.audit.models import Event
from apps.corpus.models import Item
from apps.corpus.queries import state_counts
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.models import Abstention

# In standard errors. A tagger made here passes over finals by design, so less evidence is asked than of a file.
_SUSPECT_HERE, _SUSPECT_IN_A_FILE = 2.0, 3.5
_NEGLIGIBLE = 0.01  # a share of the items


@dataclass(frozen=True)
class Skew:
    """The share of items on which all people agreed."""

    on_answered: float
    on_the_rest: float


def fair_part(question: Question, readings: Readings, left_out: Counter[str]) -> Readings:
    project = question.project
    was_read = Exists(Annotation.objects.filter(item=OuterRef("pk")))
    left_out["discarded"] = Item.objects.filter(was_read, project=project, state=Item.State.DISCARDED).count()
    assisted = Annotation.objects.measured().filter(project=project, prelabel__has_key=question.key)
    with_prelabel = set(assisted.values_list("item", flat=True))
    left_out["assisted"] = len(with_prelabel.difference(readings.items.tolist()))
    if project.has_served_uncertain and not _is_read_through(project):
        turned_on = Event.objects.filter(project=project, action="serving.changed", data__serves_uncertain=True)
        since = turned_on.aggregate(first=Min("at"))["first"] or project.created_at
        hard = {pk for pk, key in _read_since(question, since).items() if not project.is_in_random_share(key)}
        readings = _without(readings, readings.among(hard), left_out, "served_by_uncertainty")
    # An item on which the tagger abstained has no pre-label, so all such items are unassisted, and only a share of the
    # others.
    if with_prelabel and (since := assisted.aggregate(first=Min("at"))["first"]):
        abstained = set(Abstention.objects.filter(version__question=question).values_list("item", flat=True))
        later = _read_since(question, since) if abstained else {}
        outside = {pk for pk, key in later.items() if not project.is_unassisted(key)}
        if not outside.isdisjoint(abstained):
            readings = _without(readings, readings.among(outside), left_out, "outside_unassisted_share")
    return readings.without_tie_breaks()


def _is_read_through(project: Project) -> bool:
    """Until then the order of serving decides which items have two readings, even once all have one."""
    states = state_counts(project)
    return states[Item.State.NEW] + states[Item.State.PARTIAL] <= _NEGLIGIBLE * states.total()


def _without(readings: Readings, is_dropped: np.ndarray, left_out: Counter[str], why: str) -> Readings:
    left_out[why] = int(is_dropped.sum())
    return readings.of_items(~is_dropped)


def read_before(project: Project, moment: datetime) -> set[int]:
    """An imported reading without a time counts as early."""
    early = Annotation.objects.filter(Q(at__lt=moment) | Q(at=None), project=project)
    return set(early.values_list("item", flat=True))


def _read_since(question: Question, moment: datetime) -> dict[int, str]:
    """The keys of the items that nobody had read until then, but for those of a random sample that was asked for."""
    project = question.project.about(question.key)
    early = read_before(project, moment)
    late = Annotation.objects.filter(project=project, at__gte=moment).values_list("item", "item__key")
    # Only as far as it has been read. Beyond that, its items that have readings got them in the ordinary way.
    sampled = people_sample(project).answers if project.sample_end else {}
    return {
        pk: key
        for pk, key in late.iterator()
        if pk not in early and not (pk in sampled and project.sample_position(key) < project.sample_end)
    }


def skew(is_unanimous: np.ndarray, is_answered: np.ndarray, *, is_made_here: bool) -> Skew | None:
    """None unless people agree clearly more, or less, on the items that a tagger answered than on the rest."""
    answered, rest = is_unanimous[is_answered], is_unanimous[~is_answered]
    if not len(answered) or not len(rest) or abs(answered.mean() - is_unanimous.mean()) < _NEGLIGIBLE:
        return None
    error = np.sqrt(is_unanimous.var() * (1 / len(answered) + 1 / len(rest)))
    if abs(answered.mean() - rest.mean()) < error * (_SUSPECT_HERE if is_made_here else _SUSPECT_IN_A_FILE):
        return None
    return Skew(float(answered.mean()), float(rest.mean()))
