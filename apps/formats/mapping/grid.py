"""Rows with named columns, whether they come from a table or from JSON objects."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from apps.formats import documents, objects
from apps.formats.documents import JsonEntry
from apps.formats.records import BadRow, FormatError
from apps.formats.source import Source
from apps.formats.table import Table
from apps.formats.values import folded, listed, shown

Cells = dict[str, str]  # a row as text, with a cell for every column
_CELLS_LOOKED_AT = 150_000
_ROWS_LOOKED_AT = 5000
_LONGEST_CELL = 2000  # of those looked at


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


class Grid(ABC):
    columns: list[str]
    sample: list[Cells]  # the first rows, which cost nothing to look at
    place = ""  # of the header, to begin a message with

    @abstractmethod
    def rows(self, notes: Counter[str], needed: Collection[str] = ()) -> Iterator[JsonEntry | BadRow]:
        """Each value is a dict by column. An unreadable cell makes a bad row only if its column is `needed`."""

    @abstractmethod
    def named(self, name: str) -> list[str]:
        """The columns with this name, whatever its case and spacing."""

    @abstractmethod
    def require(self, name: str, flag: str) -> str: ...

    def find(self, name: str) -> str | None:
        return next(iter(self.named(name)), None)

    def matching(self, pattern: str) -> list[str]:
        """The columns that a name stands for. In one that is no column's own, * stands for any letters."""
        if found := self.named(pattern):
            return found
        if "*" not in pattern:
            return []
        first, *middle, last = map(re.escape, folded(pattern).split("*"))
        # Atomic groups, so that many stars take no longer than one.
        expression = re.compile(first + "".join(f"(?>.*?{each})" for each in middle) + f".*{last}", re.DOTALL)
        return [column for column in self.columns if expression.fullmatch(folded(column))]

    def all_rows(self) -> Iterator[Cells]:
        """For looking ahead. Reading the file reports what is wrong with it."""
        with suppress(FormatError):
            yield from (self._cells(each.value) for each in self.rows(Counter()) if isinstance(each, JsonEntry))

    @cached_property
    def head(self) -> list[Cells]:
        """More rows than `sample`, for judging a column by its content."""
        most = min(_ROWS_LOOKED_AT, _CELLS_LOOKED_AT // max(len(self.columns), 1))
        return self.sample if most <= len(self.sample) else list(islice(self.all_rows(), most))

    def _cells(self, row: dict[str, Any]) -> Cells:
        return {column: as_text(row.get(column))[:_LONGEST_CELL].strip() for column in self.columns}


class TableGrid(Grid):
    def __init__(self, table: Table) -> None:
        self.table, self.columns, self.place = table, table.columns, f"{table.place}: "
        self.sample = [self._cells(dict(zip(self.columns, row, strict=False))) for row in table.header.sample]

    def rows(self, notes: Counter[str], needed: Collection[str] = ()) -> Iterator[JsonEntry | BadRow]:
        columns = self.columns
        for row in self.table.rows(notes, needed={at for at, column in enumerate(columns) if column in needed}):
            yield row if isinstance(row, BadRow) else JsonEntry(row.line, dict(zip(columns, row.cells, strict=True)))

    def named(self, name: str) -> list[str]:
        return [self.columns[position] for position in self.table.positions(name)]

    def require(self, name: str, flag: str) -> str:
        if name in self.columns:
            return name
        if not self.find(name) and name.isdecimal() and 1 <= int(name[:9]) <= len(self.columns):
            return self.columns[int(name) - 1]
        return self.columns[self.table.require(name, f"Check {flag}.")]


class ObjectGrid(Grid):
    """The keys of the first objects are its columns. Later objects may have others."""

    def __init__(self, source: Source, *, items: bool = True) -> None:
        self.source, self._items = source, items
        first = documents.first_objects(source)
        self._spellings: dict[str, str] = {}
        for key in (key for row in first for key in row):
            self._spellings.setdefault(objects.folded_key(key), key)
        self.columns = list(self._spellings.values())
        self.sample = [self._cells(self._respelt(row)) for row in first]

    def _respelt(self, row: dict[str, Any]) -> dict[str, Any]:
        """With each key as the first object to have it spelt it."""
        for key in row:
            usual = self._spellings.get(objects.folded_key(key), key)
            if usual != key and usual not in row:
                row = {usual if each == key else each: value for each, value in row.items()}
        return row

    def rows(self, notes: Counter[str], needed: Collection[str] = ()) -> Iterator[JsonEntry | BadRow]:
        columns = set(self.columns)
        for entry in documents.entries(self.source, notes, items=self._items):
            if isinstance(entry, BadRow):
                yield entry
            elif not isinstance(entry.value, dict):
                what = "the entry" if entry.place else "the line"
                yield entry.bad(f"{what} must be a JSON object" + f", not {shown(entry.value)}" * self._items)
            else:
                yield entry if entry.value.keys() <= columns else entry._replace(value=self._respelt(entry.value))

    def named(self, name: str) -> list[str]:
        return [found] if (found := self._spellings.get(folded(name))) is not None else []

    def require(self, name: str, flag: str) -> str:
        """A typing error would otherwise drop every label."""
        if any(name in row for row in documents.first_objects(self.source)):
            return self._add(name)
        for row in objects.valid_rows(self.source):
            if key := objects.key_named(name, row):
                return self.find(key) or self._add(key)
        first = listed(next(iter(documents.first_objects(self.source)), ()))
        raise FormatError(f"No line has the key {shown(name)} that {flag} names. The first has {first}.")

    def _add(self, key: str) -> str:
        if key not in self.columns:
            self._spellings.setdefault(folded(key), key)
            self.columns.append(key)
            self.sample = [self._cells(self._respelt(row)) for row in documents.first_objects(self.source)]
        return key
