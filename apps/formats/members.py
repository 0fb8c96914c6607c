"""For readers of the files in a zip: opening one, naming it in errors, and taking it whole as an item."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from apps.core import limits
from apps.formats import values
from apps.formats.archives import Archive, ZipMember
from apps.formats.doubts import Doubt
from apps.formats.encoding import is_clearly_utf8
from apps.formats.records import BadRow, EmptyFile, FormatError, Record
from apps.formats.source import Source
from apps.formats.values import MAX_ID, RowError

PASSED_OVER = "files in the zip passed over, since they hold no items"


@contextmanager
def opened(archive: Archive, member: ZipMember, encoding: str | None) -> Iterator[Source]:
    with archive.unpacked(member) as path, naming(member):
        # One encoding is named for the whole zip, although only some of its files may need it.
        yield Source(path, None if encoding and is_clearly_utf8(path) else encoding)


@contextmanager
def naming(member: ZipMember) -> Iterator[None]:
    """Begin the message of any FormatError with the member's name."""
    try:
        yield
    except Doubt as doubt:
        raise doubt.within(member.name) from doubt
    except FormatError as error:
        raise (EmptyFile if isinstance(error, EmptyFile) else FormatError)(f"In {member.name}: {error}") from error


def placed(row: Record | BadRow, member: ZipMember) -> Record | BadRow:
    """Record which member the row came from."""
    if isinstance(row, BadRow):
        return row.within(member.name)
    row.file = member.name
    return row


@contextmanager
def unless_empty(notes: Counter[str]) -> Iterator[None]:
    """Count an empty member as passed over, in place of raising EmptyFile."""
    try:
        yield
    except EmptyFile:
        notes[PASSED_OVER] += 1


@contextmanager
def distinct_ids(notes: Counter[str]) -> Iterator[Callable[[Record | BadRow], Record | BadRow]]:
    """A function that gives a record its fallback id, if an earlier file has given its own id to another text."""
    with closing(sqlite3.connect("", check_same_thread=False)) as used:  # on disk, so that memory stays flat
        used.execute("CREATE TABLE used (id TEXT PRIMARY KEY, text TEXT, file TEXT)")

        def checked(row: Record | BadRow) -> Record | BadRow:
            if isinstance(row, Record) and row.fallback_id and _is_id_taken(row, used):
                row.id = row.fallback_id
                notes["items given a new id, since an earlier file in the zip uses theirs"] += 1
            return row

        yield checked


def _is_id_taken(record: Record, used: sqlite3.Connection) -> bool:
    row = [record.id, values.digest(record.text), record.file]
    if used.execute("INSERT OR IGNORE INTO used VALUES (?, ?, ?)", row).rowcount:
        return False
    return bool(used.execute("SELECT 1 FROM used WHERE id = ? AND text != ? AND file != ?", row).fetchone())


def whole_text(source: Source, notes: Counter[str]) -> str:
    """The file as one text, with its line ends unchanged. Raises RowError."""
    parts, size, most = [], 0, limits.TEXT.value
    for line in source.lines(notes):
        if line.fault:
            raise RowError(f"on line {line.number}, {line.fault}")
        if (size := size + len(line.text)) > most:
            raise RowError(f"the text is longer than {limits.TEXT}")
        parts.append(line.text)
    return "".join(parts)


def named_record(name: str, text: str, *, file: str, line: int = 1) -> Record:
    """An item whose id is its document's name. Another archive may use that name, so it has a fallback id too."""
    digest = values.digest(name, text)
    usable = name.strip() and len(name) <= MAX_ID
    return Record(text, id=name if usable else digest, fallback_id=digest, line=line, file=file)
