"""What a case's page shows around its posts. It reads the database only, never the operator's server."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from apps.archiving.scrubbing import ERASED
from apps.review.context.wording import flat, nameless
from apps.review.models import Account, AccountProfile, Case, Post, PostContext
from apps.review.readers import bluesky, rows
from apps.review.readers.names import in_address

WHY_MISSING = {
    "deleted": "a post that was deleted or taken down",
    "blocked": "a post that a block hides",
    "unavailable": "a post that is deleted or not public",
    "erased": "a post of an account that was erased",
}
_MENTION = re.compile(r"(?<!\w)@(\w+)")
_MENTIONS_TRIED = 5
# Mastodon's ids hold the time, so two servers all but never give the same one. Those from before 2017 are short.
_STATUS_ID = re.compile(r"\d{17,}")


@dataclass(frozen=True)
class Parent:
    text: str = ""
    is_own: bool = False
    missing: str = ""  # in words


@dataclass(frozen=True)
class Edit:
    text: str
    at: datetime | None


@dataclass(frozen=True)
class Around:
    post: Post
    parents: list[Parent]
    edits: list[Edit]

    @property
    def parent_link(self) -> str:
        """It names the parent's author, so a page offers it only where it cannot show the parent."""
        return rows.link(self.post.replies_to)


def profile(case: Case) -> AccountProfile | None:
    """The server's if it was fetched, since a file may be old and may give only the name."""
    fetched = AccountProfile.objects.filter(case=case).first()
    imported = AccountProfile.objects.filter(post__account=case.account_id).order_by("-seen_at", "-pk")
    return fetched or imported.first()


def around(case: Case, posts: Collection[Post]) -> list[Around]:
    """One for each post, in their order."""
    fetched = {each.post_id: each for each in PostContext.objects.filter(case=case, post__in=posts)}
    stored = _stored_parents(case, [post for post in posts if post.replies_to not in ("", ERASED)])
    found = []
    for post in posts:
        context = fetched.get(post.pk) or PostContext()
        parents = [
            Parent(each.get("text", ""), each.get("is_own", False), WHY_MISSING.get(each.get("missing"), ""))
            for each in context.parents
        ]
        if post.replies_to == ERASED:
            parents[-1:] = [Parent(missing=WHY_MISSING["erased"])]
        elif not parents and (parent := stored.get(post.pk)):
            text, is_own = flat(parent.text, parent.warning, parent.context), parent.account_id == post.account_id
            parents = [Parent(text if is_own else nameless(text), is_own)]
        edits = [Edit(each["text"], each["at"] and datetime.fromisoformat(each["at"])) for each in context.edits]
        found.append(Around(post, parents, edits))
    return found


def _stored_parents(case: Case, replies: list[Post]) -> dict[int, Post]:
    """By reply. A reply names its parent by its key, by its page, or by Mastodon's id, with which the key ends."""
    if not replies:
        return {}
    posts = Post.objects.filter(project=case.project_id)
    keys = {reply.pk: bluesky.uri_of(reply.replies_to) or reply.replies_to for reply in replies}
    known = {post.key: post for post in posts.filter(key__in=keys.values())}
    others = [each for each in replies if keys[each.pk] not in known]
    if others := [each for each in others if "://" in each.replies_to or _STATUS_ID.fullmatch(each.replies_to)]:
        # No index serves these two, so only the posts of likely authors are searched.
        named = Q(url__in=[each.replies_to for each in others])
        for each in others:
            named |= Q(key__endswith=f"/{each.replies_to}")
        for post in Post.objects.filter(named, account__in=_likely_authors(case, others)):
            known |= {post.url: post, post.key.rpartition("/")[2]: post}
    parents = {reply.pk: known.get(keys[reply.pk]) or known.get(reply.replies_to) for reply in replies}
    return {pk: parent for pk, parent in parents.items() if parent and parent.pk != pk}


def _likely_authors(case: Case, replies: Iterable[Post]) -> list[int]:
    users = set()
    for reply in replies:
        users |= {in_address(reply.replies_to).partition("@")[0], *_MENTION.findall(reply.text)[:_MENTIONS_TRIED]}
    named = Q(pk=case.account_id)
    for user in filter(None, users):
        named |= Q(key__istartswith=f"{user}@") | Q(key__iexact=user) | Q(handle__iexact=user)
    return list(Account.objects.filter(named, project=case.project_id).values_list("pk", flat=True))
