from typing import Any

from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.corpus.queries import in_chunks
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.projects.presets import Task
from apps.review.access import require_review
from apps.review.models import Account, Post, Setup
from apps.review.readers.language import is_foreign

_POSTS_PER_QUERY = 900


@transaction.atomic
def change_setup(*, actor: User, project: Project, **changes: Any) -> None:
    """Takes any of Setup's own fields but `rhetoric`."""
    require_review(actor, project, Role.MANAGER)
    before = Setup.lock(project)
    Setup.objects.filter(pk=before.pk).update(**changes)
    if (language := changes.get("language", before.language)) != before.language:
        _recheck_languages(project, language)
    audit.record(actor, project, "review.changed", **changes)


def _recheck_languages(project: Project, language: str) -> None:
    posts = Post.objects.filter(project=project)
    for chunk in in_chunks(posts.only("account", "text", "languages", "set_aside"), _POSTS_PER_QUERY):
        changed = [
            post for post in chunk if is_foreign(post.text, tuple(post.languages or ()), language) != post.set_aside
        ]
        for was in (True, False):
            posts.filter(pk__in=[post.pk for post in changed if post.set_aside == was]).update(set_aside=not was)
        Account.objects.filter(pk__in={post.account_id for post in changed}).update(needs_scoring=True, score=None)


@transaction.atomic
def link_rhetoric(*, actor: User, project: Project, rhetoric: Project) -> None:
    require_review(actor, project, Role.MANAGER)
    require(actor, rhetoric, Role.MANAGER)
    if rhetoric.task != Task.RHETORIC:
        raise Refused(f"“{rhetoric}” is not a rhetoric project.")
    Setup.objects.filter(pk=Setup.of(project).pk).update(rhetoric=rhetoric)
    Account.objects.filter(project=project).update(needs_scoring=True)
    audit.record(actor, project, "review.changed", rhetoric=rhetoric.pk)
