"""What every step in a case has in common.

Each raises `Case.revision`. A form sends the revision that it showed, so a stale page is refused, while the same form
sent twice gets its first result again.
"""

from django.utils import timezone

from apps.core.errors import Refused, check_remark
from apps.people.models import User
from apps.review.cases.claiming import why_unavailable
from apps.review.cases.status import describe_status
from apps.review.models import Case, Decision, Interim


def stale_error(actor: User, case: Case) -> Refused:
    if case.posts_changed_in == case.revision:
        return Refused(
            "A report or an import has changed the posts since you opened the page. Reload it and read them."
        )
    return Refused(f"This case has moved on since you opened the page. {describe_status(actor, case)}")


def check_turn(actor: User, case: Case, revision: int, stages: tuple[Case.Stage, ...]) -> None:
    if case.revision != revision:
        raise stale_error(actor, case)
    if reason := why_unavailable(actor, case):
        raise Refused(reason)
    if case.stage not in stages:
        raise stale_error(actor, case)


def checked_note(note: str) -> str:
    if note.strip():
        check_remark(note, if_empty="")
    return note.strip()


def save(decision: Decision, *, pending: bool = False) -> None:
    """Unless it is pending, it closes the case and replaces the account's standing decision, from whichever case.

    An appeal replaces only the decision appealed against: an account that was two before a merge can have another.
    """
    case = decision.case
    reach = {"case": case} if case.stage == Case.Stage.APPEAL else {"case__account": case.account_id}
    replaced = [Decision.Status.PENDING] if pending else [Decision.Status.PENDING, Decision.Status.STANDING]
    Decision.objects.filter(**reach, status__in=replaced).update(
        status=Decision.Status.SUPERSEDED, ended_at=decision.at
    )
    decision.stage, decision.revision = decision.stage or case.stage, case.revision
    decision.status = Decision.Status.PENDING if pending else Decision.Status.STANDING
    decision.save()
    advance(case, Case.Stage.SECOND if pending else Case.Stage.CLOSED)


def advance(case: Case, stage: Case.Stage) -> None:
    if case.stage == Case.Stage.SECOND and stage == Case.Stage.CLOSED:
        Interim.objects.filter(case=case, ended_at=None).update(ended_at=timezone.now())
    case.stage, case.revision, case.claimed_by, case.claimed_until = stage, case.revision + 1, None, None
    case.save()
