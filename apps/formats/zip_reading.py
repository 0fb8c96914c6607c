"""The items of a zip: one tool's collection, a release, or files that are each read by their own content."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import repeat

from apps.formats import jsonl, members, text, values
from apps.formats.archives import Archive, ZipMember
from apps.formats.format import Format, Found, Match, best_match, column_options
from apps.formats.records import EmptyFile, ReadOptions, Record, tally

_MAX_MANIFEST_BYTES = 10_000_000


@dataclass(frozen=True)
class ZipReader:
    archive: Archive
    formats: Sequence[Format]
    named: Format | None  # by --format
    options: ReadOptions
    notes: Counter[str]

    def rows(self) -> Found:
        archive, options, notes = self.archive, self.options, self.notes
        tally(notes, members.PASSED_OVER, len(archive.junk))
        for format in [self.named] if self.named else self.formats:
            if format.match_archive and format.read_archive and format.match_archive(archive):
                format.require_fit(options)
                return zip(repeat(format), format.read_archive(archive, options, notes))
        if splits := _release_splits(archive):
            return self._read_release(splits)
        return self._read_only_file() if len(archive.members) == 1 else self._read_files()

    def _read_release(self, splits: dict[str, ZipMember]) -> Found:
        self.notes[members.PASSED_OVER] += len(self.archive.members) - len(splits)
        for split, member in splits.items():
            for format, row in self._read_member(member, self.named or jsonl.FORMAT):
                if isinstance(row, Record):
                    row.meta.setdefault("split", split)
                yield format, row

    def _read_only_file(self) -> Found:
        with members.opened(self.archive, self.archive.members[0], self.options.encoding) as source:
            format = self.named or best_match(self.formats, source, self.options)[0]
            yield from format.rows(source, self.options, self.notes)

    def _read_files(self) -> Found:
        with closing(sqlite3.connect("", check_same_thread=False)) as used:  # on disk, so that memory stays flat
            used.execute("CREATE TABLE used (id TEXT PRIMARY KEY, text TEXT, file TEXT)")
            for member in self.archive.members:
                for format, row in self._read_member(member, self.named):
                    if isinstance(row, Record) and row.fallback_id and _is_id_taken(row, used):
                        row.id = row.fallback_id
                        self.notes["items given a new id, since an earlier file in the zip uses theirs"] += 1
                    yield format, row

    def _read_member(self, member: ZipMember, named: Format | None) -> Found:
        options, notes = self.options, self.notes
        with members.unless_empty(notes), members.opened(self.archive, member, options.encoding) as source:
            if source.is_blank:
                raise EmptyFile
            format, match = (named, Match.CERTAIN) if named else best_match(self.formats, source, options)
            # Prose with commas can pass for a table, so a .txt file is plain text unless another format fits well.
            if match < Match.LIKELY and member.name.lower().endswith(".txt") and not column_options(options):
                yield text.FORMAT, members.placed(text.document(source, member.name, notes), member)
            else:
                yield from ((format, members.placed(row, member)) for _, row in format.rows(source, options, notes))


def _release_splits(archive: Archive) -> dict[str, ZipMember]:
    """The file of each split, or nothing if the zip is not a release. It may lie inside a folder."""
    manifest = next((each for each in archive.members if each.name.rpartition("/")[2] == "manifest.json"), None)
    if manifest is None:
        return {}
    folder = manifest.name.removesuffix("manifest.json")
    by_name = {member.name: member for member in archive.members}
    try:
        names = [split["name"] for split in json.loads(archive.start_of(manifest, _MAX_MANIFEST_BYTES))["splits"]]
        return {name: by_name[path] for name in names if (path := folder + name + ".jsonl") in by_name}
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}


def _is_id_taken(record: Record, used: sqlite3.Connection) -> bool:
    """Whether another file of the zip has given the record's id to another text."""
    row = [record.id, values.digest(record.text), record.file]
    if used.execute("INSERT OR IGNORE INTO used VALUES (?, ?, ?)", row).rowcount:
        return False
    return bool(used.execute("SELECT 1 FROM used WHERE id = ? AND text != ? AND file != ?", row).fetchone())
