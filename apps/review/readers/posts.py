"""Reads a file of posts. Each value is recognised by its own keys, so one file may mix networks."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from apps.formats import documents
from apps.formats.dates import Dates
from apps.formats.records import BadRow
from apps.formats.source import Source
from apps.formats.values import RowError, folded
from apps.formats.workbooks.sheet import open_sheet
from apps.review.readers import bluesky, kinds, mastodon, post_table, rows, x
from apps.review.readers.rows import AccountName, LeftOut, PostRow

ACCEPTED = (
    "Posts are a table or JSON Lines of id, account, text and created_at, or saved replies of Mastodon's statuses, "
    "Bluesky's getAuthorFeed or X's API v2"
)
_DATE_KEYS = ("created_at", "created", "createdat", "timestamp", "date")
Reader = Callable[[], PostRow | LeftOut]


def read_posts(
    path: Path,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    date_order: str | None = None,
    notes: Counter[str],
) -> Iterator[PostRow | BadRow]:
    source = Source(path, encoding, discreet=True)
    entries: Callable[[Counter[str]], Iterator[documents.JsonEntry | BadRow]]
    table = open_sheet(source, sheet, discreet=True)
    if (kind := kinds.of(table or source)) and kind is not kinds.Kind.POSTS:
        raise kinds.refusal(kind, "a file of posts", f"{ACCEPTED}.")
    if table or not _is_json(source):
        entries = partial(post_table.entries, table or source, accepted=ACCEPTED)
    else:
        entries = partial(documents.entries, source)
    dates = Dates(date_order, lambda: _written_dates(entries(Counter())))
    for entry in entries(notes):
        if isinstance(entry, BadRow):
            yield entry
            continue
        try:
            readers = _readers(rows.mapping(entry.value, "each post"), dates, notes)
        except RowError as error:
            yield entry.bad(error)
            continue
        for number, read in enumerate(readers, 1):
            try:
                post = read()
            except RowError as error:
                yield entry.bad(f"post {number} of the page: {error}" if len(readers) > 1 else error)
                continue
            if isinstance(post, LeftOut):
                notes[post.value] += 1
            elif not post.text.strip():
                notes[LeftOut.NO_TEXT.value] += 1
            else:
                post.line = entry.line
                yield post


def _is_json(source: Source) -> bool:
    """A broken first line does not make the rest a table, and a post that quotes JSON does not make a table JSON."""
    if documents.is_json(source):
        return True
    return not post_table.has_header(source) and any(line.text.lstrip().startswith("{") for line in source.head)


def _written_dates(entries: Iterator[documents.JsonEntry | BadRow]) -> Iterator[Any]:
    for entry in entries:
        if isinstance(entry, documents.JsonEntry) and isinstance(entry.value, dict):
            yield from (value for key, value in entry.value.items() if folded(key) in _DATE_KEYS)


def _readers(value: dict[str, Any], dates: Dates, notes: Counter[str]) -> list[Reader]:
    """A function for each post in the value, so that one bad post does not lose the rest of its page."""
    if isinstance(value.get("account"), dict) and ("content" in value or "text" not in value):
        return [partial(mastodon.post, value)]
    if "account" in value:
        return [partial(_native, value, dates, notes)]
    if "feed" in value:
        return [partial(bluesky.post, entry) for entry in rows.array(value["feed"], "feed")]
    if isinstance(value.get("post"), dict):
        return [partial(bluesky.post, value)]
    if x.is_post(value):
        return [partial(x.post, value)]
    if "text" not in value and value.keys() & {"data", "errors", "meta"}:
        return _from_x_page(value, notes)
    if "error" in value or {"title", "status"} <= value.keys():
        notes["errors in the saved replies"] += 1
        return []
    if {folded(key) for key in value} & {"account", "text"}:
        return [partial(_native, value, dates, notes)]
    raise RowError(f"this is not a post. {ACCEPTED}")


def _from_x_page(page: dict[str, Any], notes: Counter[str]) -> list[Reader]:
    included, data = x.includes(page), page.get("data")
    posts = [data] if isinstance(data, dict) else rows.array(data, "data")
    if others := x.count_unused(posts, included):
        notes["answered or reposted posts left out"] += others
    if errors := rows.array(page.get("errors"), "errors"):
        notes["errors in the saved replies"] += len(errors)
    return [partial(x.post, each, included) for each in posts]


def _native(line: dict[str, Any], dates: Dates, notes: Counter[str]) -> PostRow | LeftOut:
    row = {folded(key): value for key, value in line.items()}
    author = AccountName(rows.account(row.get("account"), "account"))
    text = rows.string(row.get("text"), "text")
    if x.RETWEET.match(text) or str(row.get("is_repost")).lower() in ("true", "yes", "1"):
        return LeftOut.REPOST
    if str(row.get("visibility") or "public").lower() not in ("public", "unlisted"):
        return LeftOut.NOT_PUBLIC
    date_key = next((key for key in _DATE_KEYS if row.get(key)), "created_at")
    created_at = dates.read(row.get(date_key), date_key)
    if row.get("id") in (None, ""):
        # From the content, so that the same file gives the same ids.
        content = json.dumps([rows.fold(author.key), text, str(created_at)])
        key = hashlib.blake2b(content.encode(), digest_size=12).hexdigest()
    else:
        key = rows.identifier(row["id"], "id", rows.MAX_POST_ID)
    if not (url := rows.link(row.get("url"))) and row.get("url"):
        notes["links left out, not http or https"] += 1
    if not created_at:
        notes["posts with no date"] += 1
    return PostRow(
        key=key,
        has_id=row.get("id") not in (None, ""),
        author=author,
        text=text,
        created_at=created_at,
        url=url,
        replies_to=rows.parent(row.get("replies_to")),
        warning=rows.optional(row.get("warning"), "warning"),
        languages=rows.languages(row.get("language") or row.get("lang")),
    )
