"""A roster: the people whose names are looked for in texts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from apps.formats import jsonl
from apps.formats.doubts import Doubt
from apps.formats.records import BadRow, FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.table import Table, cell_fault, find_header
from apps.formats.values import MAX_NAME
from apps.formats.workbooks.sheet import Sheet, open_sheet

NAME = ("name", "names", "full name")
VARIANTS = ("variants", "variant", "name variants")
KNOWN = (*VARIANTS, "id", "gender", "party")


@dataclass(frozen=True)
class RosterRow:
    name: str
    variants: tuple[str, ...] = ()
    meta: dict[str, str] = field(default_factory=dict, hash=False)


def read_roster(
    path: Path, *, encoding: str | None = None, sheet: str | None = None, notes: Counter[str] | None = None
) -> list[RosterRow]:
    """Read a table with a `name` column, or a name per line. Any faulty row refuses the whole file."""
    file = Source(path, encoding)
    source = open_sheet(file, sheet) or file
    if isinstance(source, Source):
        _require_clear_encoding(source)
    notes = Counter() if notes is None else notes
    if isinstance(source, Source) and jsonl.match(source, ReadOptions()):
        raise FormatError("The file appears to be JSON. A roster is a CSV with a name column, or a name per line.")
    if find_header(source, key=NAME, known=KNOWN, sure=False):
        people = list(_from_table(source, notes))
    else:
        people = list(_from_list(source, notes) if isinstance(source, Source) else _from_column(source, notes))
    if not people:
        raise FormatError("The roster holds no names.")
    return people


def _require_clear_encoding(source: Source) -> None:
    """A roster's upload has no options, so the question cannot be asked."""
    try:
        _ = source.encoding
    except Doubt as doubt:
        readings = ". Or: ".join(choice.title for choice in doubt.choices)
        raise FormatError(f"The file's encoding is unclear. {readings}. Save it as UTF-8.") from doubt


def _from_list(source: Source, notes: Counter[str]) -> Iterator[RosterRow]:
    for line in source.lines(notes):
        if line.fault:
            raise FormatError(f"line {line.number}: {line.fault}.")
        # A spreadsheet quotes a name that holds a comma, and may fill each row up with delimiters.
        name = line.text.lstrip("\ufeff").strip().rstrip(",;\t ")
        if quoted := re.fullmatch(r'"((?:[^"]|"")*)"', name):
            name = quoted[1].replace('""', '"')
        if name.strip():
            yield RosterRow(_name(name, line.number))


def _from_column(sheet: Sheet, notes: Counter[str]) -> Iterator[RosterRow]:
    for row in sheet.rows(notes):
        if bad := cell_fault(row, row.faults):
            raise FormatError(f"{bad}.")
        if len(cells := [cell for cell in row.cells if cell.strip()]) > 1:
            raise FormatError(f'line {row.line}: the row has several cells. Head the column of names with "name".')
        yield RosterRow(_name("".join(cells), row.line))


def _from_table(source: Source | Sheet, notes: Counter[str]) -> Iterator[RosterRow]:
    table = Table(source, key=NAME, known=KNOWN)
    if (name_at := table.find(*NAME)) is None:
        name_at = table.require("name", 'Head the column of names with "name".')
    variants_at = table.find(*VARIANTS)
    # `find` refuses two columns whose names differ only in case, which would give the same key.
    meta = {column.lower(): at for column in table.columns if (at := table.find(column)) is not None}
    meta = {key: at for key, at in meta.items() if at not in (name_at, variants_at)}
    for row in table.rows(notes, needed=(name_at, variants_at)):
        if isinstance(row, BadRow):
            raise FormatError(f"{row}.")
        cells = [cell.strip() for cell in row.cells]
        variants = () if variants_at is None else _variants(cells[variants_at], row.line)
        yield RosterRow(
            _name(cells[name_at], row.line), variants, {key: cells[at] for key, at in meta.items() if cells[at]}
        )


def _variants(cell: str, line: int) -> tuple[str, ...]:
    # In a cell that uses | or ; a comma is part of a name, as in "King, Jr.|MLK".
    parts = re.split(r"[|;\r\n]" if re.search("[|;]", cell) else r"[,\r\n]", cell)
    return tuple(dict.fromkeys(_name(part, line) for part in parts if part.strip()))


def _name(cell: str, line: int) -> str:
    if not (name := " ".join(cell.split())):
        raise FormatError(f"line {line}: the name is blank.")
    if len(name) > MAX_NAME:
        raise FormatError(f"line {line}: a name is {len(name):,} characters long; the limit is {MAX_NAME}.")
    return name
