"""One sheet of a workbook as rows of text."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from apps.formats.cells import MAX_COLUMNS, Fault, Row
from apps.formats.records import EmptyFile, FormatError
from apps.formats.source import HEAD_LINES, UNSTORABLE, Source
from apps.formats.values import folded, listed, shown
from apps.formats.workbooks import typed
from apps.formats.workbooks.markup import CLOSE, DAMAGED, OPEN, TEXT, Event, events, unescape
from apps.formats.workbooks.workbook import MAX_ROW, TOO_LONG, Tab, Workbook, is_workbook, text_until

ERROR = Fault("holds an error, such as #N/A or #NAME?, in place of a value", "error cells read as empty")
UNCALCULATED = Fault(
    "holds a formula without its result; open the workbook in a spreadsheet and save it again",
    "formulas without a result, read as empty",
)
UNSOUND = Fault("holds a NUL or half a character, which cannot be stored", "cells with a NUL, read as empty")
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})["']""")
_MOST_MERGES = 2_000_000
_PLAIN = typed.Style()


class Merge(NamedTuple):
    column: int
    last_line: int
    is_wide: bool


def open_sheet(source: Source, name: str | None, *, discreet: bool = False) -> "Sheet | None":
    """The sheet named or numbered, or else the only one with data. None if the file is no workbook.

    With `discreet`, no message quotes the name of a sheet.
    """
    if not is_workbook(source.path):
        return None
    book = Workbook(source.path)
    sheets = [Sheet(source, book, tab) for tab in book.tabs]

    def offered(some: list[Sheet]) -> str:
        if discreet:
            return "number " + ", ".join(str(sheets.index(each) + 1) for each in some[:40])
        return listed(each.tab.name for each in some)

    if name:
        named = [each for each in sheets if each.tab.name == name]
        named += [each for each in sheets if folded(each.tab.name) == folded(name)]
        named += [each for number, each in enumerate(sheets, 1) if str(number) == name.strip()]
        if not named:
            missing = "such sheet" if discreet else f"sheet {shown(name)}"
            raise FormatError(f"The workbook has no {missing}. It has {offered(sheets)}. Check --sheet.")
        if named[0].is_empty:
            raise FormatError("The sheet is empty. Check --sheet.")
        return named[0]
    filled = [each for each in sheets if not each.is_empty]
    if not filled:
        raise EmptyFile("The workbook is empty.")
    visible = [each for each in filled if not each.tab.hidden] or filled
    if len(visible) > 1:
        raise FormatError(f"Several sheets hold data: {offered(visible)}. Choose one with --sheet, or hide the others.")
    visible[0].hidden_others = len(filled) - 1
    return visible[0]


def reference(line: int, column: int) -> str:
    return f"{letters(column)}{line}"


@cache
def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


