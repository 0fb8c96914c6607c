"""A table as people save it: finds the delimiter and the header, and streams the rows beneath."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

from apps.formats.cells import MAX_COLUMNS, Dialect, Row, split_rows
from apps.formats.records import BadRow, FormatError, tally
from apps.formats.source import HEAD_LINES, Line, Source
from apps.formats.values import folded, listed, shown
from apps.formats.workbooks.sheet import Sheet, cell_name

DELIMITERS = (",", ";", "\t", "|")  # "|" is recognised only to be refused: it joins the labels within a cell
FENCE = "```"  # of Markdown, around a table pasted from a chat
PREAMBLE = ("#", "sep=", FENCE)
MAX_TITLE_ROWS = 10
MORE_HEADER_ROWS = "further rows of the header skipped"
# A stop is allowed only after an abbreviation, as in "No." and "Tom K.".
COLUMN_NAME = re.compile(r"(?=.*[^\W\d_])[^.!?\n]{1,40}|\S*[^\W\d_]\S*\w|(\w+ )?[^\W\d_]{1,2}\.")
# A line of prose whose only comma is in a number such as 1,000.
THOUSANDS = re.compile(r"[^\W\d_].*\d,\d{3}\b|\d+,\d{3} ")


@dataclass(frozen=True)
class Header:
    line: int
    dialect: Dialect
    cells: list[str]
    sample: list[list[str]]  # the first rows beneath
    has_key: bool  # names one of the columns that the reader was looking for
    rows: int = 1  # how many it has. With none, `cells` are empty and `line` is the first of the data


def find_header(source: Source | Sheet, *, key: Collection[str], known: Collection[str], sure: bool) -> Header | None:
    """The row that names a `key` column or, failing that, the top row of what looks like a table. None for prose.

    `key` holds the names that the reader's main column may have, and `known` those of its other columns.
    With `sure`, the file is known to be a table, so the first row is the header if no other qualifies.
    """
    keys = {folded(name) for name in key}
    names = keys | {folded(name) for name in known}
    if isinstance(source, Sheet):
        return _header_of_sheet(source, keys, names, sure)
    lines = [Line(line.number, line.text) for line in source.head]
    ranked = []
    for delimiter in DELIMITERS:
        rows = [row for row in _parse(lines, Dialect(delimiter)) if _count_filled(row.cells)]
        ranked += [(rank, row, delimiter) for rank, row in _candidates(rows, delimiter, keys, names, sure)]
    if not ranked:
        return _header_of_text(lines, lines[0].number, ",", has_key=False) if sure else None
    (has_key, *_), row, delimiter = max(ranked, key=lambda each: each[0])
    return _header_of_text(lines, row.line, delimiter, has_key=has_key)


def _header_of_sheet(sheet: Sheet, keys: set[str], names: set[str], sure: bool) -> Header | None:
    width = max(len(row.cells) for row in sheet.head)
    rows = [Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in sheet.head]
    ranked = list(_candidates(rows, "\t", keys, names, sure))
    if not ranked and not sure:
        return None
    fullest = max(_count_filled(row.cells) for row in rows)
    below_title = next(row for row in rows if _count_filled(row.cells) >= min(2, fullest) or fullest == 2)
    first = max(ranked, key=lambda each: each[0])[1] if ranked else below_title
    # A header may span rows, with "text" merged down beside a heading over the annotators. Its lowest names count.
    last = sheet.last_line_merged_with(first.line)
    tiers = [row.cells for row in rows if first.line <= row.line <= last]
    cells = [next(filter(None, reversed(column)), "") for column in zip(*tiers, strict=True)]
    sample = [row.cells for row in rows if row.line > last]
    return Header(last, Dialect(None), cells, sample, bool(keys & set(map(folded, cells))))


def _header_at(source: Source | Sheet, line: int) -> Header:
    """The first row from `line` on, with the delimiter that gives most rows the same width."""
    if isinstance(source, Sheet):
        if rows := [row for row in source.head if row.line >= line]:
            width = max(len(row.cells) for row in rows)
            first, *rest = (row.cells + [""] * (width - len(row.cells)) for row in rows)
            return Header(rows[0].line, Dialect(None), first, rest, False)
    elif lines := list(dropwhile(lambda each: each.number < line or not each.text.strip(",;\t\r\n "), source.head)):
        lines = [Line(each.number, each.text) for each in lines]
        headers = [_header_of_text(lines, lines[0].number, each, has_key=False) for each in DELIMITERS[:3]]
        return max(headers, key=_regularity)
    raise FormatError(
        f"The header is looked for in the first {HEAD_LINES} lines, and none is at line {line}. Check --header-line."
    )


def _regularity(header: Header) -> tuple[float, bool]:
    width = len(header.cells)
    same = sum(len(cells) == width for cells in header.sample) + 1 if width > 1 else 0
    return same, not _has_space_after_delimiters(header.cells)


def _with_rows(header: Header, rows: int) -> Header:
    """The first row gives the names. Where it has none, a row below it may."""
    if rows == 0:
        return replace(header, cells=[""] * len(header.cells), sample=[header.cells, *header.sample], rows=0)
    tiers = [header.cells, *header.sample[: rows - 1]]
    cells = [
        next((each[at] for each in tiers if at < len(each) and each[at].strip()), "") for at in range(len(tiers[0]))
    ]
    return replace(header, cells=cells, sample=header.sample[rows - 1 :], rows=rows)


def _candidates(
    rows: list[Row], delimiter: str, keys: set[str], names: set[str], sure: bool
) -> Iterator[tuple[tuple[bool, int, int, int], Row]]:
    """Each row that could be the header, with a rank: it has the key, has more known names, is earlier, is wider."""
    passed_a_header = False  # an earlier row looked like a header, whatever its names
    for index, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        cells, width = {folded(cell) for cell in row.cells}, len(row.cells)
        has_key, known_count = bool(cells & keys), len(cells & names)
        # Below a row that could itself be the header, one cell saying "text" is data.
        if (known_count > 1 or not passed_a_header) and _is_header(rows, index, delimiter, has_key, known_count, sure):
            yield (has_key, known_count, -row.line, width), row
        if _count_names(row.cells) >= max(2, width - 1) and not _has_space_after_delimiters(row.cells):
            passed_a_header = passed_a_header or _share_with_width(rows[index + 1 :], width) > 0.5


def _is_header(rows: list[Row], index: int, delimiter: str, has_key: bool, known_count: int, sure: bool) -> bool:
    """Known names are the best evidence. Without any, the cells must look like names, over rows of the same width."""
    row, below = rows[index], rows[index + 1 :]
    width = len(row.cells)
    if known_count > 1 and (index == 0 or not _has_space_after_delimiters(row.cells)):
        return True
    if width == 1:
        # A lone "text" further down a list is an item, unless a blank line sets the lines above it off as a title.
        titled = 0 < index <= 4 and row.line > rows[index - 1].line + 1
        return has_key and (sure or titled or all(above.cells[0].startswith(PREAMBLE) for above in rows[:index]))
    fit = _share_with_width(below, width)
    if delimiter != "\t" and _has_space_after_delimiters(row.cells):
        # Prose puts a space after its commas, so this needs more evidence.
        if has_key and (sure or (index == 0 and all(cell.strip().isidentifier() for cell in row.cells))):
            return True
        snake_case = width > 2 and all(re.fullmatch(r" ?[a-z_\d]+", cell) for cell in row.cells)
        return bool(known_count or snake_case) and _count_names(row.cells) == width and fit >= 0.8
    if has_key or (known_count and _count_names(row.cells) and (index == 0 or fit >= 0.5)):
        return True
    if _count_filled(row.cells) < 2 or (width == 2 and THOUSANDS.match(delimiter.join(row.cells))):
        return False
    if not below:
        return index == 0 and _count_names(row.cells) == width
    if _count_names(row.cells):
        # Rows that are too wide count: their texts may hold commas and lack quotes. So do those of a wide table that
        # lack its last few cells.
        least = width if width < 5 else 3 * width // 4
        tabular = sum(len(each.cells) >= least and not _has_space_after_delimiters(each.cells) for each in below)
        return tabular * 2 >= len(below) and (index == 0 or len(below) > index)
    return index == 0 and fit >= 0.9


def _header_of_text(lines: list[Line], number: int, delimiter: str, *, has_key: bool) -> Header:
    """The header at line `number`, with the dialect that the rows beneath it show."""
    lines = [line for line in lines if line.number >= number]
    rows = _parse(lines, Dialect(delimiter))
    dialect = Dialect(delimiter)
    if not rows or len(rows[0].cells) == 1:
        dialect = Dialect(None)
    elif _has_space_after_delimiters(rows[0].cells):
        # The space is padding only if the rows have it too. Otherwise a text that starts with a space keeps it.
        # A quoted cell may lack it, since spreadsheets see a quote only straight after the delimiter.
        padded = Dialect(delimiter, padded=True)
        spaces = {line.number: line.text.count(delimiter + " ") + line.text.count(delimiter + '"') for line in lines}
        if all(spaces[row.line] >= _count_filled(row.cells[1:]) for row in _parse(lines, padded)):
            dialect = padded
    cells = [row.cells for row in _parse(lines, dialect) if _count_filled(row.cells)] or [[""]]
    return Header(number, dialect, cells[0], cells[1:], has_key)


def _parse(lines: list[Line], dialect: Dialect) -> list[Row]:
    return [row for row in split_rows(lines, dialect, Counter()) if isinstance(row, Row)]


def _count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _count_names(cells: list[str]) -> int:
    """How many cells are filled, if every one of them could be a column's name."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return len(filled) if all(len(cell) <= 80 and COLUMN_NAME.fullmatch(cell) for cell in filled) else 0


