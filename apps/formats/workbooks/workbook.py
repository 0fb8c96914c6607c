"""A workbook's parts: its sheets' names, its styles and its shared strings."""

import posixpath
import tempfile
import weakref
import zipfile
import zlib
from array import array
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from apps.core import limits
from apps.formats.records import FormatError
from apps.formats.source import MAX_LINE
from apps.formats.workbooks import typed
from apps.formats.workbooks.markup import CLOSE, DAMAGED, OPEN, TEXT, Event, events, unescape

MAX_ROW = MAX_LINE  # characters
TOO_LONG = f"A row of the workbook holds more than {MAX_ROW:,} characters."
_BOOK = "xl/workbook.xml"
_CHUNK = 1 << 16
_MOST_ENTRIES = 200_000  # sheets or styles; Excel allows 65,490 styles
_UNREADABLE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, KeyError)


class Tab(NamedTuple):
    name: str
    part: str
    hidden: bool


def is_workbook(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                return False
        with zipfile.ZipFile(path) as archive:
            return _BOOK in map(_part_name, archive.namelist())
    except _UNREADABLE:
        return False


def _part_name(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").lower()


class Workbook:
    def __init__(self, path: Path) -> None:
        if not is_workbook(path):
            raise FormatError(DAMAGED)
        self._path = path
        with zipfile.ZipFile(path) as archive:
            self._parts = {_part_name(each.filename): each for each in archive.infolist()}
        # zipfile reads no more of a part than its stated size, so that can be trusted.
        if sum(each.file_size for each in self._parts.values()) > limits.UNPACKED.bytes:
            raise FormatError(f"Unpacked, the workbook is larger than {limits.UNPACKED}.")
        self.tabs: list[Tab] = []
        self.from_1904 = self.never_calculated = False
        self._by_kind: dict[str, str] = {}
        self._read_book()
        self.strings = SharedStrings(self._events_of("sharedStrings"))

    def chunks(self, part: str) -> Iterator[bytes]:
        try:
            with zipfile.ZipFile(self._path) as archive, archive.open(self._parts[part].filename) as file:
                while chunk := file.read(_CHUNK):
                    yield chunk
        except _UNREADABLE:
            raise FormatError(DAMAGED) from None

    def _events_of(self, kind: str) -> Iterator[Event]:
        part = self._by_kind.get(kind)
        return events(self.chunks(part)) if part and part in self._parts else iter(())

    def _read_book(self) -> None:
        sheets = {}
        for tag, given in _tags(events(self.chunks("xl/_rels/workbook.xml.rels"))):
            if tag == "Relationship":
                kind = given.get("Type", "").rpartition("/")[2]
                part = _part_name(posixpath.normpath(posixpath.join("xl", given.get("Target", ""))))
                self._by_kind[kind] = part
                if kind == "worksheet":
                    sheets[given.get("Id")] = part
        for tag, given in _tags(events(self.chunks(_BOOK))):
            if tag == "workbookPr":
                self.from_1904 |= given.get("date1904") in ("1", "true")
            elif tag == "calcPr":
                self.never_calculated = given.get("fullCalcOnLoad") in ("1", "true")
            elif tag == "sheet":
                link = next((to for key, to in given.items() if key.endswith(":id")), "")
                if link in sheets:  # else a chart
                    is_hidden = given.get("state", "visible") != "visible"
                    self.tabs.append(Tab(given.get("name", ""), sheets[link], is_hidden))

    @cached_property
    def styles(self) -> dict[str, typed.Style]:
        """By the number that a cell gives as `s`."""
        codes: dict[str, str] = {}
        styles: dict[str, typed.Style] = {}
        section = ""
        for tag, given in _tags(self._events_of("styles"), most=10 * _MOST_ENTRIES):
            number = given.get("numFmtId", "0")
            if tag in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
                section = tag
            elif (section, tag) == ("numFmts", "numFmt"):
                codes[number] = given.get("formatCode", "")[:255]
            elif (section, tag) == ("cellXfs", "xf"):
                built_in = int(number) if number.isdecimal() and len(number) < 4 else 0
                styles[str(len(styles))] = typed.style(built_in, codes.get(number))
        return styles


def _tags(found: Iterator[Event], most: int = _MOST_ENTRIES) -> Iterator[tuple[str, dict[str, str]]]:
    for count, (_, tag, given) in enumerate(event for event in found if event[0] == OPEN):
        if count > most:
            raise FormatError(DAMAGED)
        yield tag, given


def text_until(end: str, found: Iterator[Event]) -> str:
    """The text of a string whose opening tag has been read: its runs joined, without Japanese reading aids."""
    parts: list[str] = []
    size, inside, is_aid = 0, False, False
    for kind, tag, text in found:
        if kind == TEXT:
            if inside:
                parts.append(text)
                if (size := size + len(text)) > MAX_ROW:
                    raise FormatError(TOO_LONG)
        elif tag in ("t", "v"):
            inside = kind == OPEN and not is_aid
        elif tag == "rPh":
            is_aid = kind == OPEN
        elif kind == CLOSE and tag == end:
            break
    return unescape("".join(parts))


class SharedStrings:
    """Any cell may point to any of them, so they wait on disk. They are parsed only as far as they are asked for."""

    def __init__(self, found: Iterator[Event]) -> None:
        self._events = found
        self._ends = array("Q", [0])
        self._file = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __getitem__(self, index: int) -> str:
        if index < 0:
            raise FormatError(DAMAGED)
        while len(self._ends) < index + 2:
            if not any(kind == OPEN and tag == "si" for kind, tag, _ in self._events):
                raise FormatError(DAMAGED)
            self._file.seek(self._ends[-1])
            size = self._file.write(text_until("si", self._events).encode("utf-8", "surrogatepass"))
            self._ends.append(self._ends[-1] + size)
        self._file.seek(self._ends[index])
        return self._file.read(self._ends[index + 1] - self._ends[index]).decode("utf-8", "surrogatepass")
