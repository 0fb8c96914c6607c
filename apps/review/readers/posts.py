"""Reads a file of posts. Each JSON value is recognised by its own keys, so one file may mix networks."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

from apps.formats import documents
from apps.formats.dates import Dates
from apps.formats.documents import JsonEntry
from apps.formats.records import BadRow, FormatError, ReadOptions, tally
from apps.formats.source import Source
from apps.formats.table import find_header
from apps.formats.values import RowError, folded
from apps.formats.workbooks.sheet import open_sheet
from apps.review.readers import bluesky, kinds, mastodon, post_columns, rows, x
from apps.review.readers.flat_posts import Layout, Row
from apps.review.readers.post_mapping import PostMapping
from apps.review.readers.quoting import list_at, value_at
from apps.review.readers.rows import LeftOut, PostRow

ACCEPTED = (
    "Posts are a table or JSON Lines of id, account, text and created_at, Reddit's comments or submissions, or saved "
    "replies of Mastodon's statuses, Bluesky's getAuthorFeed or X's API v2"
)
_FIRST_OBJECTS = 200
_FIRST_CHARACTERS = 1_000_000
Reader = Callable[[], PostRow | LeftOut]


def read_posts(path: Path, *, notes: Counter[str], **options: Any) -> Iterator[PostRow | BadRow]:
    """`options` are those of `ReadOptions`."""
    return PostsFile(path, ReadOptions(**options)).read(notes)


class PostsFile:
    """With `preview`, only the first rows of a workbook are read."""

    def __init__(self, path: Path, options: ReadOptions, *, preview: bool = False) -> None:
        self.options, self.source = options, Source(path, options.encoding, discreet=True)
        self.sheet = open_sheet(self.source, options.sheet, discreet=True, preview=preview)
        self.is_table = bool(self.sheet) or not _is_json(self.source)
        self.dropped: set[str] = set()  # the ids of flat posts that were left out
        self.wordless: dict[str, PostRow] = {}  # by id: those left out that only quote or show something

    @cached_property
    def mapping(self) -> PostMapping:
        if self.is_table:
            return PostMapping.of_table(self.sheet or self.source, self.options)
        options = self.options if self.is_flat else replace(self.options, remembered=None)
        return PostMapping.of_objects(self._first, options, self._named_later())

    @cached_property
    def is_flat(self) -> bool:
        """Whether it has columns to give roles to, which a network's own replies do not."""
        return self.is_table or (bool(self._first) and all(not _network(each) for each in self._first))

    @cached_property
    def _first(self) -> list[Row]:
        return list(islice(self._objects(stop=_FIRST_CHARACTERS), _FIRST_OBJECTS))

    def _objects(self, **limit: Any) -> Iterator[Row]:
        with suppress(FormatError):  # reading the file reports it
            for entry in documents.entries(self.source, Counter(), **limit):
                if isinstance(entry, JsonEntry) and isinstance(entry.value, dict):
                    yield entry.value

    def _named_later(self) -> list[str]:
        """Keys that were given a role, and that only objects after the first ones have."""
        wanted = {folded(name) for name in self.options.column_names() if not name.isdecimal() and "*" not in name}
        wanted -= {folded(key) for row in self._first for key in row}
        found: dict[str, str] = {}
        for row in self._objects() if wanted else ():
            found |= {folded(key): key for key in row if folded(key) in wanted}
            if len(found) == len(wanted):
                break
        return list(found.values())

    def read(self, notes: Counter[str]) -> Iterator[PostRow | BadRow]:
        self._check(notes)
        dates = Dates(self.options.date_order, self._written_dates)
        for entry in self._entries(notes):
            if isinstance(entry, BadRow):
                yield entry
                continue
            try:
                readers = self._readers(rows.mapping(entry.value, "each post"), dates, notes)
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
                    self.wordless |= {post.key: post} if post.context else {}
                else:
                    post.line = entry.line
                    yield post

    def _check(self, notes: Counter[str]) -> None:
        mapping = self.mapping
        if mapping.layout.lacking and (kind := kinds.of(self.sheet or self.source)) and kind is not kinds.Kind.POSTS:
            raise kinds.refusal(kind, "a file of posts", f"{ACCEPTED}.")
        if self.is_flat and mapping.layout.lacking:
            if len(mapping.grid.columns) < 2:
                raise FormatError(f"The file has no columns for an account and a text. {ACCEPTED}.")
            raise mapping.doubt or mapping.refusal()
        if mapping.doubt:
            raise mapping.doubt
        if self.is_table:
            unused = set(mapping.grid.columns) - set(mapping.layout.used)
            tally(notes, "columns left out", sum(any(row[name] for row in mapping.grid.sample) for name in unused))

    def _entries(self, notes: Counter[str]) -> Iterator[JsonEntry | BadRow]:
        if self.is_table:
            return self.mapping.grid.rows(notes, self.mapping.layout.used)
        return documents.entries(self.source, notes)

    def _layout(self, row: Row) -> Layout:
        return self.mapping.layout if self.is_table else self.mapping.layout_of(row)

    def _written_dates(self) -> Iterator[Any]:
        for entry in self._entries(Counter()):
            if isinstance(entry, JsonEntry) and isinstance(entry.value, dict):
                yield self._layout(entry.value).date(entry.value)

    def _readers(self, value: Row, dates: Dates, notes: Counter[str]) -> list[Reader]:
        """A function for each post in the value, so that one bad post does not lose the rest of its page."""
        if not self.is_table and (things := _reddit_things(value)) is not None:
            return [reader for thing in things for reader in self._readers(thing, dates, notes)]
        layout = self._layout(value)
        # A person who names the account's key has said that the object is flat, though it has X's author_id.
        is_said = layout.others.get("account") in self.mapping.said and not layout.lacking
        if not self.is_table and (network := _network(value)) and not (is_said and network is _x_post):
            return network(value, notes)
        if len(layout.lacking) > 1:
            raise RowError(f"this is not a post. {ACCEPTED}")
        return [partial(layout.post, value, dates, notes, self.dropped.add)]


