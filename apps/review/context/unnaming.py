"""Keeping other accounts' names out of context. Whom a reported post answers or quotes is often the reporter."""

from dataclasses import replace

from apps.projects.models import Project
from apps.review.context.wording import nameless
from apps.review.data import digests
from apps.review.readers import bluesky
from apps.review.readers.names import canonical, in_address, on_domains_above
from apps.review.readers.rows import AccountName, Context, ContextKind, PostRow


def unnamed(project: Project, row: PostRow) -> PostRow:
    """Its own words stay as written. The rest loses every name, since a gap for one would show who reported."""
    return replace(
        row,
        replies_to=bare_id(row.replies_to),
        context=tuple(_unnamed_quote(project, part) if _is_quoted_post(part) else part for part in row.context),
    )


def bare_id(address: str) -> str:
    """The address of a Bluesky post holds its author's DID. Its last part names nobody, like a Mastodon id."""
    return address.rpartition("/")[2] if bluesky.uri_of(address) else address


def spellings_of(author: AccountName) -> set[str]:
    return {canonical(each) for each in (author.key, author.handle, *author.aliases) if each}


def digests_of(project: Project, author: AccountName | None, *addresses: str) -> list[str]:
    """By which erasing an account finds a post of its own that is held with no name."""
    names = spellings_of(author) if author else {in_address(each) for each in addresses}
    if author and author.domain_is_assumed:
        names.update(on_domains_above(canonical(author.key)))
    found = {digests.of_name(project, each) for each in names if each}
    return sorted(found | {digests.of_post(project, each) for each in addresses if each})


def _is_quoted_post(part: Context) -> bool:
    return part.kind is ContextKind.QUOTE and bool(part.url or part.key or part.author)


def _unnamed_quote(project: Project, part: Context) -> Context:
    found = digests_of(project, part.author, part.key, part.url)
    return Context(part.kind, nameless(part.text), at=part.at, digests=tuple(found))
