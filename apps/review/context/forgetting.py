"""Erasure and expiry of fetched context. What belongs to an erased account's own cases goes with those cases."""

from collections.abc import Collection, Iterator
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.audit import services as audit
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.review.cases.queries import in_force, open_cases
from apps.review.data import context
from apps.review.models import AccountProfile, Case, FormerPost, Post, PostContext, Report, Setup

ERASED_PARENT = {"missing": "erased"}


def count_parents(project: Project, erased: Collection[str]) -> int:
    """How many posts of other accounts show a post of this one as context. `erased` holds digests."""
    quoting = _without_quotes(Post.objects.filter(project=project), erased)
    return len({post for _, post, _ in _without(project, erased)} | {post for post, _ in quoting})


def erase_parents(project: Project, erased: Collection[str]) -> None:
    for pk, _, parents in list(_without(project, erased)):
        PostContext.objects.filter(pk=pk).update(parents=parents)
    for posts in (Post.objects.filter(project=project), FormerPost.objects.filter(post__project=project)):
        for pk, parts in list(_without_quotes(posts, erased)):
            posts.filter(pk=pk).update(context=parts)


def _without_quotes(posts: QuerySet[Any], erased: Collection[str]) -> Iterator[tuple[int, list[context.Stored]]]:
    """A reported post holds what it quotes with no name, as a parent is held."""
    for pk, parts in posts.exclude(context=[]).values_list("pk", "context").iterator(2000):
        if (kept := [context.erased(each["kind"]) if _is_among(each, erased) else each for each in parts]) != parts:
            yield pk, kept


def _is_among(shown: dict[str, Any], erased: Collection[str]) -> bool:
    return any(each in erased for each in shown.get("digests", ()))


def _without(project: Project, erased: Collection[str]) -> Iterator[tuple[int, int, list[dict[str, Any]]]]:
    stored = PostContext.objects.filter(case__project=project).values_list("pk", "post", "parents")
    for pk, post, parents in stored.iterator(2000):
        kept = [ERASED_PARENT if _is_among(each, erased) else each for each in parents]
        if kept != parents:
            yield pk, post, kept


def live_cases(project: Project) -> QuerySet[Case]:
    """Those that may hold context: the open ones, and those with a measure in force or a report that waits."""
    is_live = Q(pk__in=open_cases(project).values("pk")) | Q(pk__in=in_force(project).values("case"))
    is_live |= Q(pk__in=Report.objects.filter(project=project, is_waiting=True).values("case"))
    return Case.objects.filter(is_live, project=project)


def expire_context(*, project: Project) -> None:
    due = [
        model.objects.filter(case__project=project).exclude(case__in=live_cases(project))
        for model in (PostContext, AccountProfile)
    ]
    if not any(rows.exists() for rows in due):
        return
    with transaction.atomic():
        Setup.lock(project)
        cases = {case for rows in due for case in rows.values_list("case", flat=True)}
        for rows in due:
            rows.delete()
        audit.record(system_actor(), project, "context.expired", cases=len(cases), even_if_archived=True)
