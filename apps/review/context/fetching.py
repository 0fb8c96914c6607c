"""Reading the context of a case's posts from the operator's server. Only jobs do: no page waits for that server."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.archiving.scrubbing import ERASED
from apps.audit import services as audit
from apps.people.models import User
from apps.review.context.forgetting import ERASED_PARENT, live_cases
from apps.review.context.unnaming import bare_id, digests_of, spellings_of
from apps.review.context.wording import flat, nameless
from apps.review.data.context import as_json
from apps.review.data.directory import names
from apps.review.models import AccountProfile, Case, Erasure, Post, PostContext, Setup
from apps.review.readers.rows import PostRow
from apps.review.servers.server import Profile, Server, ServerError, ServerPost, Unread

MOST_POSTS = 30  # at two requests each, a fifth of what Mastodon allows in five minutes
_PARENTS_KEPT = 3


def fetch_context(
    *,
    actor: User,
    server: Server,
    case: Case,
    posts: Sequence[Post],
    profile: Profile | None = None,
    progress: Callable[[int], None] = lambda done: None,
) -> int:
    """Return for how many posts it was stored. Call outside a transaction. If the server fails, what was read stays."""
    found: list[PostContext] = []
    try:
        with _unless_missing():
            profile = profile or server.account(case.account.key)
        for done, post in enumerate(posts):
            progress(done)
            with _unless_missing():
                parents = _parents(case, post, server.thread(post)) if post.replies_to else []
                edits = [
                    {"text": flat(each.text, each.warning, ()), "at": each.at and each.at.isoformat()}
                    for each in server.history(post)
                ]
                found.append(PostContext(case=case, post=post, parents=parents, edits=edits))
    except ServerError:
        _save(actor, case, profile, found)
        raise
    return _save(actor, case, profile, found)


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        if error.status not in (404, 410):
            raise


def _parents(case: Case, post: Post, thread: list[ServerPost | Unread]) -> list[dict[str, Any]]:
    """Upwards, to the first that is not shown. Mastodon leaves such a one out, and the next would pass for it."""
    parents: list[dict[str, Any]] = []
    wanted, rest = post.replies_to, list(thread)
    while wanted and wanted != ERASED and len(parents) < _PARENTS_KEPT:
        parent = rest.pop() if rest else Unread()
        if isinstance(parent, Unread) or wanted not in _ways_to_cite(parent):
            return [{"missing": (isinstance(parent, Unread) and parent.why) or "unavailable"}, *parents]
        parents.insert(0, _parent(case, parent.row))
        wanted = parent.row.replies_to
    return parents


def _ways_to_cite(post: ServerPost) -> set[str]:
    return {post.id, post.row.key, post.row.url, bare_id(post.row.url)}


def _parent(case: Case, row: PostRow) -> dict[str, Any]:
    """No name, link or date: its author may be the reporter, or on the comparison list."""
    text = flat(row.text, row.warning, map(as_json, row.context))
    if not spellings_of(row.author).isdisjoint(names(case.account)):
        return {"text": text, "is_own": True}
    return {"text": nameless(text), "digests": digests_of(case.project, row.author, row.key, row.url)}


@transaction.atomic
def _save(actor: User, case: Case, profile: Profile | None, found: list[PostContext]) -> int:
    # Erasure and expiry take this lock too, so what they removed while the server was being read stays removed.
    Setup.lock(case.project)
    if not (profile or found) or not live_cases(case.project).filter(pk=case.pk).exists():
        return 0
    held = set(Post.objects.filter(pk__in=[each.post_id for each in found]).values_list("pk", flat=True))
    found = [each for each in found if each.post_id in held]
    for context in found:
        for at, parent in enumerate(context.parents):
            if Erasure.objects.filter(project=case.project_id, digest__in=parent.get("digests", ())).exists():
                context.parents[at] = ERASED_PARENT
    PostContext.objects.bulk_create(
        found, update_conflicts=True, unique_fields=["case", "post"], update_fields=["parents", "edits", "fetched_at"]
    )
    if profile:
        bio = "\n".join(filter(None, [profile.bio, *(f"{name}: {value}" for name, value in profile.fields)]))
        fields = {"name": profile.display_name, "bio": bio, "seen_at": timezone.now()}
        AccountProfile.objects.update_or_create(case=case, defaults=fields)
    audit.record(actor, case.project, "context.fetched", case=case.pk, posts=len(found))
    return len(found)
