"""What the readers of a zip's members share: places, ids and whole documents."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from apps.formats import limits
from apps.formats.archives import Archive, Member
from apps.formats.records import EmptyFile, FormatError, Record
from apps.formats.source import Source
from apps.formats.values import MAX_ID, RowError

PASSED_OVER = "files in the zip passed over, since they hold no items"


class Ids:
    """The ids that are unique only within a file, on disk so that memory stays flat."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE used (id TEXT PRIMARY KEY, text BLOB, file TEXT)")

    def close(self) -> None:
        self._database.close()

    def respare(self, record: Record) -> bool:
        """Give the record its spare id if another file has its id with another text."""
        if not record.spare_id or record.id is None:
            return False
        row = [record.id, hashlib.blake2b(record.text.encode(), digest_size=8).digest(), record.file]
        if self._database.execute("INSERT OR IGNORE INTO used VALUES (?, ?, ?)", row).rowcount:
            return False
        other = "SELECT 1 FROM used WHERE id = ? AND text != ? AND file != ?"
        if taken := self._database.execute(other, row).fetchone():
            record.id = record.spare_id
        return bool(taken)


@contextmanager
def opened(archive: Archive, member: Member, encoding: str | None) -> Iterator[Source]:
    with archive.unpacked(member) as path, naming(member):
        yield Source(path, encoding)


@contextmanager
def naming(member: Member) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise (EmptyFile if isinstance(error, EmptyFile) else FormatError)(f"In {member.name}: {error}") from error


def whole_text(source: Source, notes: Counter[str]) -> str:
    """With its line ends as they are. Raises RowError."""
    parts, size, most = [], 0, limits.TEXT.value
    for line in source.lines(notes):
        if line.fault:
            raise RowError(f"on line {line.number}, {line.fault}")
        if (size := size + len(line.text)) > most:
            raise RowError(f"the text is longer than {limits.TEXT}")
        parts.append(line.text)
    return "".join(parts)


def named_record(name: str, text: str, *, file: str, line: int = 1) -> Record:
    """Another archive may use the same names, so a spare id comes with it."""
    digest = hashlib.blake2b(json.dumps([name, text]).encode(), digest_size=8).hexdigest()
    usable = name.strip() and len(name) <= MAX_ID
    return Record(text, id=name if usable else digest, spare_id=digest, line=line, file=file)
