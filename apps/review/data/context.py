"""What a post shows besides its author's words. A quoted post is another account's data, so erasure must reach it."""

from collections.abc import Callable, Iterable
from typing import Any

from apps.projects.models import Project
from apps.review.data.accounts import AccountIndex
from apps.review.models import Post
from apps.review.readers import rows
from apps.review.readers.names import in_address
from apps.review.readers.rows import AccountName, Context

Stored = dict[str, Any]  # as in `Post.context`


def as_stored(index: AccountIndex, context: Iterable[Context]) -> list[Stored]:
    """The value for `Post.context`, without the words and addresses of erased accounts."""
    stored = [erased(each.kind.value) if index.is_any_erased(each.digests) else as_json(each) for each in context]
    return without(stored, lambda name: bool(index.erased_at(AccountName(name))), index.is_erased_post)


def as_json(context: Context) -> Stored:
    author = context.author
    names = [author.key, author.handle, *author.aliases] if author else []
    fields = {"text": context.text, "url": rows.link(context.url), "key": context.key}
    stored: Stored = {"kind": context.kind.value} | {name: value for name, value in fields.items() if value}
    if names:
        stored["author"] = list(dict.fromkeys(filter(None, names)))
    if context.at is not None:
        stored["at"] = context.at
    if context.digests:
        stored["digests"] = list(context.digests)
    return stored


def erased(kind: str) -> Stored:
    return {"kind": kind, "erased": True}


def without(context: list[Stored], is_name: Callable[[str], bool], is_post: Callable[[str], bool]) -> list[Stored]:
    """Blank each part that comes from one of these accounts or posts. That the author quoted something stays."""

    def is_theirs(part: Stored) -> bool:
        addresses = [part[name] for name in ("key", "url") if name in part]
        names = filter(None, [*part.get("author", ()), *map(in_address, addresses)])
        return any(map(is_post, addresses)) or any(map(is_name, names))

    return [erased(part["kind"]) if is_theirs(part) else part for part in context]


def blanked(project: Project, is_name: Callable[[str], bool], is_post: Callable[[str], bool]) -> list[Post]:
    """The posts that `without` changes, with the change made and not yet saved."""
    posts = Post.objects.filter(project=project).exclude(context=[]).values_list("pk", "account", "context")
    return [
        Post(pk=pk, account_id=account, context=changed)
        for pk, account, stored in posts.iterator(5000)
        if (changed := without(stored, is_name, is_post)) != stored
    ]
