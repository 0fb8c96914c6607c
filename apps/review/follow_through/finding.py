"""Which accounts to look at, so that a tab's count loads the work that is left and not the project's history."""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.core.db.expressions import among
from apps.people.models import User
from apps.projects.models import Project
from apps.review.cases import queries
from apps.review.follow_through import effects
from apps.review.models import Account, Appeal, Applied, Case, Decision, Interim, Measure, Source, Told
from apps.review.models.cases import BREACHES

_WARN = Measure.Action.WARN


def unsettled(project: Project) -> set[int]:
    """Every account that has a step, and a few that have none. `steps.py` has the exact rules."""
    today, decisions = timezone.localdate(), Decision.objects.filter(case__project=project)
    if not decisions.exists():
        return set()
    same = {"case__account": OuterRef("case__account"), "action": OuterRef("action"), "label": OuterRef("label")}
    # The subqueries name no project, or SQLite would go through all its rows for each account.
    standing, live = effects.standing(), Applied.objects.filter(lifted_at=None)
    is_applied = Exists(live.filter(~Q(action=_WARN) | Q(case=OuterRef("case")), **same))
    unapplied = standing.filter(~is_applied, case__project=project)
    unwanted = live.filter(~Exists(standing.filter(**same)), case__project=project).exclude(action=_WARN)
    interims = Interim.objects.filter(case__project=project, ended_at=None, lapses_on__gt=today)

    was_applied = Exists(Applied.objects.filter(case=OuterRef("case")).exclude(source=Source.UNKNOWN))
    untold = decisions.filter(
        ~Exists(Told.objects.filter(decision=OuterRef("pk"), about__in=[Told.About.DECISION, Told.About.APPEAL])),
        Q(status=Decision.Status.STANDING, lapses_on__gt=today) | (Q(lapses_on__lte=today) & Q(was_applied)),
        outcome__in=BREACHES,
    )
    heard = Appeal.objects.filter(~Exists(Told.objects.filter(appeal=OuterRef("pk"))), decision__case__project=project)
    later = Told.objects.filter(decision__case__account=OuterRef("decision__case__account"), pk__gt=OuterRef("pk"))
    outdated = Told.objects.filter(
        ~Exists(later),
        Q(decision__status=Decision.Status.SUPERSEDED) | Q(about=Told.About.INTERIM),
        decision__case__project=project,
    ).exclude(about=Told.About.ENDING)

    accounts: list[QuerySet[Any]] = [
        *(rows.values_list("case__account") for rows in (unapplied, unwanted, interims, untold)),
        *(rows.values_list("decision__case__account") for rows in (heard.exclude(result=""), outdated)),
    ]
    return {account for (account,) in accounts[0].union(*accounts[1:])}


def blind_to(user: User, project: Project) -> set[int]:
    """The accounts of which this person is shown no step and no tick, because a second review waits.

    Hiding only an interim measure would not do: it also keeps an earlier measure off the list to lift.
    """
    if not Case.objects.filter(project=project, stage=Case.Stage.SECOND).exists():
        return set()
    waiting = queries.queue(user, project, Case.Stage.SECOND).values_list("pk", "account", "is_barred")  # type: ignore[misc]
    interims = Interim.objects.filter(case__project=project, case__stage=Case.Stage.SECOND)
    set_by = dict(interims.values_list("case", "decision__author"))
    return {
        account
        for case, account, is_barred in waiting
        if not (set_by[case] == user.pk if case in set_by else is_barred)
    }


def accounts_among(project: Project, accounts: Collection[int]) -> QuerySet:
    return Account.objects.filter(among("pk", list(accounts)), project=project).values("pk")
