"""Lines of CSV to rows of cells, and back."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from apps.formats.records import BadRow, FormatError
from apps.formats.source import MAX_LINE, Line

MAX_COLUMNS = 16_384
MAX_ROW_LINES = 50_000
# Every delimiter is quoted, so that a spreadsheet that splits at another one cannot start a cell within a text.
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s|\s$')

csv.field_size_limit(MAX_LINE)


@dataclass(frozen=True)
class Dialect:
    delimiter: str | None  # None in a table of one column
    padded: bool = False  # a space follows every delimiter

    def reader(self, lines: Iterable[str], **options: Any) -> Iterator[list[str]]:
        # A line with a NUL is refused anyway, so NUL can stand for no delimiter.
        return csv.reader(lines, delimiter=self.delimiter or "\x00", skipinitialspace=self.padded, **options)


class Fault(NamedTuple):
    """What is wrong with one cell of a workbook."""

    cause: str  # for refusing its row, where the cell is needed
    note: str  # for the report, where it is not


class Row(NamedTuple):
    line: int
    cells: list[str]
    faults: Mapping[int, Fault] = MappingProxyType({})


def join_row(cells: Iterable[str]) -> str:
    return ",".join(map(quoted, cells)) + "\r\n"


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if NEEDS_QUOTES.search(cell) else cell


def split_rows(lines: Iterable[Line], dialect: Dialect, notes: Counter[str]) -> Iterator[Row | BadRow]:
    """After a row with broken quotes, reading resumes at its second line, so that it swallows no other row."""
    feed = _LineFeed(lines)
    reader = dialect.reader(feed, strict=True)
    while True:
        taken = feed.start_row()
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error:
            first, last = taken[0], taken[-1]
            if (mended := _without_spaces_after_quotes(last.text, dialect)) != last.text:
                feed.put_back([*taken[:-1], last._replace(text=mended)])
                continue
            is_unclosed = len(taken) > 1 or feed.ran_out
            if is_unclosed or dialect.delimiter not in ("\t", None):
                feed.put_back(taken[1:])
                yield BadRow(first.number, first.fault or _quote_error(first.text, dialect, is_unclosed))
                continue
            # Tab-separated files and lists are often written with no quoting at all.
            notes["rows whose quotes were read as text"] += 1
            cells = next(dialect.reader([first.text], quoting=csv.QUOTE_NONE))
        if faulty := next((line for line in taken if line.fault), None):
            yield BadRow(faulty.number, str(faulty.fault))
            continue
        if len(taken) > 1 and len(cells) > 1 and dialect.delimiter:
            # Two stray quotes can pair up into a valid row. Only a person can tell whether that was meant.
            widths = {line.text.count(dialect.delimiter) + 1 for line in taken}
            if widths == {len(cells)}:
                notes["quoted cells spanning lines that look like rows"] += 1
        yield Row(taken[0].number, cells or [""])


def _without_spaces_after_quotes(text: str, dialect: Dialect) -> str:
    """People type spaces between a closing quote and the delimiter, which `csv` refuses."""
    delimiter = re.escape(dialect.delimiter or "")
    return re.sub(rf'(?<=[^"{delimiter}])((?:"")*+") +(?=[{delimiter}\r\n]|$)', r"\1", text)


def _quote_error(first_line: str, dialect: Dialect, is_unclosed: bool) -> str:
    if is_unclosed:
        return f"the quote that opens cell {len(next(dialect.reader([first_line])))} is not closed where a cell ends"
    return 'a cell goes on after its closing quote; write "" for a quote within'


class _LineFeed:
    """Hands lines to `csv`, and remembers those of the present row, so that they can be read again."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = iter(lines)
        self._again: deque[Line] = deque()
        # How many characters may be read again. A quote left open in every row would otherwise take quadratic time.
        self._budget = 3 * MAX_LINE
        self.start_row()

    def start_row(self) -> list[Line]:
        """The list that will receive the row's lines."""
        self._taken: list[Line] = []
        self._size, self.ran_out = 0, False
        return self._taken

    def __iter__(self) -> "_LineFeed":
        return self

    def __next__(self) -> str:
        is_too_long = self._size > MAX_LINE or len(self._taken) > MAX_ROW_LINES
        if is_too_long or not (line := self._again.popleft() if self._again else next(self._lines, None)):
            self.ran_out = True
            raise StopIteration
        self._taken.append(line)
        self._size += len(line.text)
        return line.text

    def put_back(self, lines: list[Line]) -> None:
        if len(self._taken) > 1:
            self._budget -= sum(len(line.text) + 100 for line in lines)
        if self._budget < 0:
            raise FormatError(f"line {self._taken[0].number}: too many quotes are left open to tell the rows apart.")
        self._again.extendleft(reversed(lines))
