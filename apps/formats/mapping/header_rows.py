"""Opens a table, and asks where its first row may be data, or its second a part of the header."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping.gaps import is_gap
from apps.formats.mapping.grid import TableGrid
from apps.formats.records import ReadOptions
from apps.formats.source import Source
from apps.formats.table import Header, Table
from apps.formats.values import folded, shown
from apps.formats.workbooks.sheet import Sheet

NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/+eETZ-]*([AP]M)?")
_QUALTRICS = ({"responseid", "response_id"}, {"v1", "responseid"})  # a name, and below it
_SURVEY_WORDS = {"response", "open-ended response"}  # SurveyMonkey's second row
_TYPES = {"string", "str", "text", "int", "integer", "float", "number", "numeric", "category", "discrete", "date"}


@dataclass(frozen=True)
class OpenedTable:
    grid: TableGrid
    header_rows: int | None = None  # where it was proposed, and is not 1
    doubt: Doubt | None = None  # if so, `header_rows` is the likelier answer and `grid` follows it


def open_table(
    source: Source | Sheet, options: ReadOptions, *, key: Collection[str], known: Collection[str], quotes: bool = True
) -> OpenedTable:
    """`key` and `known` are the usual names of the main column and of the others. Without `quotes`, none is shown."""
    named = options.column_names()
    key = [options.text_column] if options.text_column else key

    def table(rows: int | None) -> TableGrid:
        return TableGrid(Table(source, key=key, known=[*known, *named], line=options.header_line, rows=rows))

    grid = table(options.header_rows)
    if options.header_rows is not None:
        return OpenedTable(grid)
    header, place = grid.table.header, grid.place
    remembered = options.remembered or {}
    before = remembered.get("header_rows")
    if (rows := _rows_of_qualtrics(header)) > 1:
        return OpenedTable(table(rows), rows)
    if not {folded(name) for name in known} & set(map(folded, header.cells)) and _is_data(header):
        rows, question = 0, f"{place}the first row looks like data, and not like the columns’ names"
        choices = [Choice("The file has no header", {"header_rows": 0}), Choice("It is the header", {"header_rows": 1})]
        is_settled, cells = before == 0, header.cells
    elif (seen := _has_second_row(header)) or (before and before > 1 and remembered.get("names") == grid.columns):
        rows = before if before and before > 1 else 2
        question = f"{place}the row below the header may be a part of it"
        choices = [
            Choice(f"The header has {rows} rows", {"header_rows": rows}),
            Choice("It is data", {"header_rows": 1}),
        ]
        is_settled, cells = seen and before == rows, header.sample[0] if header.sample else []
    else:
        return OpenedTable(grid)
    example = f": {shown(', '.join(filter(None, cells)))}" if quotes else ""
    return OpenedTable(table(rows), rows, None if is_settled else Doubt(f"{question}{example}.", choices))


def _rows_of_qualtrics(header: Header) -> int:
    """Below the names come the questions and, in newer exports, their ids."""
    for count, row in enumerate(header.sample[:2], 2):
        if any(cell.lstrip().startswith(('{"ImportId"', "{'ImportId'")) for cell in row):
            return count
    for name, below in zip(header.cells, header.sample[0] if header.sample else (), strict=False):
        # “Start Date” is in the language of whoever made the survey.
        is_title = name == "StartDate" and len(below.split()) > 1 and not re.search(r"\d", below)
        if is_title or {folded(name), folded(below)} in _QUALTRICS:
            return 2
    return 1


def _by_column(top: list[str], rows: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Each cell of the top row with the filled cells below it."""
    below = ([row[at].strip() for row in rows if at < len(row)] for at in range(len(top)))
    return [
        (cell.strip(), [each for each in cells if each and not is_gap(each)])
        for cell, cells in zip(top, below, strict=True)
    ]


def _is_word_over_numbers(cell: str, below: list[str]) -> bool:
    is_word = any(map(str.isalpha, cell)) and not is_gap(cell) and not NUMBER_OR_DATE.fullmatch(cell)
    return is_word and bool(below) and all(map(NUMBER_OR_DATE.fullmatch, below))


def _is_data(header: Header) -> bool:
    columns = [(cell, below) for cell, below in _by_column(header.cells, header.sample) if cell]
    if any(_is_word_over_numbers(*each) for each in columns):
        return False
    if len(header.sample) > 1 and header.cells in header.sample:  # files joined end to end
        return False
    is_plain = all(cell.isidentifier() or cell.isdecimal() for cell, _ in columns)
    if is_plain and len({cell for cell, _ in columns}) == len(columns) and columns and columns[0][0].isidentifier():
        # As in item,1,2,3, where the coders are numbered. An id such as u1 above u2 is data all the same.
        return any(not cell.isdecimal() and (cell in below or _is_in_series(cell, below)) for cell, below in columns)
    return any(
        cell in below
        or _is_in_series(cell, below)
        or (len(cell.split()) >= 5 and not cell.endswith(("?", ":", ")", "]")))
        or (NUMBER_OR_DATE.fullmatch(cell) and below and all(map(NUMBER_OR_DATE.fullmatch, below)))
        for cell, below in columns
    )


def _is_in_series(cell: str, below: list[str]) -> bool:
    stem = re.sub(r"\d+", "0", cell)
    return "0" in stem and bool(below) and all(re.sub(r"\d+", "0", each) == stem for each in below)


def _has_second_row(header: Header) -> bool:
    if len(header.sample) < 2 or len(header.cells) < 2:
        return False
    first, *rest = header.sample
    if not first[0].strip() and _SURVEY_WORDS & {cell.strip().lower() for cell in first}:
        return True
    columns = _by_column(first, rest)
    if any(NUMBER_OR_DATE.fullmatch(cell) or cell in below for cell, below in columns):
        return False
    if any(_is_question_over_codes(*each) for each in columns) or all(cell in _TYPES for cell, _ in columns):
        return True
    # Beside a sentence under “text”, one word such as “unknown” among numbers is only an odd value.
    text = dict(zip(map(folded, header.cells), first, strict=False)).get("text", "")
    has_sentence = len(text.split()) > 2
    odd = [at for at, (cell, below) in enumerate(columns) if len(below) > 1 and _is_word_over_numbers(cell, below)]
    return len(odd) > 1 or odd == [0] or (bool(odd) and not has_sentence)


def _is_question_over_codes(cell: str, below: list[str]) -> bool:
    are_codes = len(set(below)) < len(below) and all(len(each.split()) <= 3 and "?" not in each for each in below)
    return are_codes and len(cell.split()) > 3 and cell.endswith(("?", ":"))
