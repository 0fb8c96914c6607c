"""Giving the columns of a file of posts their roles.

A file without a header has a post in place of the columns' names, so no message names a column but by its number.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from apps.core.wording import joined
from apps.formats.documents import JsonEntry
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping.assigning import Scheme, assign
from apps.formats.mapping.choices import Mapping
from apps.formats.mapping.grid import Grid, as_text
from apps.formats.mapping.header_rows import open_table
from apps.formats.mapping.proposal import Proposal
from apps.formats.records import BadRow, FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.values import folded, shown
from apps.formats.workbooks.sheet import Sheet
from apps.review.readers.flat_posts import Layout, Row
from apps.review.readers.post_columns import OF_OBJECTS, OF_TABLES, USUAL, PostRole

_KNOWN = [*(name for names in USUAL.values() for name in names), "title", "selftext", "subreddit"]
_LONGEST_CELL = 2000


class Keys(Grid):
    """The keys of some JSON objects, as columns. It has no rows of its own."""

    def __init__(self, keys: Collection[str], sample: Collection[Row] = ()) -> None:
        self._by_name = {folded(key): key for key in reversed(list(keys))}
        self.columns = [key for key in keys if self._by_name[folded(key)] == key]
        self.sample = [{key: as_text(row.get(key))[:_LONGEST_CELL] for key in self.columns} for row in sample]

    def rows(self, notes: Counter[str], needed: Collection[str] = ()) -> Iterator[JsonEntry | BadRow]:
        return iter(())

    def named(self, name: str) -> list[str]:
        return [key] if (key := self._by_name.get(folded(name))) else []

    def require(self, name: str, flag: str) -> str:
        if found := self.named(name):
            return found[0]
        if name.isdecimal() and 1 <= int(name[:9]) <= len(self.columns):
            return self.columns[int(name) - 1]
        raise FormatError(f"No post has the key {shown(name)} that {flag} names.")


class PostMapping:
    """The roles of one file's columns."""

    def __init__(self, grid: Grid, options: ReadOptions, scheme: Scheme, doubt: Doubt | None = None) -> None:
        self.grid, self.options, self.is_table = grid, options, scheme is OF_TABLES
        try:
            self.layout = Layout(assign(grid, options, scheme), is_table=self.is_table)
        except FormatError as error:
            raise doubt or self._discreet(error) from None
        assignment = self.layout.assignment
        self.doubt = doubt or assignment.doubt
        self.said = {column: role for column, role in assignment.roles.items() if column in assignment.said}
        self._layout_for = lru_cache(maxsize=1024)(self._new_layout)

    @classmethod
    def of_table(cls, source: Source | Sheet, options: ReadOptions) -> "PostMapping":
        opened = open_table(source, options, key=USUAL[PostRole.TEXT], known=_KNOWN, quotes=False)
        grid, before = opened.grid, options.remembered or {}
        if before.get("header_rows") == 0 and before.get("names") != grid.columns:
            # Columns without names are known only by their places, which mean nothing in a table of another width.
            return cls.of_table(source, replace(options, remembered=None))
        if opened.header_rows is not None:
            options = replace(options, header_rows=opened.header_rows)
        return cls(grid, options, OF_TABLES, opened.doubt or _doubt_about_header(grid, options))

    @classmethod
    def of_objects(cls, first: list[Row], options: ReadOptions, later_keys: Collection[str] = ()) -> "PostMapping":
        keys = dict.fromkeys([*(key for row in first for key in row), *later_keys])
        return cls(Keys(keys, first), options, OF_OBJECTS)

    def _discreet(self, error: FormatError) -> FormatError:
        named = {folded(name) for name in (*_KNOWN, *self.options.column_names())}
        message = str(error)
        for number, column in enumerate(self.grid.columns, 1):
            if folded(column) not in named:
                message = message.replace(shown(column), f"number {number}")
        return FormatError(message)

    def layout_of(self, row: Row) -> Layout:
        """For a JSON object, whose keys need not be those of the others."""
        return self._layout_for(tuple(row))

    def _new_layout(self, keys: tuple[str, ...]) -> Layout:
        # An object that lacks a key which was named must not fall back on another.
        grid = Keys(dict.fromkeys([*keys, *self.said]))
        return Layout(assign(grid, ReadOptions(columns=self.said), OF_OBJECTS), is_table=False)

    def refusal(self) -> FormatError:
        """For a file in which the account or the text was not found."""
        roles, what = self.layout.lacking, "column" if self.is_table else "key"
        flags = " ".join(f"--column NAME={role}" for role in roles)
        return FormatError(
            f"{self.grid.place}no {what} has a usual name for {joined((f'the {role}' for role in roles), 'or')}. "
            f"Say which it is, by its name or number: {flags}"
        )

    def proposal(self) -> Proposal:
        grid, assignment, used = self.grid, self.layout.assignment, set(self.layout.used)
        return Proposal(
            Mapping.of(self.options.said()),
            grid.columns,
            [list(row.values()) for row in grid.sample],
            {column: assignment.roles[column] if column in used else PostRole.IGNORED for column in grid.columns},
            source=assignment.source,
            doubt=self.doubt,
            assignment=assignment,
        )

    def to_remember(self) -> dict[str, Any] | None:
        """As `ReadOptions.remembered`. None if nobody said anything that the next file could need."""
        header = {"header_rows": self.options.header_rows} if self.options.header_rows not in (None, 1) else {}
        return {"columns": self.said, "names": self.grid.columns, **header} if self.said or header else None


def _doubt_about_header(grid: Grid, options: ReadOptions) -> Doubt | None:
    """Whoever gives only numbers, in a file with no usual name, may have no header. A short post looks like one."""
    named = options.column_names()
    if options.header_rows is not None or options.header_line or not named or not all(map(str.isdecimal, named)):
        return None
    if any(map(grid.matching, _KNOWN)):
        return None
    choices = [Choice("The file has no header", {"header_rows": 0}), Choice("It is the header", {"header_rows": 1})]
    return Doubt(f"{grid.place}this row could be a post, or the columns’ names.", choices)
