"""Formats from plug-ins. They read and write lines of the native file, which are checked as that file's are."""

import codecs
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from apps.core import plugins
from apps.core.errors import Refused
from apps.formats import format as built_in
from apps.formats import losses, native, values
from apps.formats.losses import Field
from apps.formats.records import ANSWER_KEYS, BadRow, FormatError, Layout, ReadOptions, Record, RowNumber
from apps.formats.shapes import nested_shapes
from apps.formats.source import Source
from apps.formats.values import RowError

log = logging.getLogger(__name__)
_START_BYTES = 4096
# Files that a built-in format reads without being sure of them. A plug-in that claims these would claim anything.
_ORDINARY_FILES = (b"The bus was late again.\nNobody said why.\n", b"north,12,yes\nsouth,7,no\n")
_HELD = {
    "meta": Field.METADATA,
    "mention": Field.MENTION,
    "parts": Field.PARTS,
    "annotations": Field.ANNOTATIONS,
    "prediction": Field.PREDICTION,
}


class File:
    """A file that is being imported. For a preview, it may be only the file's beginning."""

    def __init__(self, source: Source, notes: Counter[str]) -> None:
        self._source, self._notes = source, notes
        self._line = 0
        self._damaged: list[BadRow] = []

    @property
    def path(self) -> Path:
        """Where its bytes are, unpacked if it came in a zip or a gzip."""
        return self._source.path

    def lines(self) -> Iterator[str]:
        """Its lines, decoded and without their ends. A bad row is then reported by its line's number."""
        for line in self._source.lines(self._notes):
            self._line = line.number
            if line.fault:
                self._damaged.append(BadRow(line.number, line.fault))
            else:
                yield line.text.rstrip("\r\n")


@dataclass(frozen=True, kw_only=True)
class Format:
    """A file format, for the entry point group `doubleread.formats`. The entry point's name is the format's.

    title: what pages call it.
    extension: of an exported file, without the dot.
    kinds: of question, whose answers it holds: any of "label", "labels" and "spans".
    read: yields each item as a dict, shaped as a line of the native file. For a row that it cannot read, it yields a
        `FormatError`, and for a file that it cannot read, it raises one.
    recognises: is given the first 4,096 bytes of a file of which no built-in format is sure. Without it, the format
        must be named.
    write: turns such dicts into the pieces of a file, as bytes or as text for UTF-8. Without it, there is no export.
    writes: the keys of an item that `write` keeps, besides "text". It is given only these, and an export reports the
        rest as lost. With "final" as the only kind of answer, it is given only the items that have one.
    about: a sentence on what an export holds.
    """

    title: str
    extension: str
    kinds: Sequence[str]
    read: Callable[[File], Iterable[dict[str, Any] | FormatError]]
    recognises: Callable[[bytes], bool] | None = None
    write: Callable[[Iterator[dict[str, Any]]], Iterable[bytes | str]] | None = None
    writes: Sequence[str] = ("final",)
    about: str = ""


def adapt(given: Any, name: str, package: str) -> built_in.Format:
    if not isinstance(given, Format):
        raise plugins.Unfit("its entry point must name a `doubleread.plugins.Format`")
    if not set(given.writes) <= (known := {"id", "final", *_HELD}):
        raise plugins.Unfit(f"its `writes` must be a list of any of {', '.join(sorted(known))}")
    if not (given.extension.isascii() and given.extension.replace(".", "").isalnum()):
        raise plugins.Unfit("its `extension` must be letters and digits")
    if given.recognises and any(map(given.recognises, _ORDINARY_FILES)):
        raise plugins.Unfit("its `recognises` claims plain text or a table, which are not its own")
    guarded = _Guarded(given, f"The format “{name}” of the plug-in {package}")
    return built_in.Format(
        name,
        str(given.title),
        given.extension,
        "application/octet-stream",
        guarded.match,
        guarded.read,
        guarded.write if given.write else None,
        plugins.check_kinds(given.kinds, ANSWER_KEYS),
        keeps=f"{given.about} From the plug-in {package}.".strip(),
        package=package,
    )


