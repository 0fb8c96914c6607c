"""Decisions and appeals. Only a signed-in moderator makes them, one account at a time except for dismissals.

A first review closes its case, unless it is “unsure” or takes two people: those stay pending until another moderator's
review. That one stands, unless it takes two people and nobody else has chosen it.
"""

from collections.abc import Collection
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused, check_remark
from apps.people.models import User
from apps.projects.models import Project
from apps.review.cases import queries, steps
from apps.review.cases.claiming import lock_case, require_moderator, why_unavailable
from apps.review.marks import queries as marks
from apps.review.measures import choices
from apps.review.measures.softening import Softening, softened
from apps.review.models import Appeal, Case, Decision, Discussion, Outcome, Post, Severity
from apps.review.models.cases import BREACHES, MEASURES
from apps.review.reports.queries import private_links

LONGEST_DAYS = 366  # of a watch or any measure


@transaction.atomic
def decide(
    *,
    actor: User,
    project: Project,
    case_id: int,
    revision: int,
    outcome: str = "",
    measure_id: int | None = None,
    severity: int | None = None,
    rule_id: int | None = None,
    post_ids: Collection[int] = (),
    private_posts: Collection[str] = (),
    lapses_on: date | None = None,
    note: str = "",
) -> Decision:
    """Takes one of our outcomes, or one of the community's measures."""
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if made := Decision.objects.filter(case=case, revision=revision, author=actor).first():
        is_same = made.measure_id == measure_id and (measure_id is not None or made.outcome == outcome)
        if not (is_same and _is_repeated(made, severity, rule_id, {*post_ids, *private_posts}, lapses_on, note)):
            raise steps.stale_error(actor, case)
        return made
    steps.check_turn(actor, case, revision, (Case.Stage.FIRST, Case.Stage.SECOND))
    choice = choices.chosen(project, outcome, measure_id)
    if choice.outcome == Outcome.UNSURE and queries.awaits_third(case):
        raise Refused("Two moderators differ, and wait for a firm view. If you are unsure, pass the case on.")
    decision = Decision(case=case, author=actor, note=steps.checked_note(note))
    decision.outcome, decision.measure, decision.needs_two = choice.outcome, choice.measure, choice.needs_two
    if choice.is_breach:
        _set_breach(decision, rule_id, post_ids, private_posts)
    if choice.lapses:
        decision.lapses_on = _checked_lapse(lapses_on)
    if choice.is_breach:
        if severity not in Severity.values:
            raise Refused("Choose how severe the conduct was.")
        decision.severity = decision.own_severity = severity

    earlier = list(Decision.objects.filter(case=case).select_related("measure").order_by("pk"))
    _join(decision, earlier)
    is_alone = decision.needs_two and not decision.agreed_by_id
    steps.save(decision, pending=is_alone or (choice.outcome == Outcome.UNSURE and not earlier))
    if len(earlier) == 1 and choices.substance(earlier[0]) != choices.substance(decision):
        Discussion.objects.create(case=case, first=earlier[0], second=decision)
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
            steps.save(decision)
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
            raise steps.stale_error(actor, case)
        return waiting
    if revision not in (None, case.revision):
        raise steps.stale_error(actor, case)
    if not (decision := queries.in_force(project).filter(case=case).first()):
        raise Refused("No decision of this case is in force, so there is nothing to appeal against.")
    if case.stage == Case.Stage.SECOND:
        raise Refused("This case awaits another review, which may change the decision. Record the appeal after that.")
    if other := queries.open_case(case.account):
        raise Refused(f"Case {other.pk} about this account is open, and will replace this decision. Finish it first.")
    appeal = Appeal.objects.create(decision=decision, recorded_by=actor, grounds=grounds)
    steps.advance(case, Case.Stage.APPEAL)
    audit.record(actor, project, "case.appealed", case=case.pk, appeal=appeal.pk)
    return appeal


@transaction.atomic
def hear_appeal(
    *,
    actor: User,
    project: Project,
    case_id: int,
    revision: int,
    result: str,
    note: str = "",
    softening: Softening | None = None,
) -> Appeal:
    """Where no uninvolved moderator exists, it takes two to let the decision stay, and one to soften or reverse it."""
    require_moderator(actor, project)
    case, softening = lock_case(project, case_id), softening or Softening()
    appeal = Appeal.objects.filter(decision__case=case).order_by("pk").last()
    if not appeal:
        raise Refused("Nobody has appealed in this case.")
    if _is_heard_again(appeal, actor, result, note.strip(), softening):
        return appeal
    steps.check_turn(actor, case, revision, (Case.Stage.APPEAL,))
    if result not in Appeal.Result.values:
        raise Refused("Choose whether the decision stays, is softened or is reversed.")
    note, had_part = steps.checked_note(note), queries.had_part(actor, case)
    if result == Appeal.Result.KEPT and had_part and not appeal.upheld_by_id:
        appeal.upheld_by, appeal.upheld_note = actor, note
        steps.advance(case, Case.Stage.APPEAL)
    else:
        appeal.result, appeal.heard_by, appeal.heard_at = result, actor, timezone.now()
        appeal.note, appeal.by_involved = note, had_part
        _carry_out(appeal, case, actor, softening)
    appeal.save()
    audit.record(actor, project, "case.decided", case=case.pk, appeal=appeal.pk)
    return appeal


