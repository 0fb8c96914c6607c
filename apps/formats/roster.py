"""A roster: the people whose names are looked for in texts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from apps.formats import jsonl
from apps.formats.records import BadRow, FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.table import Table, find_header
from apps.formats.values import MAX_NAME

NAME = ("name", "names", "full name")
VARIANTS = ("variants", "variant", "name variants")
KNOWN = (*VARIANTS, "id", "gender", "party")


@dataclass(frozen=True)
class Person:
    name: str
    variants: tuple[str, ...] = ()
    meta: dict[str, str] = field(default_factory=dict, hash=False)


def read_roster(path: Path, *, encoding: str | None = None, notes: Counter[str] | None = None) -> list[Person]:
    """Read a table with a `name` column, or a name per line. Any faulty row refuses the whole file."""
    source = Source(path, encoding)
    notes = Counter() if notes is None else notes
    if jsonl.match(source, ReadOptions()):
        raise FormatError("The file appears to be JSON. A roster is a CSV with a name column, or a name per line.")
    is_table = find_header(source, key=NAME, known=KNOWN, sure=False) is not None
    people = list(_from_table(source, notes) if is_table else _from_list(source, notes))
    if not people:
        raise FormatError("The roster holds no names.")
    return people


def _from_list(source: Source, notes: Counter[str]) -> Iterator[Person]:
    for line in source.lines(notes):
        if line.fault:
            raise FormatError(f"line {line.number}: {line.fault}.")
        if line.text.strip():
            yield Person(_name(line.text, line.number))


def _from_table(source: Source, notes: Counter[str]) -> Iterator[Person]:
    table = Table(source, key=NAME, known=KNOWN)
    name_at = table.find(*NAME)
    if name_at is None:
        name_at = table.require("name", 'Head the column of names with "name".')
    variants_at = table.find(*VARIANTS)
    # Through `find`, which refuses two columns that would give one key.
    meta = {column.lower(): at for column in table.columns if (at := table.find(column)) is not None}
    meta = {key: at for key, at in meta.items() if at not in (name_at, variants_at)}
    for row in table.rows(notes):
        if isinstance(row, BadRow):
            raise FormatError(f"{row}.")
        cells = [cell.strip() for cell in row.cells]
        variants = () if variants_at is None else _variants(cells[variants_at], row.line)
        yield Person(
            _name(cells[name_at], row.line), variants, {key: cells[at] for key, at in meta.items() if cells[at]}
        )


def _variants(cell: str, line: int) -> tuple[str, ...]:
    # Beside a stronger separator a comma is part of a name, as in "King, Jr.|MLK".
    parts = re.split(r"[|;\r\n]" if re.search("[|;]", cell) else r"[,\r\n]", cell)
    return tuple(dict.fromkeys(_name(part, line) for part in parts if part.strip()))


def _name(cell: str, line: int) -> str:
    if not (name := " ".join(cell.split())):
        raise FormatError(f"line {line}: the name is blank.")
    if len(name) > MAX_NAME:
        raise FormatError(f"line {line}: a name is {len(name):,} characters long; the limit is {MAX_NAME}.")
    return name
