"""What has been ticked, for a person to check or take back."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from apps.people.models import User
from apps.projects.models import Project
from apps.review.follow_through import finding
from apps.review.models import Applied, Case, Source, Told

_TOLD_OF: dict[str, str] = {
    Told.About.DECISION: "Told of the decision",
    Told.About.INTERIM: "Told of the interim measure",
    Told.About.APPEAL: "Told the appeal’s result",
    Told.About.ENDING: "Told that it ended",
}


@dataclass(frozen=True)
class Tick:
    key: str  # by which it is unticked; empty if it cannot be
    words: str
    case: Case | None
    by: User | None  # none if it was seen on the server
    at: datetime


def latest(user: User, project: Project, most: int, account_id: int | None = None) -> list[Tick]:
    """Newest first."""
    hidden = finding.blind_to(user, project)
    applied = _applied(project, hidden, account_id).select_related("by", "lifted_by")
    told = Told.objects.filter(_shown(project, hidden, account_id, "decision__case"), decision__case__project=project)
    found = [
        Tick("" if each.lifted_at else f"apply-applied-{each.pk}", f"Applied: {each.name}", each.case, each.by, each.at)
        for each in applied.exclude(source=Source.UNKNOWN).exclude(case=None).order_by("-at")[:most]
    ]
    found += [
        Tick(f"lift-applied-{each.pk}", f"Lifted: {each.name}", each.case, each.lifted_by, each.lifted_at)
        for each in applied.exclude(lifted_at=None).order_by("-lifted_at")[:most]
        if each.lifted_at
    ]
    found += [
        Tick(f"tell-told-{each.pk}", _TOLD_OF[each.about], each.decision.case, each.by, each.at)
        for each in told.exclude(by=None).select_related("decision__case__account", "by").order_by("-at")[:most]
    ]
    return sorted(found, key=lambda tick: tick.at, reverse=True)[:most]


def unknown(user: User, project: Project, account_id: int | None = None) -> QuerySet[Applied]:
    """The mutes and blocks that were in force when the list began, and have not been lifted."""
    applied = _applied(project, finding.blind_to(user, project), account_id)
    return applied.filter(source=Source.UNKNOWN, lifted_at=None, case__isnull=False).order_by("-case")


def _applied(project: Project, hidden: set[int], account_id: int | None) -> QuerySet[Applied]:
    shown = _shown(project, hidden, account_id, "case")
    return Applied.objects.filter(shown, project=project).select_related("case__account")


def _shown(project: Project, hidden: set[int], account_id: int | None, path: str) -> Q:
    shown = ~Q(**{f"{path}__account__in": finding.accounts_among(project, hidden)})
    return shown & Q(**{f"{path}__account": account_id}) if account_id else shown
