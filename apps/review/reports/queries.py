from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Min, OuterRef, Q, QuerySet, Subquery

from apps.projects.models import Project
from apps.review.models import Case, Opening, Report

REASON_NOT_KEPT = "A case about this account was open already, so your reason was not stored."
# For ordering cases: the longest wait comes first. How many reports a case has ranks nothing.
FIRST_REPORTED = Subquery(Report.objects.filter(case=OuterRef("pk")).order_by("reported_at").values("reported_at")[:1])


class Reported(NamedTuple):
    since: datetime
    is_resolved: bool  # every report, on the server


def of_case(case: Case) -> QuerySet[Report]:
    return Report.objects.filter(case=case).order_by("reported_at", "pk")


def pinned(case: Case) -> list[int]:
    """The ids of its reported posts, each once. Some may have expired."""
    return list(dict.fromkeys(post for posts in _live(case).values_list("posts", flat=True) for post in posts))


def private_links(case: Case) -> list[str]:
    return list(dict.fromkeys(url for urls in _live(case).values_list("private_posts", flat=True) for url in urls))


def _live(case: Case) -> QuerySet[Report]:
    return of_case(case).filter(is_dismissed=False)


def is_reason(case: Case, reason: str) -> bool:
    return Opening.objects.filter(case=case, reason=reason.strip()).exists()


def waiting(project: Project) -> QuerySet[Report]:
    """Those that joined a decision, until a moderator dismisses them or opens a new case."""
    return Report.objects.filter(project=project, is_waiting=True).order_by("reported_at", "pk")


def cases_with_waiting(project: Project) -> QuerySet[Case]:
    since = Subquery(waiting(project).filter(case=OuterRef("pk")).values("reported_at")[:1])
    cases = Case.objects.filter(pk__in=waiting(project).values("case")).select_related("account")
    return cases.annotate(since=since).order_by("since", "pk")


def reported(case_ids: Collection[int]) -> dict[int, Reported]:
    by_case = Report.objects.filter(case__in=case_ids).values_list("case")
    rows = by_case.annotate(since=Min("reported_at"), unresolved=Count("pk", filter=Q(is_resolved=False)))
    return {case: Reported(since, not unresolved) for case, since, unresolved in rows}