def _has_space_after_delimiters(cells: list[str]) -> bool:
    return any(cells[1:]) and all(cell.startswith(" ") for cell in cells[1:] if cell)


def _share_with_width(rows: list[Row], width: int) -> float:
    return sum(len(row.cells) == width for row in rows) / len(rows) if rows else 0


def cell_fault(row: Row, needed: Collection[int | None]) -> BadRow | None:
    """The error for the first unreadable cell among the `needed` columns."""
    at = next((at for at in row.faults if at in needed), None)
    return None if at is None else BadRow(row.line, f"cell {cell_name(row.line, at)} {row.faults[at].cause}")


def _numbered(names: list[str]) -> list[str]:
    """Columns of the same name become “notes (1)” and “notes (2)”."""
    totals, seen, result = Counter(names), Counter[str](), []
    for name in names:
        unique = name
        while totals[name] > 1 and unique in totals:
            seen[name] += 1
            unique = f"{name} ({seen[name]})"
        result.append(unique)
    return result


class Table:
    """A CSV file or a sheet, with its columns found by name."""

    def __init__(
        self,
        source: Source | Sheet,
        *,
        key: Collection[str],
        known: Collection[str],
        line: int | None = None,
        rows: int | None = None,
    ) -> None:
        """`line` and `rows` say where the header begins and how many rows it has, where that is not to be found."""
        is_placed = line or rows == 0
        header = _header_at(source, line or 1) if is_placed else find_header(source, key=key, known=known, sure=True)
        assert header is not None
        header = header if rows in (None, 1) else _with_rows(header, rows or 0)
        self.source, self.header = source, header
        self.place = f"line {header.line}"
        if not isinstance(source, Sheet):
            self._check_text_header(source)
        if len(header.cells) > MAX_COLUMNS:
            raise FormatError(f"{self.place}: the header has more than {MAX_COLUMNS:,} columns.")
        names = [cell.strip() or f"column {number}" for number, cell in enumerate(header.cells, 1)]
        self.columns = _numbered(names)
        self._positions: dict[str, list[int]] = {}
        for position, spellings in enumerate(zip(names, self.columns, strict=True)):
            for name in set(map(folded, spellings)):
                self._positions.setdefault(name, []).append(position)

    def _check_text_header(self, source: Source) -> None:
        header = self.header
        if fault := next(line.fault for line in source.head if line.number == header.line):
            raise FormatError(f"{self.place}: in the header, {fault}.")
        if not header.has_key and isinstance(first := next(split_rows(source.head, header.dialect, Counter())), BadRow):
            raise FormatError(f"{first}.")
        if header.dialect.delimiter == "|":
            raise FormatError(
                f"{self.place}: the columns appear to be separated by |. Use commas, semicolons or tabs; "
                "to take each line as an item, give --format text."
            )

    def duplicate_column(self, name: str) -> FormatError:
        return FormatError(f"{self.place}: the header has the column {shown(name)} twice. Rename one.")

    def positions(self, name: str) -> list[int]:
        return self._positions.get(folded(name), [])

    def find(self, *names: str) -> int | None:
        """The position of the first of `names` that is a column."""
        for name in names:
            positions = self.positions(name)
            if len(positions) > 1:
                raise self.duplicate_column(name)
            if positions:
                return positions[0]
        return None

    def require(self, name: str, advice: str) -> int:
        if (position := self.find(name)) is None:
            columns = listed(self.columns)
            raise FormatError(f"{self.place}: there is no column {shown(name)}. The columns are {columns}. {advice}")
        return position

    def rows(self, notes: Counter[str], *, needed: Collection[int | None] = ()) -> Iterator[Row | BadRow]:
        """The rows beneath the header that are not empty, each with a cell for every column.

        An unreadable cell of a workbook makes a bad row if its column is `needed`, and is only counted otherwise.
        """
        if isinstance(self.source, Sheet):
            return self._rows_of_sheet(self.source, needed, notes)
        return self._rows_of_text(self.source, notes)

    def _rows_of_sheet(
        self, sheet: Sheet, needed: Collection[int | None], notes: Counter[str]
    ) -> Iterator[Row | BadRow]:
        header, width = self.header, len(self.columns)
        tally(notes, "lines above the header skipped", sum(row.line < header.line for row in sheet.head))
        tally(notes, MORE_HEADER_ROWS, max(header.rows - 1, 0))
        for row in islice(sheet.rows(notes, below=header.line - (not header.rows)), max(header.rows - 1, 0), None):
            cells = row.cells[:width] + [""] * (width - len(row.cells))
            if bad := cell_fault(row, needed):
                yield bad
            elif _count_filled(row.cells[width:]):
                yield BadRow(row.line, f"cell {cell_name(row.line, len(row.cells) - 1)} is in a column with no header")
            elif width > 1 and cells == header.cells:
                notes["repeated headers skipped"] += 1
            else:
                notes.update(fault.note for fault in row.faults.values())
                yield Row(row.line, cells)

    def _rows_of_text(self, source: Source, notes: Counter[str]) -> Iterator[Row | BadRow]:
        header, width = self.header, len(self.columns)
        title = sum(line.number < header.line and bool(line.text.strip(",;\t\r\n ")) for line in source.head)
        tally(notes, "lines above the header skipped", title)
        # An empty cell too many is harmless only if every row has it: in one row it means that cells have shifted.
        trailing = len(header.sample) > 1 and all(len(cells) > width for cells in header.sample)
        fenced = source.head[0].text.startswith(FENCE)
        lines = dropwhile(lambda line: line.number < header.line, source.lines(notes))
        rows = split_rows(lines, header.dialect, notes)
        filled = (row for row in rows if isinstance(row, BadRow) or _count_filled(row.cells))
        for first in islice(filled if header.rows > 1 else rows, header.rows):
            if isinstance(first, BadRow):
                raise FormatError(f"{first}.")
        tally(notes, MORE_HEADER_ROWS, max(header.rows - 1, 0))
        for row in rows:
            if isinstance(row, BadRow):
                yield row
            elif not any(map(str.strip, row.cells)) or (fenced and row.cells == [FENCE]):
                continue
            elif width > 1 and [row.cells[0].lstrip("\ufeff"), *row.cells[1:]] == header.cells:
                notes["repeated headers skipped"] += 1
            elif len(row.cells) < width:
                notes["rows with fewer cells than the header"] += 1
                yield Row(row.line, row.cells + [""] * (width - len(row.cells)))
            elif len(row.cells) == width:
                yield row
            elif trailing and len(row.cells) == len(header.sample[0]) and not _count_filled(row.cells[width:]):
                yield Row(row.line, row.cells[:width])
            else:
                yield BadRow(
                    row.line,
                    f"the row has {len(row.cells)} cells and the header {width}; "
                    f"put quotes around a cell that holds {shown(header.dialect.delimiter)}",
                )
