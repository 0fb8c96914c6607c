"""Decisions and appeals. Only a signed-in moderator makes them, one account at a time except for dismissals.

A first review closes its case, unless it is a block or “unsure”: those stay pending until another moderator's review.
Every step raises `Case.revision`. A form sends the revision that it showed, so a stale page is refused, while the same
form sent twice gets its first result again.
"""

from collections.abc import Collection
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused, check_remark
from apps.people.models import User
from apps.projects.models import Project
from apps.review.cases import queries
from apps.review.cases.claiming import lock_case, require_moderator, why_unavailable
from apps.review.cases.status import describe_status
from apps.review.models import Appeal, Case, Decision, Outcome, Post
from apps.review.models.cases import BREACHES, MEASURES

LONGEST_DAYS = 366  # of a measure: a watch, a talk, a mute or a block


@transaction.atomic
def decide(
    *,
    actor: User,
    project: Project,
    case_id: int,
    revision: int,
    outcome: str,
    rule_id: int | None = None,
    post_ids: Collection[int] = (),
    lapses_on: date | None = None,
    note: str = "",
) -> Decision:
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if made := Decision.objects.filter(case=case, revision=revision, author=actor).first():
        if not _is_repeated(made, outcome, rule_id, post_ids, lapses_on, note):
            raise _stale_error(actor, case)
        return made
    _check_turn(actor, case, revision, (Case.Stage.FIRST, Case.Stage.SECOND))
    if outcome not in Outcome.values:
        raise Refused("Choose an outcome.")
    decision = Decision(case=case, author=actor, outcome=outcome, note=_checked_note(note))
    if outcome in BREACHES:
        _set_breach(decision, rule_id, post_ids)
    if outcome in MEASURES:
        decision.lapses_on = _checked_lapse(lapses_on)

    earlier = Decision.objects.filter(case=case, status=Decision.Status.PENDING).first()
    if earlier and earlier.outcome == outcome == Outcome.BLOCK:
        decision.agreed_by = earlier.author
        # Both moderators agree only on the shorter term.
        decision.lapses_on = min(filter(None, (decision.lapses_on, earlier.lapses_on)))
        if decision.has_lapsed:  # the first block lapsed while it waited, so this one counts as a first
            decision.agreed_by, decision.lapses_on = None, lapses_on
    lone_block = outcome == Outcome.BLOCK and not decision.agreed_by
    _save(decision, pending=lone_block or (outcome == Outcome.UNSURE and not earlier))
    audit.record(actor, project, "case.decided", case=case.pk, decision=decision.pk)
    return decision


@transaction.atomic
def dismiss(*, actor: User, project: Project, case_ids: Collection[int]) -> list[int]:
    """Close first reviews with no action, and return their ids.

    Skips any that another person holds, or that would lift a measure.
    """
    require_moderator(actor, project)
    dismissed = []
    chosen = queries.open_cases(project).filter(pk__in=case_ids).order_by("account")
    for case_id in chosen.values_list("pk", flat=True):
        case = lock_case(project, case_id)
        has_measure = queries.in_force(project).filter(case__account=case.account_id).exists()
        if case.stage == Case.Stage.FIRST and not has_measure and not why_unavailable(actor, case):
            decision = Decision(case=case, author=actor, outcome=Outcome.NO_ACTION)
            _save(decision)
            # Not "case.decided": no post was read, so it does not count towards the daily limit.
            audit.record(actor, project, "case.dismissed", case=case.pk, decision=decision.pk)
            dismissed.append(case.pk)
    return dismissed


@transaction.atomic
def record_appeal(*, actor: User, project: Project, case_id: int, grounds: str, revision: int | None = None) -> Appeal:
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    check_remark(grounds, if_empty="Write down what the person says, so that the moderator who hears it can weigh it.")
    if waiting := Appeal.objects.filter(decision__case=case, result="").first():
        if waiting.grounds != grounds:
            raise _stale_error(actor, case)
        return waiting
    if revision not in (None, case.revision):
        raise _stale_error(actor, case)
    if not (decision := queries.in_force(project).filter(case=case).first()):
        raise Refused("No decision of this case is in force, so there is nothing to appeal against.")
    if other := queries.open_case(case.account):
        raise Refused(f"Case {other.pk} about this account is open, and will replace this decision. Finish it first.")
    appeal = Appeal.objects.create(decision=decision, recorded_by=actor, grounds=grounds)
    _advance(case, Case.Stage.APPEAL)
    audit.record(actor, project, "case.appealed", case=case.pk, appeal=appeal.pk)
    return appeal


