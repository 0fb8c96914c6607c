"""Rows whose work does not count, such as rejected assignments, a survey's previews and a sheet's totals."""

from collections import Counter, defaultdict
from typing import Any

from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import Role
from apps.formats.mapping.grid import as_text
from apps.formats.records import FormatError, place
from apps.formats.values import folded, shown

_STATUS_WORDS = {"rejected", "returned", "timed-out", "timed out", "expired", "cancelled", "canceled", "spam", "void"}
_FLAGS = {"_tainted", "tainted", "was_cancelled", "rejected", "is_rejected", "excluded", "exclude"}

_SUMMARIES = {"total", "totals", "sum", "mean", "average", "count", "kappa", "alpha", "agreement", "% agreement"}


class VoidRows:
    def __init__(self, found: Assignment, notes: Counter[str]) -> None:
        self.notes, self._grid = notes, found.grid
        self._values: dict[str, set[str]] = defaultdict(set)
        for each in found.options.void or ():
            name, _, value = each.rpartition("=")
            if not name:
                raise FormatError(f"--void takes a column and a value, as in Status=Rejected, and not {shown(each)}.")
            self._values[found.grid.require(name, "--void")].add(value.strip().casefold())
        self._suspect: dict[str, set[str]] = {}
        if found.options.void is None and found.having(Role.ANNOTATOR):
            for column in found.free:
                if folded(column).endswith("status") or folded(column) in _FLAGS:
                    self._suspect[column] = {"true", "yes", "1"} if folded(column) in _FLAGS else _STATUS_WORDS
        elif found.options.void is None and found.having(Role.OWN_ANSWER):
            self._suspect = dict.fromkeys(
                {*found.grid.columns[:1], *found.having(Role.ID)} - set(found.having(Role.OWN_ANSWER)), _SUMMARIES
            )

    def applies_to(self, row: dict[str, Any], line: int) -> bool:
        """Counts the row if so. Raises Doubt at one that says it was rejected, if `void` was not given."""
        for column, voiding in self._values.items():
            cell = as_text(row.get(column)).strip()
            if cell.casefold() in voiding or (cell and "*" in voiding):
                state = shown(cell) if cell.casefold() in voiding else "filled in"
                self.notes[f"rows left out, since {shown(column)} is {state}"] += 1
                return True
        for column, words in self._suspect.items():
            if (cell := as_text(row.get(column)).strip()).casefold() in words:
                there = (row[column] for row in self._grid.all_rows() if row[column].casefold() in words)
                choices = [
                    Choice("Leave out such rows", {"void": [f"{column}={each}" for each in dict.fromkeys(there)]}),
                    Choice("Every row counts", {"void": []}),
                ]
                what = "the row may be a summary, and no item" if words is _SUMMARIES else "the answer may not count"
                raise Doubt(f"{place(line)}: {shown(column)} is {shown(cell)}, so {what}.", choices)
        return False
