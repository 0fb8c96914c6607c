"""Statuses and accounts as Mastodon's API gives them."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from apps.formats.values import RowError
from apps.review.readers import quoting, rows, status_html
from apps.review.readers.names import canonical
from apps.review.readers.quoting import list_at, value_at, words_at
from apps.review.readers.rows import About, AccountName, Context, ContextKind, LeftOut, PostRow

_PUBLIC = ("public", "unlisted")
_NOT_TO_BE_SHOWN = ("pending", "rejected", "revoked", "deleted", "unauthorized")  # states of a quote


def name(account: dict[str, Any], home: str = "", status_uri: str = "") -> AccountName:
    """As name@server. The API omits the server for local accounts; `home` is the last resort for it."""
    # Servers before 4.2 give an account no uri, but that of a status begins with it.
    actor = words_at(account, "uri") or ("/statuses/" in status_uri and status_uri.partition("/statuses/")[0]) or ""
    address = words_at(account, "fqn") or account.get("acct")  # Pleroma and Akkoma give the handle in full
    return _name(rows.account(address, "acct"), actor, words_at(account, "url"), home)


@lru_cache(maxsize=4096)
def _name(address: str, actor: str, page: str, home: str) -> AccountName:
    server = rows.host(actor) or rows.host(page)
    if is_local := "@" not in address.lstrip("@"):
        if not (domain := server or home):
            raise RowError("acct has no domain, and there is no uri or url to take it from")
        address = rows.account(f"{address}@{domain}", "acct")
    user = canonical(address).partition("@")[0]
    # Mastodon verifies the uri. An account chooses its url, and must not be able to claim another's by it.
    found = {canonical(each) for each in (actor, page) if rows.link(each) and rows.host(each) == server}
    aliases = {each for each in found if "/" in each or each.partition("@")[0] == user}
    aliases |= {canonical(address)} if is_local else set()
    return AccountName(address, "", tuple(sorted(aliases)), domain_is_assumed=is_local)


def about(account: Any) -> About:
    fields = tuple((words_at(each, "name"), words_at(each, "value")) for each in list_at(account, "fields"))
    return _about(words_at(account, "display_name"), words_at(account, "note"), fields)


@lru_cache(maxsize=4096)  # each status repeats its account
def _about(display_name: str, note: str, fields: tuple[tuple[str, str], ...]) -> About:
    lines = [status_html.marked_text(note), *(f"{key}: {status_html.marked_text(value)}" for key, value in fields)]
    return About(display_name, "\n".join(filter(None, lines)))


def post(status: dict[str, Any]) -> PostRow | LeftOut:
    if status.get("reblog"):
        return LeftOut.REPOST
    if rows.string(status.get("visibility"), "visibility") not in _PUBLIC:
        return LeftOut.NOT_PUBLIC
    # The uri is the key, since "id" is local to the server that was asked.
    uri = rows.identifier(status.get("uri"), "uri", rows.MAX_POST_ID)
    text, context = quoting.split(status_html.pieces(rows.string(status.get("content"), "content")))
    return PostRow(
        key=uri,
        author=name(rows.mapping(status.get("account"), "account"), rows.host(uri), uri),
        text=text,
        created_at=rows.moment(status.get("created_at"), "created_at"),
        url=rows.link(status.get("url")) or rows.link(uri),
        replies_to=rows.parent(status.get("in_reply_to_id")),
        warning=rows.optional(status.get("spoiler_text"), "spoiler_text"),
        languages=rows.languages(status.get("language")),
        context=_with_attached(status, context),
        about=about(status["account"]),
    )


def _with_attached(status: dict[str, Any], in_text: tuple[Context, ...]) -> tuple[Context, ...]:
    if not (in_text or any(map(status.get, ("quote", "pleroma", "card", "poll", "media_attachments")))):
        return ()
    quoted = [replace(each, at=None) for each in in_text if each.url]  # by a line such as "RE: https://…"
    if quote := status.get("quote") or value_at(status, "pleroma", "quote"):
        quoted = [_quoted(quote, quoted[0].url if quoted else "")]
    card, address = status.get("card"), words_at(status, "card", "url")
    cards = [] if address and any(address in (each.url, each.key) for each in quoted) else quoting.card(card, address)
    poll = quoting.poll(value_at(status, "poll", "options"), "title")
    media = quoting.media(list_at(status, "media_attachments"), "description")
    return (*(each for each in in_text if not each.url), *media, *poll, *quoted, *cards)


def _quoted(quote: Any, address: str) -> Context:
    """Only the address of a post that is not public, or whose author does not let it be quoted."""
    status = value_at(quote, "quoted_status") or quote  # some other servers give the status itself
    uri = words_at(status, "uri")
    found = Context(ContextKind.QUOTE, url=rows.link(value_at(status, "url")) or rows.link(uri) or address, key=uri)
    if value_at(status, "visibility") not in _PUBLIC or value_at(quote, "state") in _NOT_TO_BE_SHOWN:
        return found
    with suppress(RowError):
        found = replace(found, author=name(rows.mapping(status.get("account"), "account"), rows.host(uri), uri))
    parts = words_at(status, "spoiler_text"), status_html.marked_text(words_at(status, "content"))
    return replace(found, text="\n\n".join(filter(None, parts)))