@cache
def _column(name: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", name):
        raise FormatError(DAMAGED)
    return sum(26**power * (ord(letter) - ord("A") + 1) for power, letter in enumerate(reversed(name))) - 1


class Sheet:
    def __init__(self, source: Source, book: Workbook, tab: Tab) -> None:
        self._source = source  # an unpacked file lasts as long as its source
        self._book, self.tab = book, tab
        self.hidden_others = 0

    @property
    def is_empty(self) -> bool:
        return next(self._written_rows(Counter()), None) is None

    @cached_property
    def head(self) -> list[Row]:
        """The rows that the header is looked for in."""
        head, size = [], 0
        for row in islice(self.rows(Counter()), HEAD_LINES):
            head.append(row)
            if (size := size + sum(map(len, row.cells))) > MAX_ROW // 10 and len(head) > 2:
                break
        return head

    @cached_property
    def merges(self) -> dict[int, list[Merge]]:
        """By first line. They follow the last row, so they take a pass of their own, which need parse nothing."""
        merges: dict[int, list[Merge]] = {}
        rest, count = b"", 0
        for chunk in self._book.chunks(self.tab.part):
            text, end = rest + chunk, 0
            for found in _MERGE.finditer(text) if b"mergeCell" in text else ():
                merge = Merge(_column(found[1].decode()), int(found[4]), found[1] != found[3])
                merges.setdefault(int(found[2]), []).append(merge)
                end, count = found.end(), count + 1
            if count > _MOST_MERGES:
                raise FormatError(f"The sheet has more than {_MOST_MERGES:,} merged cells. Unmerge them.")
            rest = text[max(end, len(text) - 200) :]
        return merges

    def rows(self, notes: Counter[str], *, below: int = 0) -> Iterator[Row]:
        """The rows that are not empty, each up to its last filled cell. A merged cell counts in each of its rows."""
        if self.hidden_others:
            notes["hidden sheets not read"] += self.hidden_others
        reaching: dict[int, tuple[int, str, Fault | None]] = {}
        for line, cells, faults in self._written_rows(notes):
            reaching = {column: each for column, each in reaching.items() if each[0] >= line}
            for column, (_, text, fault) in reaching.items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
                if fault:
                    faults[column] = fault
                if line > below:
                    notes["merged cells repeated in a further row"] += 1
            for column, last_line, is_wide in self.merges.get(line, ()):
                if column < len(cells):
                    reaching[column] = (last_line, cells[column], faults.get(column))
                    if is_wide and line > below:
                        notes["cells merged across columns, read in the first only"] += 1
            if line > below:
                yield Row(line, cells, faults)

    def _written_rows(self, notes: Counter[str]) -> Iterator[tuple[int, list[str], dict[int, Fault]]]:
        found = events(self._book.chunks(self.tab.part))
        cells: list[str] = []
        faults: dict[int, Fault] = {}
        line, column, size, is_hidden = 0, -1, 0, False
        try:
            for kind, tag, given in found:
                if kind == OPEN and tag == "c":
                    column = _column(given["r"].rstrip("0123456789")) if "r" in given else column + 1
                    if column >= MAX_COLUMNS:
                        raise FormatError(DAMAGED)
                    text, fault = self._cell(given, found, notes)
                    if (size := size + len(text)) > MAX_ROW:
                        raise FormatError(TOO_LONG)
                    if text or fault:
                        cells += [""] * (column + 1 - len(cells))
                        cells[column] = text
                    if fault:
                        faults[column] = fault
                elif kind == OPEN and tag == "row":
                    line, is_hidden = int(given.get("r", line + 1)), given.get("hidden") in ("1", "true")
                    cells, faults, column, size = [], {}, -1, 0
                elif kind == CLOSE and tag == "row" and (faults or any(map(str.strip, cells))):
                    if is_hidden:
                        notes["hidden rows, read like any other"] += 1
                    yield line, cells, faults
        except ValueError:
            raise FormatError(DAMAGED) from None

    def _cell(self, given: dict[str, str], found: Iterator[Event], notes: Counter[str]) -> tuple[str, Fault | None]:
        written: str | None = None
        is_formula = in_value = False
        for kind, tag, text in found:
            if kind == TEXT:
                if in_value and len(written := (written or "") + text) > MAX_ROW:
                    raise FormatError(TOO_LONG)
            elif tag == "v":
                written, in_value = written or "", kind == OPEN
            elif tag == "is":
                return _storable(text_until("c", found))
            elif tag == "f":
                is_formula = True
            elif tag == "c":
                break
        held = given.get("t", "n")
        # A program that cannot calculate writes nothing, or else a 0 and a request to calculate on opening.
        if is_formula and (written is None or (held == "n" and written in ("", "0" * self._book.never_calculated))):
            return "", UNCALCULATED
        if not written:
            return "", None
        if held == "n":
            style = self._book.styles.get(given.get("s", "0"), _PLAIN)
            if style.kind in ("date", "time"):
                notes["dates and times read as ISO 8601"] += 1
            return typed.as_text(written, style, from_1904=self._book.from_1904)
        if held == "b":
            return "TRUE" if written.strip() in ("1", "true") else "FALSE", None
        if held == "e":
            return "", ERROR
        return _storable(self._book.strings[int(written)] if held == "s" else unescape(written))


def _storable(text: str) -> tuple[str, Fault | None]:
    return ("", UNSOUND) if UNSTORABLE.search(text) else (text, None)
