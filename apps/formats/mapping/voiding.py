"""Rows whose work does not count, such as rejected assignments, a survey's previews and a sheet's totals."""

import re
from collections import Counter, defaultdict
from typing import Any

from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping import guessing
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import Role
from apps.formats.mapping.column_names import is_named
from apps.formats.mapping.grid import as_text
from apps.formats.records import FormatError, place
from apps.formats.values import shown

_REJECTED = {"rejected", "returned", "timed-out", "timed out", "expired", "cancelled", "canceled", "discarded"}
_REJECTED |= {"spam", "void"}
_APPROVED = {"approved", "submitted", "awaiting review"}
_YES, _NO = {"true", "yes", "1"}, {"false", "no", "0"}
# By a column's name, the values that say that the row's work was turned down.
_VERDICTS = {
    re.compile(r".*status|(.*[\W_])?(state|approval)"): _REJECTED,
    re.compile(r"_?tainted|was_cancelled|(is_)?(rejected|excluded?)"): _YES,
    re.compile(r"(is_)?(approved|accepted)"): _NO,
}
_OF_A_PLATFORM = re.compile(r"(assignment|submission)[\W_]?status|_tainted|was_cancelled")
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "count", "kappa", "alpha", "agreement", "% agreement"}


class VoidRows:
    def __init__(self, found: Assignment, notes: Counter[str]) -> None:
        self.notes, self._grid = notes, found.grid
        self._coders = found.having(Role.OWN_ANSWER)
        # Values by column: those that void a row, and those that are asked about.
        self._voiding: dict[str, set[str]] = defaultdict(set)
        self._suspect: dict[str, set[str]] = {}
        for each in found.options.void or ():
            name, _, value = each.rpartition("=")
            if not name:
                raise FormatError(f"--void takes a column and a value, as in Status=Rejected, and not {shown(each)}.")
            self._voiding[found.grid.require(name, "--void")].add(value.strip().casefold())
        if found.options.void is None and found.having(Role.ANNOTATOR):
            self._find_verdicts(found)
        elif found.options.void is None and self._coders:
            first = [found.grid.columns[0], *found.having(Role.ID)]
            self._suspect = {column: _SUMMARIES for column in first if column not in self._coders}

    @property
    def may_apply(self) -> bool:
        return bool(self._voiding or self._suspect)

    def _find_verdicts(self, found: Assignment) -> None:
        """A status may also be the item's own, as that of an order which was cancelled."""
        item = found.having(Role.ID) or found.having(Role.TEXT)
        for column in found.free:
            words = next((words for name, words in _VERDICTS.items() if is_named(column, name)), None)
            if not words:
                continue
            rows = found.grid.head
            cells = {row[column].casefold() for row in rows}
            differs_by_rater = guessing.varies(column, item, rows)
            has_shared_items = len({tuple(row[each] for each in item) for row in rows}) < len(rows)
            if is_named(column, _OF_A_PLATFORM) or (differs_by_rater and cells & _APPROVED):
                self._voiding[column] = words
            elif differs_by_rater or not has_shared_items or cells & _APPROVED or not cells & words:
                self._suspect[column] = words

    def applies_to(self, row: dict[str, Any], line: int) -> bool:
        """Counts the row if so. Raises Doubt at one that may not count, if `void` was not given."""
        for column, voiding in self._voiding.items():
            cell = as_text(row.get(column)).strip()
            if cell.casefold() in voiding or (cell and "*" in voiding):
                state = shown(cell) if cell.casefold() in voiding else "filled in"
                self.notes[f"rows left out, since {shown(column)} is {state}"] += 1
                return True
        for column, words in self._suspect.items():
            if (cell := as_text(row.get(column)).strip()).casefold() in words and not self._has_words_as_codes(row):
                there = (row[column] for row in self._grid.all_rows() if row[column].casefold() in words)
                choices = [
                    Choice("Leave out such rows", {"void": [f"{column}={each}" for each in dict.fromkeys(there)]}),
                    Choice("Every row counts", {"void": []}),
                ]
                what = "the row may be a summary, and no item" if words is _SUMMARIES else "the answer may not count"
                raise Doubt(f"{place(line)}: {shown(column)} is {shown(cell)}, so {what}.", choices)
        return False

    def _has_words_as_codes(self, row: dict[str, Any]) -> bool:
        """Then it is no summary, but perhaps the item “mean” in a list of words."""
        return any(as_text(row.get(column))[:1].isalpha() for column in self._coders)
