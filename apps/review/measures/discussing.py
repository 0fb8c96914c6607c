"""Two reviewers who differ can write to each other, settle on one view, or call a third moderator.

Meanwhile the second view stands if one person may decide it, and otherwise waits. A discussion changes neither blind
review, so the figures of agreement are untouched by it.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused, check_remark
from apps.people.models import User
from apps.projects.models import Project
from apps.review.cases import queries, steps
from apps.review.cases.claiming import lock_case, require_moderator
from apps.review.cases.status import describe_status
from apps.review.models import Appeal, Case, Decision, Discussion, Outcome, Remark

DAYS = 14  # after which the person can rely on a closed case
LONGEST_REMARK = 2000


def visible_to(user: User, case: Case) -> Discussion | None:
    found = Discussion.objects.filter(case=case).select_related("first__author", "second__author")
    return (found.filter(_is_party(user)) if case.stage == Case.Stage.SECOND else found).first()


def open_to(user: User, project: Project) -> QuerySet[Discussion]:
    """It ends with a later decision or case, and with an appeal, which must never lead to something harsher."""
    is_recent = Q(second__status=Decision.Status.STANDING, second__at__gt=timezone.now() - timedelta(days=DAYS))
    return Discussion.objects.filter(
        _is_party(user),
        is_recent | Q(case__stage=Case.Stage.SECOND),
        ~Exists(Decision.objects.filter(case=OuterRef("case"), pk__gt=OuterRef("second"))),
        ~Exists(Appeal.objects.filter(decision__case=OuterRef("case"))),
        ~Exists(queries.open_cases(project).filter(account=OuterRef("case__account")).exclude(pk=OuterRef("case"))),
        case__project=project,
        settled_by=None,
    )


def worth_listing(user: User, project: Project) -> QuerySet[Discussion]:
    """Whoever was unsure and got an answer has no quarrel with it, unless one of the two has written."""
    is_answered = Q(first__outcome=Outcome.UNSURE, case__stage=Case.Stage.CLOSED)
    remarks = Remark.objects.filter(discussion=OuterRef("pk")).values("discussion").annotate(n=Count("pk")).values("n")
    found = open_to(user, project).annotate(remarks=Subquery(remarks)).filter(~is_answered | Q(remarks__gt=0))
    return found.select_related("case__account").order_by("pk")


def views(discussion: Discussion, user: User) -> tuple[Decision, Decision]:
    """Their own, and the other's."""
    first, second = discussion.first, discussion.second
    return (first, second) if first.author == user else (second, first)


def why_not_agree(view: Decision) -> str:
    if view.status == Decision.Status.STANDING:
        return ""
    if view.outcome == Outcome.UNSURE:
        return "“Unsure” is not a view to settle on."
    if view.lapses_on and view.lapses_on <= timezone.localdate():
        return "The time that this view gave has run out. Open a new case to decide afresh."
    return ""


@transaction.atomic
def write(*, actor: User, project: Project, case_id: int, text: str) -> Remark:
    require_moderator(actor, project)
    case, text = lock_case(project, case_id), text.strip()
    check_remark(text, if_empty="Write something first.")
    if len(text) > LONGEST_REMARK:
        raise Refused(f"Write at most {LONGEST_REMARK:,} characters at a time. This has {len(text):,}.")
    last = Remark.objects.filter(discussion__case=case).order_by("pk").last()
    if last and (last.author, last.text) == (actor, text):
        return last
    remark = Remark.objects.create(discussion=_open(actor, case), author=actor, text=text)
    audit.record(actor, project, "case.discussed", case=case.pk)
    return remark


@transaction.atomic
def settle(*, actor: User, project: Project, case_id: int, revision: int) -> None:
    """Take up the other reviewer's view, which then has the word of both."""
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if Discussion.objects.filter(case=case, settled_by=actor).exists():
        return
    discussion = _open(actor, case, revision)
    own, other = views(discussion, actor)
    if reason := why_not_agree(other):
        raise Refused(reason)
    if other.status == Decision.Status.STANDING:
        discussion.settlement = other
        steps.advance(case, Case.Stage.CLOSED)
    else:
        discussion.settlement = _taken_up(case, own, other)
        steps.save(discussion.settlement)
    discussion.settled_by = actor
    discussion.save()
    audit.record(actor, project, "case.settled", case=case.pk)


@transaction.atomic
def call_third(*, actor: User, project: Project, case_id: int, revision: int) -> None:
    """The case waits again, hidden from all but these two. What stands holds until the third decides."""
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if Discussion.objects.filter(case=case, third_called_by=actor).exists():
        return
    discussion = _open(actor, case, revision)
    if discussion.third_called_by:
        raise Refused(f"{discussion.third_called_by} has already called a third moderator.")
    if not queries.has_third(case):
        raise Refused("This project has no third moderator. Settle on one view, or ask a manager to invite one.")
    discussion.third_called_by = actor
    discussion.save()
    steps.advance(case, Case.Stage.SECOND)
    audit.record(actor, project, "case.referred", case=case.pk)


def expire(project: Project, before: datetime) -> int:
    """Remarks may quote the account's posts, so they are kept no longer than those."""
    due = Remark.objects.filter(discussion__case__project=project, at__lt=before).exclude(
        Q(discussion__case__account__in=queries.open_cases(project).values("account"))
        | Q(discussion__case__account__in=queries.in_force(project).values("case__account"))
    )
    return due.delete()[0]


def _is_party(user: User) -> Q:
    return Q(first__author=user) | Q(second__author=user)


def _open(actor: User, case: Case, revision: int | None = None) -> Discussion:
    if not (discussion := open_to(actor, case.project).filter(case=case).first()):
        raise Refused(f"No discussion of this case is open to you. {describe_status(actor, case)}")
    if revision not in (None, case.revision):
        raise steps.stale_error(actor, case)
    return discussion


def _taken_up(case: Case, own: Decision, other: Decision) -> Decision:
    decision = Decision(case=case, author=own.author, stage=Case.Stage.SECOND, outcome=other.outcome)
    decision.measure, decision.rule, decision.posts = other.measure, other.rule, other.posts
    decision.private_posts = other.private_posts
    decision.needs_two, decision.agreed_by, decision.lapses_on = other.needs_two, other.author, other.lapses_on
    severities = filter(None, (own.own_severity, other.own_severity))
    decision.severity = decision.own_severity = min(severities, default=None)
    return decision
