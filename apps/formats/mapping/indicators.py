"""Answers that are spread over a column for each label, with 1 where it applies."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

from apps.formats.answers import of_labels
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping.answer_cells import MISSING, AnswerCells
from apps.formats.mapping.gaps import is_gap
from apps.formats.mapping.grid import Cells, as_text
from apps.formats.records import Answer, place, tally
from apps.formats.values import RowError, folded, listed, shown

_YES = {"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "✓", "✔", "checked", "on", "wahr", "vrai", "ja"}
_NO = {"0", "0.0", "0,0", "false", "f", "no", "n", "unchecked", "off", "falsch", "faux", "nein"}
_QUESTION = re.compile(r"(.+)(?:\.|:|\[|___).")  # as in type.sexist, Q1[a] and topic___2
_PREFIX = re.compile(r"(.+?)[_ ].")


def labels_of(columns: Sequence[str], known: Collection[str] = ()) -> dict[str, str]:
    """The label of each column: its name, without the question's name that all of them begin with."""
    known = set(map(folded, known))
    if len(columns) < 2 or any(folded(column) in known for column in columns):
        return {column: column for column in columns}
    letters = zip(*(column[:-1] for column in columns), strict=False)
    shared = "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, letters))
    marked = re.match(r".*(\.|:|\[|___| - )", shared) or re.match(r"[^\W_]+[_ ]", shared)
    prefix = marked[0] if marked else ""
    return {column: column.removeprefix(prefix).removesuffix("]" * prefix.endswith("[")).strip() for column in columns}


def groups_in(columns: Sequence[str], rows: Sequence[Cells]) -> dict[str, list[str]]:
    """The columns that hold only 0 and 1, by the name of their question. That is empty for columns that name none."""
    cells = {column: marks for column in columns if (marks := _marks_in(column, rows)) is not None}
    found = list(cells)
    groups = _grouped(found, _QUESTION)
    plain = [column for column in groups.pop("", []) if cells[column]]
    by_prefix = _grouped(plain, _PREFIX)
    groups |= {"": plain} if "" in by_prefix else by_prefix
    return {name: group for name, group in groups.items() if any(cells[column] - _NO for column in group)}


def _marks_in(column: str, rows: Sequence[Cells]) -> set[str] | None:
    """None if it holds anything else, apart from gaps."""
    marks, allowed = set[str](), _YES | _NO | {column.lower()}
    for cell in {row[column] for row in rows}:
        if cell and not is_gap(cell):
            if cell.lower() not in allowed:
                return None
            marks.add(cell.lower())
    return marks


def _grouped(columns: Sequence[str], prefix: re.Pattern[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for column in columns:
        groups[found[1] if (found := prefix.match(column)) else ""].append(column)
    alone = {column for name, group in groups.items() if not name or len(group) == 1 for column in group}
    named = {name: group for name, group in groups.items() if name and len(group) > 1}
    return named | ({"": [column for column in columns if column in alone]} if alone else {})


def marks_per_row(columns: Sequence[str], rows: Sequence[Cells]) -> list[int]:
    return [sum(_is_marked(row[column], column) for column in columns) for row in rows]


def _is_marked(cell: str, label: str) -> bool:
    return (word := cell.lower()) in _YES or (word not in _NO and word == label.lower())


class Indicators:
    def __init__(self, columns: Sequence[str], sample: Sequence[Cells], cells: AnswerCells, about: str = "") -> None:
        """`about` is the key of their question, where there are several."""
        self._about = about
        self.labels, self.cells = labels_of(columns, cells.options.labels), cells
        self._writes_no = any(row[column].lower() in _NO for row in sample for column in columns)

    def read(self, row: dict[str, Any], line: int) -> Answer | None:
        marked, is_blank, notes, options = [], True, self.cells.notes, self.cells.options
        for column, label in self.labels.items():
            if not (cell := as_text(row.get(column)).strip()):
                continue
            is_blank = False
            if _is_marked(cell, label):
                marked.append(label)
            elif cell.lower() in _NO:
                continue
            elif self.cells.is_missing(cell, line):
                notes[MISSING] += 1
                return None
            else:
                raise RowError(f"the column {shown(column)} has {shown(cell)}, where a label’s column has 1 or 0")
        if is_blank and not options.empty_is_answer:
            if options.answer_key == "labels" and not self._writes_no and options.missing is None:
                choices = [
                    Choice("Such a row says that no label applies", {"empty_is_answer": True}),
                    Choice("Such a row has not been answered", {"missing": []}),
                ]
                raise Doubt(f"{place(line)}: no label is marked.", choices)
            return None
        if self._about and options.answer_key == "label":
            if len(marked) > 1:
                raise RowError(f"{listed(marked)} are marked, and the question {shown(self._about)} takes one label")
            tally(notes, f"rows with no label marked for “{self._about}”, so with no answer to it", not marked)
        elif not marked and not self._about:
            is_answer = options.answer_key == "labels"
            notes[f"rows with no label marked, read as {'the answer “none”' if is_answer else 'not answered'}"] += 1
        return of_labels(marked, options.answer_key)
