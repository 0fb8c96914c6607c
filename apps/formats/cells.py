"""Lines to rows of cells, and back.

The standard library's reader cannot say where a quote was left open or go on after it, and its limit on the
size of a cell is shared by the whole process.
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from apps.formats.records import BadRow, FormatError
from apps.formats.source import MAX_LINE, Line
from apps.formats.values import RowError

MAX_COLUMNS = 16_384
MAX_ROW_LINES = 50_000
INSIDE_QUOTES = re.compile(r'[^"]*+(?:""[^"]*+)*+')
SPACES = re.compile(" *")
# Every delimiter is quoted, so that a spreadsheet that splits at another one cannot start a cell within a text.
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s|\s$')


@dataclass(frozen=True)
class Dialect:
    delimiter: str | None  # None in a table of one column
    padded: bool = False  # a space follows every delimiter


class Fault(NamedTuple):
    """What is wrong with one cell of a workbook."""

    cause: str  # for refusing its row, where the cell is needed
    note: str  # for the report, where it is not


class Row(NamedTuple):
    line: int
    cells: list[str]
    faults: Mapping[int, Fault] = MappingProxyType({})


def join_row(cells: Iterable[str]) -> str:
    return (
        ",".join('"' + cell.replace('"', '""') + '"' if NEEDS_QUOTES.search(cell) else cell for cell in cells) + "\r\n"
    )


def split_rows(lines: Iterable[Line], dialect: Dialect, notes: Counter[str]) -> Iterator[Row | BadRow]:
    """After a row with broken quotes, reading goes on at its second line, so that it swallows no other."""
    feed = _Feed(lines)
    while first := feed.next():
        taken = [first]
        try:
            cells = _split(taken, feed, dialect, notes)
        except RowError as error:
            feed.put_back(taken)
            yield BadRow(first.number, first.fault or str(error))
            continue
        if faulty := next((line for line in taken if line.fault), None):
            yield BadRow(faulty.number, str(faulty.fault))
            continue
        if len(taken) > 1 and len(cells) > 1 and dialect.delimiter:
            # Two stray quotes can pair up into a valid row, which only a person can tell from a meant one.
            widths = {line.text.count(dialect.delimiter) + 1 for line in taken}
            if widths == {len(cells)}:
                notes["quoted cells spanning lines that look like rows"] += 1
        yield Row(first.number, cells)


class _Feed:
    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = iter(lines)
        self._again: deque[Line] = deque()
        # Reading lines again is rationed: a file where every quote stays open would take quadratic time.
        self._ration = 3 * MAX_LINE

    def next(self) -> Line | None:
        return self._again.popleft() if self._again else next(self._lines, None)

    def put_back(self, taken: list[Line]) -> None:
        self._ration -= sum(len(line.text) + 100 for line in taken[1:])
        if self._ration < 0:
            raise FormatError(f"line {taken[0].number}: too many quotes are left open to tell the rows apart.")
        self._again.extendleft(reversed(taken[1:]))


def _split(taken: list[Line], feed: _Feed, dialect: Dialect, notes: Counter[str]) -> list[str]:
    """The cells of the row that starts on taken[0]. Further lines that it uses are added to `taken`."""
    text, delimiter = taken[0].text, dialect.delimiter
    if '"' not in text and not dialect.padded:
        text = text.rstrip("\r\n")
        return text.split(delimiter) if delimiter else [text]
    cells: list[str] = []
    at = size = 0
    while True:
        if dialect.padded and cells and text.startswith(" ", at):
            at += 1
        start = at
        if text.startswith('"', at):
            parts, opened_on = [], len(taken)
            at += 1
            while (end := _skip(INSIDE_QUOTES, text, at)) == len(text):
                parts.append(text[at:])
                size += len(text)
                if size > MAX_LINE or len(taken) > MAX_ROW_LINES or not (line := feed.next()):
                    raise RowError(f"the quote that opens cell {len(cells) + 1} is never closed")
                taken.append(line)
                text, at = line.text, 0
            parts.append(text[at:end])
            at = _skip(SPACES, text, end + 1)
            if text[at : at + 1] in ("", "\r", "\n", delimiter):
                cells.append("".join(parts).replace('""', '"'))
                if text[at : at + 1] != delimiter:
                    return cells
                at += 1
                continue
            if len(taken) > opened_on:
                raise RowError(f"the quote that opens cell {len(cells) + 1} is not closed where a cell ends")
            if delimiter not in ("\t", None):
                raise RowError(f'cell {len(cells) + 1} goes on after its closing quote; write "" for a quote within')
            # Tab-separated files and lists are often written with no quoting at all.
            notes["cells whose opening quote was read as text"] += 1
        at = text.find(delimiter, start) if delimiter else -1
        if at < 0:
            return [*cells, text[start:].rstrip("\r\n")]
        cells.append(text[start:at])
        at += 1


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
