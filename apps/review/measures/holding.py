"""Every measure that is or was in force, interim ones too."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from django.db.models import QuerySet

from apps.projects.models import Project
from apps.review.models import Account, Appeal, Case, Decision, Interim, Measure
from apps.review.models.cases import MEASURES, TOOK_EFFECT


class Ending(StrEnum):
    LAPSED = "lapsed"
    REVERSED = "reversed"
    SOFTENED = "softened"  # on appeal; the softer decision has a spell of its own
    REPLACED = "replaced"
    CLOSED = "closed"  # an interim measure's case
    WITHDRAWN = "withdrawn"  # an interim measure, by whoever set it


@dataclass(frozen=True)
class Spell:
    decision: Decision  # for an interim measure, the view that waited: its outcome is not this spell's
    interim: Interim | None
    measure: Measure | None  # none for a watch, or where the community has named no measures
    outcome: str
    name: str
    started_at: datetime
    lapses_on: date
    ended_on: date | None  # the first day on which it no longer held
    why_ended: Ending | None

    @property
    def case(self) -> Case:
        return self.decision.case

    @property
    def account(self) -> Account:
        return self.case.account

    @property
    def is_in_force(self) -> bool:
        return self.why_ended is None


def spells(project: Project, *, accounts: Collection[int] | QuerySet | None = None) -> list[Spell]:
    """Oldest first. While a review waits, an interim measure must be shown to nobody but its author."""
    cases = Case.objects.filter(project=project)
    if accounts is not None:
        cases = cases.filter(account__in=accounts)
    decisions = Decision.objects.filter(TOOK_EFFECT, case__in=cases, outcome__in=MEASURES)
    appeals = Appeal.objects.filter(decision__case__in=cases, result=Appeal.Result.SOFTENED)
    softened = set(appeals.values_list("decision", flat=True))
    interims = Interim.objects.filter(case__in=cases).select_related("measure", "decision__case__account")
    found = [
        _of_decision(decision, is_softened=decision.pk in softened)
        for decision in decisions.select_related("case__account", "measure", "rule")
    ]
    return sorted([*found, *map(_of_interim, interims)], key=lambda spell: (spell.started_at, spell.decision.pk))


def _of_decision(decision: Decision, *, is_softened: bool) -> Spell:
    assert decision.lapses_on  # by a constraint
    if decision.status == Decision.Status.REVERSED:
        cut_short = Ending.REVERSED
    else:
        cut_short = Ending.SOFTENED if is_softened else Ending.REPLACED
    term = (decision.at, decision.lapses_on, *_end(decision, cut_short))
    return Spell(decision, None, decision.measure, decision.outcome, decision.name, *term)


def _of_interim(interim: Interim) -> Spell:
    measure, cut_short = interim.measure, Ending.WITHDRAWN if interim.is_withdrawn else Ending.CLOSED
    term = (interim.at, interim.lapses_on, *_end(interim, cut_short))
    return Spell(interim.decision, interim, measure, measure.outcome, measure.name, *term)


def _end(held: Decision | Interim, cut_short: Ending) -> tuple[date | None, Ending | None]:
    if held.has_lapsed:
        return held.lapses_on, Ending.LAPSED
    return (held.ended_at.date(), cut_short) if held.ended_at else (None, None)
