"""Claiming a case for one moderator, and passing it on."""

from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused, check_remark
from apps.people.models import User
from apps.projects import exposure_limits
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases import queries
from apps.review.cases.status import GONE, describe_status
from apps.review.models import Account, Case, Opening
from apps.review.models.cases import Pass
from apps.review.reports.joining import take_over_waiting

CLAIM_MINUTES = 30


def require_moderator(actor: User, project: Project) -> None:
    require_review(actor, project, Role.MODERATOR)
    if actor.kind != User.Kind.PERSON or not actor.is_active:
        raise PermissionDenied("Only a person who is signed in can work on a case.")


def lock_case(project: Project, case_id: int) -> Case:
    """Locks the account's row, because a step may also end the decision of another of the account's cases."""
    cases = Case.objects.filter(project=project, pk=case_id)
    Account.objects.select_for_update(no_key=True).filter(pk__in=cases.values("account")).values_list("pk").first()
    if not (case := cases.first()):
        raise Refused(GONE)
    return case


def why_unavailable(user: User, case: Case) -> str:
    """Why this person cannot work on the case, or "" if they can."""
    if case.stage == Case.Stage.CLOSED:
        return "This case is closed."
    if queries.was_involved(user, case):
        if case.stage == Case.Stage.APPEAL:
            return "You had a part in this decision, so another moderator must hear the appeal."
        return "You have given your view. The second review must come from another moderator."
    if (holder := queries.claimant(case)) and holder != user:
        return f"{holder.username} is working on this case."
    return ""


@transaction.atomic
def claim(*, actor: User, project: Project, case_id: int) -> Case:
    require_moderator(actor, project)
    _check_limit(actor, project)
    case = lock_case(project, case_id)
    if reason := why_unavailable(actor, case):
        raise Refused(reason)
    return _assign(actor, project, case)


@transaction.atomic
def claim_next(*, actor: User, project: Project, stage: str = "") -> Case | None:
    """Their own claimed case comes first, then appeals and second reviews, since somebody is waiting for those."""
    require_moderator(actor, project)
    _check_limit(actor, project)
    stages = [stage] if stage else [Case.Stage.APPEAL, Case.Stage.SECOND, Case.Stage.FIRST]
    waiting = [queries.waiting(actor, project, each) for each in stages]
    for cases in (*(each.filter(claimed_by=actor) for each in waiting), *waiting):
        for case_id in cases.values_list("pk", flat=True)[:20]:
            case = lock_case(project, case_id)
            if not why_unavailable(actor, case):  # someone may have been quicker
                return _assign(actor, project, case)
    return None


@transaction.atomic
def pass_on(*, actor: User, project: Project, case_id: int) -> None:
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if case.stage == Case.Stage.CLOSED:
        raise Refused(f"This case is closed, so there is nothing to pass on. {describe_status(actor, case)}")
    Case.objects.filter(pk=case.pk, claimed_by=actor).update(claimed_by=None, claimed_until=None)
    if Pass.objects.get_or_create(case=case, moderator=actor)[1]:
        audit.record(actor, project, "case.passed", case=case.pk)


@transaction.atomic
def open_by_hand(*, actor: User, project: Project, account: Account, reason: str = "") -> Case:
    """Or return the open case. It ignores the lists: treating their accounts differently would reveal who is on one."""
    require_moderator(actor, project)
    if not Account.objects.select_for_update(no_key=True).filter(project=project, pk=account.pk).first():
        raise Refused("This account is not in the project. It may have been erased.")
    if case := queries.open_case(account):
        if take_over_waiting(case):
            audit.record(actor, project, "reports.moved", case=case.pk)
        return case
    case = Case.objects.create(project=project, account=account, opened_by=actor)
    if reason := reason.strip():
        check_remark(reason, if_empty="")
        Opening.objects.create(case=case, reason=reason)
    if take_over_waiting(case):
        case.refresh_from_db()
    audit.record(actor, project, "case.opened", case=case.pk)
    return case if exposure_limits.limit_reached(actor, project) else _assign(actor, project, case)


def _check_limit(actor: User, project: Project) -> None:
    if exposure_limits.limit_reached(actor, project):
        raise Refused("You have reached your own limit for today. The cases can wait.")


def _assign(actor: User, project: Project, case: Case) -> Case:
    is_renewal = queries.claimant(case) == actor
    Case.objects.filter(project=project, claimed_by=actor).update(claimed_by=None, claimed_until=None)
    case.claimed_by, case.claimed_until = actor, timezone.now() + timedelta(minutes=CLAIM_MINUTES)
    case.save(update_fields=["claimed_by", "claimed_until"])
    Pass.objects.filter(case=case, moderator=actor).delete()
    if not is_renewal:
        audit.record(actor, project, "case.claimed", case=case.pk)
    return case
