"""What erasure and expiry do to reports."""

from collections.abc import Collection, Container
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from apps.audit import services as audit
from apps.jobs.models import ACTIVE, Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.review.cases.queries import in_force, open_cases
from apps.review.data import digests
from apps.review.models import Account, Decision, Opening, Report, Setup
from apps.review.readers.names import canonical
from apps.review.reports.queries import waiting

ACCOUNT_JOB = "fetch-account"


def digests_of_reports(project: Project, accounts: Collection[Account]) -> set[str]:
    """Of their reports and the private posts in them, by which a later pull knows to leave those out."""
    found = set()
    for host, key, links in Report.objects.filter(account__in=accounts).values_list("host", "key", "private_posts"):
        found |= {digests.of_report(project, host, key), *(digests.of_post(project, link) for link in links)}
    return found


def forget_fetches(project: Project, names: Container[str]) -> None:
    """A fetch that has not run yet holds the name that it was given."""
    for job in Job.objects.filter(project=project, name=ACCOUNT_JOB, arguments__has_key="account"):
        if canonical(job.arguments["account"]) in names:
            this = Job.objects.filter(pk=job.pk)
            this.filter(state__in=ACTIVE).update(state=Job.State.CANCELLED, message="The account was erased.")
            this.update(arguments={})


def expire_reports(project: Project, before: datetime) -> int:
    """Blank what was written about accounts that have no open case, measure or waiting report. Return how many."""

    def of_settled_accounts(rows: QuerySet[Any]) -> QuerySet[Any]:
        return (
            rows.exclude(case__account__in=open_cases(project).values("account"))
            .exclude(case__account__in=in_force(project).values("case__account"))
            .exclude(case__account__in=waiting(project).values("account"))
        )

    reports = of_settled_accounts(Report.objects.filter(project=project, is_expired=False, received_at__lt=before))
    reasons = of_settled_accounts(Opening.objects.filter(case__project=project, case__opened_at__lt=before))
    if not (reports.exists() or reasons.exists()):  # as is usual, so the lock is spared
        return 0
    with transaction.atomic():
        Setup.lock(project)
        citing = Decision.objects.filter(case__in=reports.values("case")).exclude(private_posts=[])
        for pk, links in citing.values_list("pk", "private_posts"):
            Decision.objects.filter(pk=pk).update(private_posts=[""] * len(links))  # how many were cited stays
        count = reports.update(comment="", private_posts=[], is_expired=True) + reasons.delete()[0]
        audit.record(system_actor(), project, "reports.expired", texts=count, even_if_archived=True)
    return count
