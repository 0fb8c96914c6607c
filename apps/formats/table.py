"""A table as people save it: finds the delimiter and the header, and streams the rows beneath."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import dropwhile

from apps.formats.cells import Dialect, Row, split_rows
from apps.formats.records import BadRow, FormatError
from apps.formats.source import Line, Source
from apps.formats.values import folded, listed, shown

DELIMITERS = (",", ";", "\t", "|")  # the bar only to refuse it: it joins the values within a cell
MAX_TITLE_ROWS = 10
MAX_COLUMNS = 16_384
COLUMN_NAME = re.compile(r"(?=.*[^\W\d_])[^.!?\n]{1,40}|\S*[^\W\d_]\S*\w")
THOUSANDS = re.compile(r"[^\W\d_].*\d,\d{3}\b|\d+,\d{3} ")


@dataclass(frozen=True)
class Header:
    line: int
    dialect: Dialect
    cells: list[str]
    sample: list[list[str]]  # the first rows beneath
    has_key: bool  # names one of the columns that the reader was looking for


def find_header(source: Source, *, key: Collection[str], known: Collection[str], sure: bool) -> Header | None:
    """The row that names a `key` column or, failing that, heads what looks like a table. None for prose.

    `known` are the reader's other columns. `sure` says that the file is meant as a table: then there is a header.
    """
    keys = {folded(name) for name in key}
    names = keys | {folded(name) for name in known}
    lines = [Line(line.number, line.text) for line in source.head]
    ranked = []
    for delimiter in DELIMITERS:
        rows = [row for row in _sample(lines, Dialect(delimiter)) if _filled(row.cells)]
        for index, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
            cells = {folded(cell) for cell in row.cells}
            has_key, familiar = bool(cells & keys), len(cells & names)
            if _is_header(rows, index, delimiter, has_key, familiar, sure):
                ranked.append(((has_key, familiar, -row.line, len(row.cells)), row, delimiter))
            # Below a row that could itself be the header, a cell saying "text" is data.
            width = len(row.cells)
            if _names(row.cells) > 1 and not _is_spaced(row.cells) and _share(rows[index + 1 :], width) > 0.5:
                break
    if not ranked:
        return _header(lines, lines[0].number, ",", has_key=False) if sure else None
    rank, row, delimiter = max(ranked, key=lambda each: each[0])
    return _header(lines, row.line, delimiter, has_key=rank[0])


def _is_header(rows: list[Row], index: int, delimiter: str, has_key: bool, familiar: int, sure: bool) -> bool:
    row, below = rows[index], rows[index + 1 :]
    width = len(row.cells)
    if familiar > 1 and (index == 0 or not _is_spaced(row.cells)):
        return True
    if width == 1:
        # A lone word further down a list is an entry, unless a gap sets the lines above it off as a title.
        titled = 0 < index <= 4 and row.line > rows[index - 1].line + 1
        return has_key and (index == 0 or titled or sure)
    fit = _share(below, width)
    if delimiter != "\t" and _is_spaced(row.cells):
        # Prose puts a space after its commas, so this needs more evidence.
        snake_case = width > 2 and all(re.fullmatch(r" ?[a-z_\d]+", cell) for cell in row.cells)
        return (has_key and sure) or (bool(familiar or snake_case) and _names(row.cells) == width and fit >= 0.8)
    if has_key or (familiar and index == 0 and _names(row.cells)):
        return True
    if _filled(row.cells) < 2 or (width == 2 and THOUSANDS.match(delimiter.join(row.cells))):
        return False
    if index == 0 and not below:
        return _names(row.cells) == width
    if _names(row.cells):
        return fit >= 0.5 and (index == 0 or len(below) > index or bool(familiar))
    return index == 0 and fit >= 0.9


def _header(lines: list[Line], number: int, delimiter: str, *, has_key: bool) -> Header:
    lines = [line for line in lines if line.number >= number]
    rows = _sample(lines, Dialect(delimiter))
    dialect = Dialect(delimiter)
    if not rows or len(rows[0].cells) == 1:
        dialect = Dialect(None)
    elif all(_is_spaced(row.cells) for row in rows[:1]):
        # Only if the rows have the space too: else it is a slip in the header, and a text keeps its own.
        padded = Dialect(delimiter, padded=True)
        texts = {line.number: line.text for line in lines}
        beneath = [row for row in _sample(lines, padded)[1:] if _filled(row.cells) > 1]
        if all(texts[row.line].count(delimiter + " ") >= _filled(row.cells[1:]) for row in beneath) and all(
            _is_spaced(row.cells) for row in rows[1:] if '"' not in texts[row.line] and _filled(row.cells[1:])
        ):
            dialect = padded
    cells = [row.cells for row in _sample(lines, dialect) if _filled(row.cells)] or [[""]]
    return Header(number, dialect, cells[0], cells[1:], has_key)


def _sample(lines: list[Line], dialect: Dialect) -> list[Row]:
    return [row for row in split_rows(lines, dialect, Counter()) if isinstance(row, Row)]


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _names(cells: list[str]) -> int:
    """How many cells are filled, if every one of them could be a column's name."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return len(filled) if all(len(cell) <= 80 and COLUMN_NAME.fullmatch(cell) for cell in filled) else 0