@transaction.atomic
def hear_appeal(*, actor: User, project: Project, case_id: int, revision: int, result: str, note: str = "") -> Appeal:
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    appeal = Appeal.objects.filter(decision__case=case).order_by("pk").last()
    if not appeal:
        raise Refused("Nobody has appealed in this case.")
    if (appeal.heard_by, appeal.result, appeal.note) == (actor, result, note.strip()):
        return appeal
    _check_turn(actor, case, revision, (Case.Stage.APPEAL,))
    if result not in Appeal.Result.values:
        raise Refused("Choose whether the decision stays or is reversed.")
    appeal.result, appeal.heard_by, appeal.heard_at, appeal.note = result, actor, timezone.now(), _checked_note(note)
    appeal.save()
    if result == Appeal.Result.REVERSED:
        Decision.objects.filter(pk=appeal.decision_id).update(status=Decision.Status.REVERSED, ended_at=appeal.heard_at)
        # Like a dismissal, this keeps the same posts from being proposed again.
        _save(Decision(case=case, author=actor, outcome=Outcome.NO_ACTION))
    else:
        _advance(case, Case.Stage.CLOSED)
    audit.record(actor, project, "case.decided", case=case.pk, appeal=appeal.pk)
    return appeal


def _stale_error(actor: User, case: Case) -> Refused:
    if case.posts_changed_in == case.revision:
        return Refused("An import has changed this account's posts since you opened the page. Reload it and read them.")
    return Refused(f"This case has moved on since you opened the page. {describe_status(actor, case)}")


def _is_repeated(
    made: Decision, outcome: str, rule_id: int | None, post_ids: Collection[int], lapses_on: date | None, note: str
) -> bool:
    """Whether these choices would have been stored just as `made` is."""
    if (made.outcome, made.note) != (outcome, note.strip()):
        return False
    if outcome in BREACHES and (made.rule_id, set(made.posts)) != (rule_id, set(post_ids)):
        return False
    if made.agreed_by_id and lapses_on:  # a confirmed block was stored with the shorter of the two terms
        first = Decision.objects.filter(case=made.case_id, pk__lt=made.pk).latest("pk")
        lapses_on = min(filter(None, (lapses_on, first.lapses_on)))
    return outcome not in MEASURES or made.lapses_on == lapses_on


def _check_turn(actor: User, case: Case, revision: int, stages: tuple[Case.Stage, ...]) -> None:
    if case.revision != revision:
        raise _stale_error(actor, case)
    if reason := why_unavailable(actor, case):
        raise Refused(reason)
    if case.stage not in stages:
        raise _stale_error(actor, case)


def _checked_note(note: str) -> str:
    if note.strip():
        check_remark(note, if_empty="")
    return note.strip()


def _set_breach(decision: Decision, rule_id: int | None, post_ids: Collection[int]) -> None:
    case = decision.case
    decision.rule = queries.rules(case.project).filter(pk=rule_id).first() if rule_id else None
    if not decision.rule:
        raise Refused("Choose the rule that was broken. If the rules have just been changed, reload the page.")
    own = Post.objects.filter(account=case.account_id, pk__in=post_ids)
    decision.posts = sorted(own.values_list("pk", flat=True))
    if not post_ids:
        raise Refused("Tick the posts that broke the rule.")
    if set(decision.posts) != set(post_ids):
        raise Refused("Only this account's own posts can be cited. Reload the page and tick them again.")


def _checked_lapse(lapses_on: date | None) -> date:
    today = timezone.localdate()
    if not lapses_on or not today < lapses_on <= today + timedelta(days=LONGEST_DAYS):
        raise Refused("Choose when the decision lapses: after today, and within a year.")
    return lapses_on


def _save(decision: Decision, *, pending: bool = False) -> None:
    """Unless it is pending, it closes the case and replaces the account's standing decision, from whichever case."""
    case = decision.case
    replaced = [Decision.Status.PENDING] if pending else [Decision.Status.PENDING, Decision.Status.STANDING]
    Decision.objects.filter(case__account=case.account_id, status__in=replaced).update(
        status=Decision.Status.SUPERSEDED, ended_at=decision.at
    )
    decision.stage, decision.revision = case.stage, case.revision
    decision.status = Decision.Status.PENDING if pending else Decision.Status.STANDING
    decision.save()
    _advance(case, Case.Stage.SECOND if pending else Case.Stage.CLOSED)


def _advance(case: Case, stage: Case.Stage) -> None:
    case.stage, case.revision, case.claimed_by, case.claimed_until = stage, case.revision + 1, None, None
    case.save()