def _is_json(source: Source) -> bool:
    """A broken first line does not make the rest a table, and a post that quotes JSON does not make a table JSON."""
    if documents.is_json(source):
        return True
    if not any(line.text.lstrip().startswith("{") for line in source.head):
        return False
    header = find_header(source, key=post_columns.USUAL["text"], known=post_columns.USUAL["account"], sure=True)
    return not (header and header.has_key)


def _network(value: Row) -> Callable[[Row, Counter[str]], list[Reader]] | None:
    """The reader for a network's own reply, or None for a flat object."""
    if isinstance(value.get("account"), dict) and ("content" in value or "text" not in value):
        return _mastodon_status
    if "account" in value or "subreddit" in value:
        return None
    if isinstance(value.get("post"), dict):
        return _bluesky_entry
    if x.is_post(value):
        return _x_post
    if any(isinstance(value.get(key), str) for key in post_columns.USUAL["text"] if key != "message"):
        return None
    if "feed" in value:
        return _bluesky_feed
    if value.keys() & {"data", "errors", "meta"}:
        return _x_page
    return _error if "error" in value or {"title", "status"} <= value.keys() else None


def _reddit_things(value: Row) -> list[Row] | None:
    """The comments and submissions in a reply of Reddit's API or of an archive of Reddit. None for anything else."""
    kind, data = value.get("kind"), value.get("data")
    if isinstance(data, list) and data and all(value_at(each, "subreddit") for each in data):
        return data
    if not isinstance(data, dict) or kind not in ("Listing", "t1", "t3", "more"):
        return None
    own = [data] if kind in ("t1", "t3") else []
    # The children of "more" are only the ids of comments that were not fetched.
    below = [each for each in (*list_at(data, "children"), data.get("replies")) if isinstance(each, dict)]
    return own + [thing for each in below for thing in _reddit_things(each) or ()]


def _mastodon_status(status: Row, notes: Counter[str]) -> list[Reader]:
    return [partial(mastodon.post, status)]


def _bluesky_entry(entry: Row, notes: Counter[str]) -> list[Reader]:
    return [partial(bluesky.post, entry)]


def _bluesky_feed(page: Row, notes: Counter[str]) -> list[Reader]:
    return [partial(bluesky.post, entry) for entry in rows.array(page["feed"], "feed")]


def _x_post(post: Row, notes: Counter[str]) -> list[Reader]:
    return [partial(x.post, post)]


def _x_page(page: Row, notes: Counter[str]) -> list[Reader]:
    included, data = x.includes(page), page.get("data")
    posts = [data] if isinstance(data, dict) else rows.array(data, "data")
    tally(notes, "answered or reposted posts left out", x.count_unused(posts, included))
    tally(notes, "errors in the saved replies", len(rows.array(page.get("errors"), "errors")))
    return [partial(x.post, post, included) for post in posts]


def _error(reply: Row, notes: Counter[str]) -> list[Reader]:
    notes["errors in the saved replies"] += 1
    return []
