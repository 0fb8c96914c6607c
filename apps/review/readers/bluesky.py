"""Replies of Bluesky's getAuthorFeed and getFollows."""

import re
from typing import Any

from apps.review.readers import rows
from apps.review.readers.rows import AccountName, LeftOut, PostRow

_POST_URI = re.compile(r"at://([\w:.%-]+)/app\.bsky\.feed\.post/([\w:.~-]+)")
_NO_HANDLE = "handle.invalid"  # shared by every account whose handle no longer resolves


def name(profile: Any, what: str) -> AccountName:
    did, handle = rows.mapping(profile, what).get("did"), profile.get("handle")
    known = handle not in (None, "", _NO_HANDLE)
    return AccountName(rows.account(did, f"the did of {what}"), rows.account(handle, "the handle") if known else "")


def post(entry: Any) -> PostRow | LeftOut:
    # An entry with a "reason" is a repost, unless the reason is that the account pinned its own post.
    reason = rows.mapping(entry, "the entry").get("reason")
    if reason and not str(rows.mapping(reason, "reason").get("$type")).endswith("reasonPin"):
        return LeftOut.REPOST
    view = rows.mapping(entry.get("post"), "post")
    record = rows.mapping(view.get("record"), "record")
    parent = rows.mapping(rows.mapping(record.get("reply") or {}, "reply").get("parent") or {}, "parent")
    uri = rows.identifier(view.get("uri"), "uri", rows.MAX_POST_ID)
    return PostRow(
        key=uri,
        author=name(view.get("author"), "the author"),
        text=rows.string(record.get("text"), "text"),
        created_at=rows.moment(record.get("createdAt"), "createdAt"),
        url=_page(uri),
        replies_to=_page(rows.optional(parent.get("uri"), "the parent's uri")),
        languages=rows.languages(record.get("langs")),
    )


def _page(uri: str) -> str:
    found = _POST_URI.fullmatch(uri)
    return f"https://bsky.app/profile/{found[1]}/post/{found[2]}" if found else ""
