"""The items of a zip: one tool's collection, a release, or files that are each read by their own content."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import repeat
from pathlib import PurePosixPath

from apps.formats import jsonl, members, text
from apps.formats.archives import Archive, ZipMember
from apps.formats.format import BestFormat, Format, Found, Match, column_options
from apps.formats.mapping.parts import Authorship, Part, authorship, titles_of
from apps.formats.records import EmptyFile, ReadOptions, Record, tally

_MAX_MANIFEST_BYTES = 10_000_000


@dataclass(frozen=True)
class ZipReader:
    archive: Archive
    formats: Sequence[Format]
    best_format: BestFormat
    named: Format | None  # by --format
    options: ReadOptions

    def rows(self, notes: Counter[str]) -> Found:
        archive, options = self.archive, self.options
        tally(notes, members.PASSED_OVER, len(archive.junk))
        if (format := self._collection) and format.read_archive:
            format.require_fit(options)
            return zip(repeat(format), format.read_archive(archive, options, notes))
        if splits := _release_splits(archive):
            return self._read_release(splits, notes)
        tally(notes, members.PASSED_OVER, len(archive.members) - len(self._files))
        return self._with_distinct_ids(self.authorship().read(self.parts(), options, notes), notes)

    @cached_property
    def _collection(self) -> Format | None:
        """The tool whose items are spread over the zip's files."""
        formats = [self.named] if self.named else self.formats
        return next((each for each in formats if each.match_archive and each.match_archive(self.archive)), None)

    @cached_property
    def _files(self) -> list[ZipMember]:
        """Without the codebook that often lies beside coders' files."""
        found = self.archive.members
        return [each for each in found if PurePosixPath(each.name).stem.lower() != "codebook"] or found

    def parts(self) -> list[Part]:
        """The files, if each is read by its own content."""
        if self._collection or _release_splits(self.archive):
            return []
        files = self._files
        read = self._read_only_file if len(files) == 1 else partial(self._read_member, named=self.named)
        titles = titles_of([each.name for each in files])
        return [Part(each.name, title, partial(read, each)) for each, title in zip(files, titles, strict=True)]

    def authorship(self) -> Authorship:
        return authorship(self.parts(), self.options, "files")

    def _read_release(self, splits: dict[str, ZipMember], notes: Counter[str]) -> Found:
        notes[members.PASSED_OVER] += len(self.archive.members) - len(splits)
        for split, member in splits.items():
            for format, row in self._read_member(member, self.options, notes, named=self.named or jsonl.FORMAT):
                if isinstance(row, Record):
                    row.meta.setdefault("split", split)
                yield format, row

    def _read_only_file(self, member: ZipMember, options: ReadOptions, notes: Counter[str]) -> Found:
        with members.opened(self.archive, member, options.encoding) as source:
            format = self.named or self.best_format(source, options)[0]
            yield from format.rows(source, options, notes)

    def _with_distinct_ids(self, rows: Found, notes: Counter[str]) -> Found:
        with members.distinct_ids(notes) as checked:
            yield from ((format, checked(row)) for format, row in rows)

    def _read_member(
        self, member: ZipMember, options: ReadOptions, notes: Counter[str], *, named: Format | None
    ) -> Found:
        with members.unless_empty(notes), members.opened(self.archive, member, options.encoding) as source:
            if source.is_blank:
                raise EmptyFile
            format, match = (named, Match.CERTAIN) if named else self.best_format(source, options)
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
