"""Posts in a table, as the objects that native JSON Lines would hold."""

from collections import Counter
from collections.abc import Iterable, Iterator

from apps.formats.documents import JsonEntry
from apps.formats.records import BadRow, FormatError
from apps.formats.source import Source
from apps.formats.table import Table, find_header
from apps.formats.values import folded
from apps.formats.workbooks.sheet import Sheet

# The headings that can give each key, in order of preference.
_COLUMNS = {
    "text": ("full_text", "text", "content"),
    "account": ("account", "author", "username", "screen_name", "handle", "user", "author_id"),
    "id": ("post_id", "tweet_id", "id"),
    "created_at": ("created_at", "created", "timestamp", "datetime", "date"),
    "url": ("url", "link"),
    "language": ("language", "lang"),
    "replies_to": ("replies_to", "in_reply_to_id"),
    "warning": ("warning", "spoiler_text"),
    "visibility": ("visibility",),
    "is_repost": ("is_repost", "is_retweet"),
}
_KNOWN = [name for names in _COLUMNS.values() for name in names]
# How R, Python and databases write "none". In a text, an account or an id, these are words like any other.
_NONE = ("NA", "N/A", "None", "null", "NULL", "nan", "NaN")
_MAY_BE_NONE = ("created_at", "url", "language", "replies_to")


def has_header(source: Source | Sheet) -> bool:
    header = find_header(source, key=_COLUMNS["text"], known=_KNOWN, sure=True)
    return header is not None and is_header(header.cells)


def is_header(cells: Iterable[str]) -> bool:
    names = {folded(cell) for cell in cells}
    return bool(names & set(_COLUMNS["text"]) and names & set(_COLUMNS["account"]))


def entries(source: Source | Sheet, notes: Counter[str], *, accepted: str) -> Iterator[JsonEntry | BadRow]:
    # Checked here, since Table's own error would quote the first row, which may be a post.
    if not has_header(source):
        raise FormatError(f"The file is not JSON, and has no header with account and text. {accepted}.")
    table = Table(source, key=_COLUMNS["text"], known=_KNOWN)
    columns = {key: at for key, names in _COLUMNS.items() if (at := table.find(*names)) is not None}
    clock = table.find("time") if "created_at" in columns else None
    if unused := sum(bool(cell.strip()) for cell in table.header.cells) - len(columns) - (clock is not None):
        notes["columns left out"] += unused
    for row in table.rows(notes, needed=columns.values()):
        if isinstance(row, BadRow):
            yield row
            continue
        post = {key: row.cells[at].strip() for key, at in columns.items()} | {"text": row.cells[columns["text"]]}
        post |= {key: "" for key in _MAY_BE_NONE if post.get(key) in _NONE}
        if clock is not None and post["created_at"] and ":" not in post["created_at"] and ":" in row.cells[clock]:
            post["created_at"] += " " + row.cells[clock]
        yield JsonEntry(row.line, post)
