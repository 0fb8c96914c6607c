"""Which case a report belongs to. None of it reads the lists."""

from collections.abc import Collection

from django.db.models import Q

from apps.review.cases import queries as cases
from apps.review.data.posts.writing import outdate_open_cases
from apps.review.models import Account, Case, Decision, Outcome, Report
from apps.review.reports import queries


def place(account: Account, posts: Collection[int | str]) -> tuple[Case, bool]:
    """The case for a report of these ids and links, and whether it joins a decision. Call with the account locked."""
    if case := cases.open_case(account):
        return case, case.stage == Case.Stage.APPEAL
    if measure := cases.in_force(account.project).filter(case__account=account).first():
        return measure.case, True
    # Or reporting the same posts again and again would put a cleared account on trial each time.
    cleared = Q(outcome=Outcome.NO_ACTION, status=Decision.Status.STANDING)
    if posts and (dismissal := Decision.objects.filter(cleared, case__account=account).last()):
        earlier = Report.objects.filter(account=account, received_at__lte=dismissal.at)
        if _cited_by(list(earlier)).issuperset(posts):
            return dismissal.case, True
    return Case.objects.create(project=account.project, account=account), False


def is_fresh(case: Case) -> bool:
    """Whether `place` has just opened it."""
    return not (case.proposal_id or case.opened_by_id or queries.of_case(case).exists())


def outdate_if_new(case: Case, posts: Collection[int | str]) -> None:
    """Call before these are pinned. A form that is open stays good unless its reader has more to read."""
    if case.stage not in (Case.Stage.FIRST, Case.Stage.SECOND):
        return
    proposed = [each["post"] for each in case.proposal.evidence.get("posts", [])] if case.proposal else []
    if not is_fresh(case) and set(posts) - {*queries.pinned(case), *queries.private_links(case), *proposed}:
        outdate_open_cases([case.account_id])


def take_over_waiting(case: Case) -> int:
    """A new review of the account answers the reports that were waiting on its decision. Return how many."""
    waiting = Report.objects.filter(account=case.account_id, is_waiting=True)
    if case.stage == Case.Stage.APPEAL or not waiting:
        return 0
    outdate_if_new(case, _cited_by(list(waiting)))
    return waiting.update(case=case, is_waiting=False)


def _cited_by(reports: list[Report]) -> set[int | str]:
    return {post for report in reports for post in (*report.posts, *report.private_posts)}
