"""Deleting old posts, unless their account has an open case, a measure in force or a waiting report."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.archiving.scrubbing import delete_copies
from apps.audit import services as audit
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.review.cases.queries import in_force, open_cases
from apps.review.context.forgetting import expire_context
from apps.review.data import scrubbing
from apps.review.data.importing import discard_uploads
from apps.review.engaging.services import expire_logs
from apps.review.measures import discussing
from apps.review.models import Account, Post, Setup, TopicModel
from apps.review.preset import TASK
from apps.review.reports.forgetting import expire_reports
from apps.review.reports.queries import waiting

_POSTS_PER_TRANSACTION = 900
_UPLOADS_KEPT = timedelta(days=1)  # for another try of a failed import
_FOREVER = 365_000  # days; more would overflow a date


def expire_posts(*, project: Project) -> int:
    now = timezone.now()
    kept_for = timedelta(days=min(Setup.of(project).retention_days, _FOREVER))
    due = (
        Post.objects.filter(project=project, imported_at__lt=now - kept_for)
        .exclude(account__in=open_cases(project).values("account"))
        .exclude(account__in=in_force(project).values("case__account"))
        .exclude(account__in=waiting(project).values("account"))
    )
    # Found without the lock, since there are usually none, and checked again under it.
    candidates, expired = list(due.values_list("pk", flat=True)), 0
    for start in range(0, len(candidates), _POSTS_PER_TRANSACTION):
        with transaction.atomic():
            Setup.lock(project)
            chunk = due.filter(pk__in=candidates[start : start + _POSTS_PER_TRANSACTION])
            if authors := dict(chunk.values_list("pk", "account")):
                Post.objects.filter(pk__in=authors).only("pk").delete()
                # A score must not outlive the posts that it was computed from.
                Account.objects.filter(pk__in=set(authors.values())).update(score=None, needs_scoring=True)
                drop_topic_samples(project, authors.keys())
                audit.record(system_actor(), project, "posts.expired", posts=len(authors), even_if_archived=True)
        expired += len(authors)
    comments = expire_reports(project, before=now - kept_for)
    remarks = discussing.expire(project, before=now - kept_for)
    if expire_logs(project=project, before=now - kept_for) or expired or comments or remarks:
        delete_copies(made_before=now - kept_for)
    expire_context(project=project)
    discard_uploads(project=project, before=now - _UPLOADS_KEPT)
    return expired


def expire_everywhere() -> int:
    scrubbing.finish()
    return sum(expire_posts(project=project) for project in Project.objects.filter(task=TASK))


def drop_topic_samples(project: Project, post_ids: Collection[int]) -> None:
    for model in TopicModel.objects.filter(project=project):
        topics = [
            topic | {"samples": [post for post in topic.get("samples", []) if post not in post_ids]}
            for topic in model.topics
        ]
        if topics != model.topics:
            TopicModel.objects.filter(pk=model.pk).update(topics=topics)
