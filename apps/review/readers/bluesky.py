"""Replies of Bluesky's getAuthorFeed and getFollows."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from apps.formats.values import RowError
from apps.review.readers import quoting, rows
from apps.review.readers.quoting import Piece, list_at, value_at, words_at
from apps.review.readers.rows import About, AccountName, Context, ContextKind, LeftOut, PostRow

_POST_URI = re.compile(r"at://([\w:.%-]+)/app\.bsky\.feed\.post/([\w:.~-]+)")
_POST_PAGE = re.compile(r"https://bsky\.app/profile/([\w:.%-]+)/post/([\w:.~-]+)")
_NO_HANDLE = "handle.invalid"  # shared by every account whose handle no longer resolves
_SHORTENED_LINK = re.compile(r"(?<![\w./@:-])((?:[\w-]+\.)+[a-z]{2,}/\S*?(?:\.\.\.|…))(?!\S)")


def name(profile: Any, what: str) -> AccountName:
    did, handle = rows.mapping(profile, what).get("did"), profile.get("handle")
    known = handle not in (None, "", _NO_HANDLE)
    return AccountName(rows.account(did, f"the did of {what}"), rows.account(handle, "the handle") if known else "")


def about(profile: Any) -> About:
    """A post's view of its author has the name alone."""
    return About(words_at(profile, "displayName"), words_at(profile, "description"))


def post(entry: Any) -> PostRow | LeftOut:
    # An entry with a "reason" is a repost, unless the reason is that the account pinned its own post.
    reason = rows.mapping(entry, "the entry").get("reason")
    if reason and not str(rows.mapping(reason, "reason").get("$type")).endswith("reasonPin"):
        return LeftOut.REPOST
    view = rows.mapping(entry.get("post"), "post")
    record = rows.mapping(view.get("record"), "record")
    parent = rows.mapping(rows.mapping(record.get("reply") or {}, "reply").get("parent") or {}, "parent")
    uri = rows.identifier(view.get("uri"), "uri", rows.MAX_POST_ID)
    text, context = _text(record)
    return PostRow(
        key=uri,
        author=name(view.get("author"), "the author"),
        text=text,
        created_at=_created_at(record, view),
        url=page_of(uri),
        replies_to=page_of(rows.optional(parent.get("uri"), "the parent's uri")),
        warning=", ".join(filter(None, (words_at(each, "val") for each in list_at(record, "labels", "values")))),
        languages=rows.languages(record.get("langs")),
        context=(*context, *_media(record.get("embed")), *_embedded(record.get("embed"), view.get("embed"))),
        about=about(view.get("author")),
    )


def _created_at(record: dict[str, Any], view: dict[str, Any]) -> datetime | None:
    """The author's program writes createdAt, and may write anything. The server writes indexedAt."""
    try:
        return rows.moment(record.get("createdAt"), "createdAt") or rows.moment(view.get("indexedAt"), "indexedAt")
    except RowError:
        if not view.get("indexedAt"):
            raise
        return rows.moment(view["indexedAt"], "indexedAt")


def _text(record: dict[str, Any]) -> tuple[str, tuple[Context, ...]]:
    """Bluesky shortens a link in the text and keeps its address in a facet. One that has none is set apart."""
    text = _with_whole_links(rows.string(record.get("text"), "text"), list_at(record, "facets"))
    if "/" not in text or len(parts := _SHORTENED_LINK.split(text)) == 1:
        return text, ()
    pieces: list[Piece] = [Context(ContextKind.CARD, part) if at % 2 else part for at, part in enumerate(parts)]
    return quoting.split(pieces)


def _with_whole_links(text: str, facets: list[Any]) -> str:
    links = []
    for facet in facets:
        start, end = value_at(facet, "index", "byteStart"), value_at(facet, "index", "byteEnd")
        if isinstance(start, int) and isinstance(end, int):
            links += [(start, end, rows.link(value_at(each, "uri"))) for each in list_at(facet, "features")]
    whole, encoded, done = "", text.encode(), 0  # facets count the bytes of UTF-8
    for start, end, address in sorted(links):
        with suppress(UnicodeDecodeError):
            if address and done <= start and quoting.looks_like_link(encoded[start:end].decode()):
                whole, done = whole + encoded[done:start].decode() + address, end
    return whole + encoded[done:].decode()


def _media(embed: Any) -> list[Context]:
    embed = value_at(embed, "media") or embed  # beside a quoted post, it is a level further down
    videos = [embed] if value_at(embed, "video") else []
    return quoting.media([*list_at(embed, "images"), *list_at(embed, "items"), *videos], "alt")


def _embedded(written: Any, shown: Any) -> list[Context]:
    """The record names what is embedded, and the view holds its content. With media, each is a level further down."""
    pages = [value_at(each, *path, "external") for each in (shown, written) for path in ((), ("media",))]
    page = next(filter(None, pages), None)
    cards = quoting.card(page, value_at(page, "uri"))
    view, named = (value_at(each, "record", "record") or value_at(each, "record") for each in (shown, written))
    uri = words_at(view, "uri") or words_at(named, "uri")
    if not page_of(uri):  # nothing, or a feed or a list
        return cards
    text, author = "", None
    with suppress(RowError):  # a deleted, blocked or detached post has no value
        value = rows.mapping(value_at(view, "value"), "value")
        text = _with_whole_links(rows.string(value.get("text"), "text"), list_at(value, "facets"))
        author = name(view.get("author"), "the author")
    return [Context(ContextKind.QUOTE, text, page_of(uri), uri, author), *cards]


def page_of(uri: str) -> str:
    found = _POST_URI.fullmatch(uri)
    return f"https://bsky.app/profile/{found[1]}/post/{found[2]}" if found else ""


def uri_of(page: str) -> str:
    found = _POST_PAGE.fullmatch(page)
    return f"at://{found[1]}/app.bsky.feed.post/{found[2]}" if found else ""