def _is_spaced(cells: list[str]) -> bool:
    return any(cells[1:]) and all(cell.startswith(" ") for cell in cells[1:] if cell)


def _share(rows: list[Row], width: int) -> float:
    return sum(len(row.cells) == width for row in rows) / len(rows) if rows else 0


class Table:
    def __init__(self, source: Source, *, key: Collection[str], known: Collection[str]) -> None:
        header = find_header(source, key=key, known=known, sure=True)
        assert header is not None
        self.source, self.header = source, header
        self.place = f"line {header.line}"
        if fault := next(line.fault for line in source.head if line.number == header.line):
            raise FormatError(f"{self.place}: in the header, {fault}.")
        if header.dialect.delimiter == "|":
            raise FormatError(
                f"{self.place}: the columns appear to be separated by |. Use commas, semicolons or tabs; "
                "to take each line as an item, give --format text."
            )
        if len(header.cells) > MAX_COLUMNS:
            raise FormatError(f"{self.place}: the header has more than {MAX_COLUMNS:,} columns.")
        self.columns = [cell.strip() or f"column {number}" for number, cell in enumerate(header.cells, 1)]
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.columns):
            self._positions.setdefault(folded(name), []).append(position)
        if repeated := [name for name, count in Counter(self.columns).items() if count > 1]:
            raise FormatError(f"{self.place}: the header has the column {shown(repeated[0])} twice. Rename one.")

    def find(self, *names: str) -> int | None:
        """The position of the first of `names` that is a column."""
        for name in names:
            positions = self._positions.get(folded(name), [])
            if len(positions) > 1:
                twins = listed(self.columns[position] for position in positions)
                raise FormatError(f"{self.place}: the header has the column {shown(name)} twice: {twins}. Rename one.")
            if positions:
                return positions[0]
        return None

    def require(self, name: str, advice: str) -> int:
        if (position := self.find(name)) is None:
            columns = listed(self.columns)
            raise FormatError(f"{self.place}: there is no column {shown(name)}. The columns are {columns}. {advice}")
        return position

    def rows(self, notes: Counter[str]) -> Iterator[Row | BadRow]:
        """The rows beneath the header that are not empty, each with a cell for every column."""
        header, width = self.header, len(self.columns)
        if title := sum(line.number < header.line and bool(line.text.strip(",;\t\r\n ")) for line in self.source.head):
            notes["lines above the header skipped"] += title
        # An empty cell too many is harmless only if every row has it: in one row it means that cells have shifted.
        trailing = len(header.sample) > 1 and all(len(cells) > width for cells in header.sample)
        lines = dropwhile(lambda line: line.number < header.line, self.source.lines(notes))
        rows = split_rows(lines, header.dialect, notes)
        if isinstance(first := next(rows, None), BadRow):
            raise FormatError(f"{first}.")
        for row in rows:
            if isinstance(row, BadRow):
                yield row
            elif not any(map(str.strip, row.cells)):
                continue
            elif width > 1 and [row.cells[0].lstrip("\ufeff"), *row.cells[1:]] == header.cells:
                notes["repeated headers skipped"] += 1
            elif len(row.cells) < width:
                notes["rows with fewer cells than the header"] += 1
                yield Row(row.line, row.cells + [""] * (width - len(row.cells)))
            elif len(row.cells) == width:
                yield row
            elif trailing and len(row.cells) == len(header.sample[0]) and not _filled(row.cells[width:]):
                yield Row(row.line, row.cells[:width])
            else:
                yield BadRow(
                    row.line,
                    f"the row has {len(row.cells)} cells and the header {width}; "
                    f"put quotes around a cell that holds {shown(header.dialect.delimiter)}",
                )