@dataclass(frozen=True)
class _Guarded:
    format: Format
    subject: str  # of a sentence on its fault

    def match(self, source: Source, options: ReadOptions) -> built_in.Match:
        with source.path.open("rb") as file:
            start = file.read(_START_BYTES).removeprefix(codecs.BOM_UTF8)
        try:
            if self.format.recognises and self.format.recognises(start):
                return built_in.Match.LIKELY
        except plugins.FAILURES as error:
            log.warning("%s could not tell whether a file is its own: %s.", self.subject, plugins.cause(error))
        return built_in.Match.NO

    def read(self, source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
        built_in.refuse_columns(options, self.format.title, "another --format")
        file, shapes = File(source, notes), nested_shapes(options)
        for number, row in enumerate(self._rows(file), 1):
            while file._damaged:
                yield file._damaged.pop(0)
            line = file._line or RowNumber(number)
            if isinstance(row, FormatError):
                yield BadRow(line, str(row)[:300])
                continue
            try:
                yield native.to_record(_as_json(row), line, notes, shapes)
            except RowError as error:
                yield BadRow(line, f"{error} ({self.subject.replace('The', 'read by the', 1)})")
        yield from file._damaged

    def _rows(self, file: File) -> Iterator[Any]:
        try:
            yield from self.format.read(file)
        except FormatError as error:
            raise FormatError(f"{self.subject} cannot read the file: {error}") from error
        except plugins.FAILURES as error:
            place = f" on line {file._line}" if file._line else ""
            log.warning("%s failed", self.subject, exc_info=error)
            raise FormatError(f"{self.subject} failed{place} with {plugins.cause(error)}.") from error

    def write(self, records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
        pieces = self._pieces(records, notes)
        # Most faults show at once, while they can still be told in place of a download.
        return chain([next(pieces, b"")], pieces)

    def _pieces(self, records: Iterable[Record], notes: Counter[str]) -> Iterator[bytes]:
        assert self.format.write
        ours: list[Exception] = []  # raised through the plug-in, but no fault of its own

        def items() -> Iterator[dict[str, Any]]:
            try:
                yield from self._items(records, notes)
            except Exception as error:
                ours.append(error)
                raise

        try:
            for piece in self.format.write(given := items()):
                yield piece.encode() if isinstance(piece, str) else bytes(memoryview(piece))
        except plugins.FAILURES as error:
            if not ours:
                log.warning("%s failed", self.subject, exc_info=error)
                raise Refused(f"{self.subject} failed with {plugins.cause(error)}.") from error
        if ours:
            raise ours[0]
        if next(given, None) is not None:
            raise Refused(f"{self.subject} stopped before the last item.")

    def _items(self, records: Iterable[Record], notes: Counter[str]) -> Iterator[dict[str, Any]]:
        keys = {"text", *self.format.writes}
        kept = [field for key, field in _HELD.items() if key in keys]
        needs_final = "final" in keys and keys.isdisjoint(("annotations", "prediction"))
        for record in records:
            if needs_final and not record.final:
                notes["items without a final not written"] += 1
                continue
            losses.count(record, notes, kept=kept)
            if record.final and "final" not in keys:
                notes["finals not written"] += 1
            item = native.from_record(replace(record, is_unshown=False))  # or it would have no "prediction"
            # Only the answers themselves, since their details have been counted as lost.
            if record.final:
                item["final"] = record.final.answer
            item["annotations"] = [{"annotator": it.annotator, **it.answer} for it in record.annotations if not it.late]
            yield {key: value for key, value in item.items() if key in keys}


def _as_json(row: Any) -> dict[str, Any]:
    """Through JSON and back, so that it is checked for all that a line of a file is."""
    try:
        item = values.mapping(values.parse_json(json.dumps(row, allow_nan=False)), "an item")
    except (TypeError, ValueError, RecursionError) as error:
        raise RowError(f"the item is not JSON: {error}") from None
    if unknown := item.keys() - set(native.KEYS):
        raise RowError(f"an item has no key {values.shown(min(unknown))}")
    return item