def _carry_out(appeal: Appeal, case: Case, actor: User, softening: Softening) -> None:
    if appeal.result == Appeal.Result.REVERSED:
        Decision.objects.filter(pk=appeal.decision_id).update(status=Decision.Status.REVERSED, ended_at=appeal.heard_at)
        # Like a dismissal, this keeps the same posts from being proposed again.
        steps.save(Decision(case=case, author=actor, outcome=Outcome.NO_ACTION))
    elif appeal.result == Appeal.Result.SOFTENED:
        appeal.softened_to = softened(actor, appeal.decision, softening)
        steps.save(appeal.softened_to)
    else:
        steps.advance(case, Case.Stage.CLOSED)


def _is_heard_again(appeal: Appeal, actor: User, result: str, note: str, softening: Softening) -> bool:
    if (appeal.upheld_by, Appeal.Result.KEPT, appeal.upheld_note) == (actor, result, note):
        return True
    is_same = (appeal.heard_by, appeal.result, appeal.note) == (actor, result, note)
    return is_same and (not appeal.softened_to or softening.gives(appeal.decision, appeal.softened_to))


def _join(decision: Decision, earlier: list[Decision]) -> None:
    """Set what a review takes from the others': their agreement, the shorter term and the milder severity."""
    views = {each.author_id: each for each in earlier if each.author != decision.author}.values()  # each one's last
    for view in views:
        # One whose term ran out while it waited counts for nothing.
        is_live = view.lapses_on and view.lapses_on > timezone.localdate()
        if decision.needs_two and is_live and choices.substance(view) == choices.substance(decision):
            decision.agreed_by = view.author
            decision.lapses_on = min(filter(None, (decision.lapses_on, view.lapses_on)))
    if decision.severity:
        decision.severity = min(filter(None, (decision.severity, *(view.own_severity for view in views))))


def _is_repeated(
    made: Decision,
    severity: int | None,
    rule_id: int | None,
    cited: set[int | str],
    lapses_on: date | None,
    note: str,
) -> bool:
    """Whether these details would have been stored just as `made` is."""
    if made.note != note.strip():
        return False
    breach = made.own_severity, made.rule_id, {*made.posts, *made.private_posts}
    if made.outcome in BREACHES and breach != (severity, rule_id, cited):
        return False
    if made.agreed_by_id and lapses_on:  # it was stored with the shorter of the two terms
        first = Decision.objects.filter(case=made.case_id, author=made.agreed_by_id, pk__lt=made.pk).latest("pk")
        lapses_on = min(filter(None, (lapses_on, first.lapses_on)))
    return made.outcome not in MEASURES or made.lapses_on == lapses_on


def _set_breach(decision: Decision, rule_id: int | None, post_ids: Collection[int], links: Collection[str]) -> None:
    case = decision.case
    decision.rule = queries.rules(case.project).filter(pk=rule_id).first() if rule_id else None
    if not decision.rule:
        raise Refused("Choose the rule that was broken. If the rules have just been changed, reload the page.")
    own = Post.objects.filter(account=case.account_id, pk__in=post_ids)
    decision.posts = sorted(own.values_list("pk", flat=True))
    decision.private_posts = [link for link in private_links(case) if link in links]
    if not (post_ids or links):
        raise Refused("Tick the posts that broke the rule.")
    if {*decision.posts, *decision.private_posts} != {*post_ids, *links}:
        raise Refused("Only this account's own posts can be cited. Reload the page and tick them again.")
    if marks.marked_by(decision.author, post_ids):
        raise Refused(
            "You have marked a ticked post as counter-speech, a quotation or in-group talk. "
            "Take the mark back, or untick the post."
        )


def _checked_lapse(lapses_on: date | None) -> date:
    today = timezone.localdate()
    if not lapses_on or not today < lapses_on <= today + timedelta(days=LONGEST_DAYS):
        raise Refused("Choose when the decision lapses: after today, and within a year.")
    return lapses_on
