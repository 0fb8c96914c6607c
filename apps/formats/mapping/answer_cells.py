"""A cell as an answer. Where it may be a gap, a list or a tag in place of a label, the import asks."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from apps.core.numbers import as_number
from apps.core.wording import joined
from apps.formats import values
from apps.formats.answers import of_labels
from apps.formats.doubts import Choice, Doubt
from apps.formats.label_studio import results
from apps.formats.mapping import label_lists
from apps.formats.mapping.gaps import is_gap, is_gap_among
from apps.formats.mapping.grid import as_text
from apps.formats.records import Answer, ReadOptions, place
from apps.formats.shapes import shapes_for
from apps.formats.values import RowError, shown

MISSING = "answers marked as missing"
_TAG = re.compile(r"[BI]-\S+")
_ALWAYS_IN_DOUBT = (",", ";", "|", "#", "\n", "\t", "、", "，", "；")  # in a project that takes several labels
_OTHER_SEPARATORS = ("/", "+", "&", ":", " and ", " ")  # in doubt only beside words that are labels themselves
_POINT_ZERO = re.compile(r"(-?[0-9]+)\.0")
MOST_CACHED = 10_000


def _key(cell: str) -> str | float:
    number = as_number(cell)
    return " ".join(cell.casefold().split()) if number is None else number


class AnswerCells:
    """`sample` holds the first answers of the file, against which a strange one is judged."""

    def __init__(self, options: ReadOptions, sample: Iterable[str], notes: Counter[str]) -> None:
        self.options, self.notes, self.key = options, notes, options.answer_key
        self.shape = shapes_for(options)[self.key]
        self._known = {_key(name) for name in (*options.labels, *options.keep_labels)}
        self._missing = {_key(mark) for mark in options.missing or ()}
        self._seen = dict.fromkeys(filter(None, sample))
        self._alone = {_key(cell) for cell in self._seen}
        # A data frame writes the codes 1 and 2 as 1.0 and 2.0 in any column that has a gap.
        self._are_floats = all(_POINT_ZERO.fullmatch(cell) or "." not in cell for cell in self._seen)
        self._cache: dict[str, Answer | None] = {}

    def see(self, cell: str) -> None:
        """Add to the sample, since the first rows of a sorted file show few of its labels."""
        if len(self._seen) < MOST_CACHED:
            self._seen[cell] = None

    def is_missing(self, cell: str, line: int) -> bool:
        """Raises Doubt if it may be."""
        if _key(cell) in self._missing:
            return True
        if (self.options.missing is not None and not self._missing) or self._is_known(cell):
            return False
        if is_gap_among(cell, self._seen):
            unsaid = (each for each in self._seen if _key(each) not in self._missing and not self._is_known(each))
            marks = list(dict.fromkeys([cell, *(each for each in unsaid if is_gap_among(each, self._seen))]))
            many, quoted = len(marks) > 1, joined(map(shown, marks))
            choices = [
                Choice(
                    f"{quoted} mark{'s' * (not many)} a missing answer",
                    {"missing": [*(self.options.missing or ()), *marks]},
                )
            ]
            if self.key in ("label", "labels"):
                choices.append(self._keeping(cell))
            raise Doubt(f"{place(line)}: the answer {shown(cell)} may mean that there is no answer.", choices)
        return False

    def read(self, value: Any, text: str, line: int) -> Answer | None:
        """None for a missing answer. Raises RowError or Doubt."""
        if isinstance(value, list | dict):
            return self._of_structure(value, text, line)
        if not (cell := as_text(value).strip()):
            return None
        if cell in self._cache:
            answer = self._cache[cell]
        else:
            answer = self._read(cell, text, line)
            if self.key in ("label", "labels") and len(self._cache) < MOST_CACHED:
                self._cache[cell] = answer
                self.see(cell)
        if answer is None:
            self.notes[MISSING] += 1
        return answer

    def _is_known(self, cell: str) -> bool:
        return _key(cell) in self._known

    def _keeping(self, cell: str) -> Choice:
        return Choice(f"{shown(cell)} is a label", {"keep_labels": [*self.options.keep_labels, cell]})

    def _read(self, cell: str, text: str, line: int) -> Answer | None:
        if self.is_missing(cell, line):
            return None
        if self.key not in ("label", "labels", "spans"):
            return {self.key: self.shape.from_cell(cell)}
        if self.key != "spans" and self._is_known(cell):
            return of_labels([cell], self.key)
        if self.key != "spans" and self._are_floats and (whole := _POINT_ZERO.fullmatch(cell)):
            return of_labels([whole[1]], self.key)
        if (structure := label_lists.structure_in(cell)) is not None:
            return self._of_structure(structure, text, line)
        if self.key == "spans":
            return {self.key: self.shape.from_cell(cell)}
        separator = self.options.label_separator
        if self.key == "labels" and separator != "" and cell[0] in "[{":
            if cell[-1] not in "]}" or re.search("[\"']", cell):
                raise RowError(f"the answer {shown(cell)} begins as a list, but its quotes or brackets do not pair up")
            cell, separator = cell[1:-1], separator or ","
        elif separator is None:
            separator = self._sure_separator(cell)
        labels = label_lists.split(cell, separator, self._is_known)
        if not labels:
            raise RowError(f"the answer {shown(cell)} names no label; write [] for an empty set")
        for label in labels:
            if not self._is_known(label):
                self._check(label, line)
        if len(self._alone) < MOST_CACHED:
            self._alone.update(map(_key, labels))
        return self._without_gaps(labels, line)

    def _without_gaps(self, labels: list[str], line: int) -> Answer | None:
        """Columns that were pasted together leave their gaps in the list, as in delay|NA."""
        kept = [each for each in labels if _key(each) not in self._missing and not self._is_gap_in_list(each, line)]
        return of_labels(kept, self.key) if kept or not labels else None

    def _is_gap_in_list(self, label: str, line: int) -> bool:
        return is_gap(label) and self.is_missing(label, line)

    def _sure_separator(self, cell: str) -> str:
        if self.key != "labels":
            return ""
        for separator in (label_lists.SEPARATORS + "\n", "、", "，", "；", " and ", " "):
            parts = label_lists.split(cell, separator, self._is_known)
            if parts and all(map(self._is_known, parts)):
                return separator
        return "|"

    def _check(self, label: str, line: int) -> None:
        """Raise Doubt if a label that is new may be something else."""
        if _TAG.fullmatch(label) and "O" in self._seen:
            tags = [each for each in self._seen if _TAG.fullmatch(each)]
            raise Doubt(
                f"{place(line)}: the answer {shown(label)} looks like a token’s tag. A file with a token on each row "
                "goes into a spans project.",
                [
                    Choice(
                        "Such tags are the labels",
                        {"keep_labels": list(dict.fromkeys([*self.options.keep_labels, label, *tags]))},
                    )
                ],
            )
        if self.options.label_separator == "" or (as_number(label) is not None and self.key == "label"):
            return
        for separator in (*_ALWAYS_IN_DOUBT, *_OTHER_SEPARATORS):
            parts = label_lists.split(label, separator, self._is_known)
            if len(parts) > 1 and self._may_be_list(parts, separator):
                raise self._list_doubt(label, separator, line)

    def _may_be_list(self, parts: list[str], separator: str) -> bool:
        are_labels = [self._is_known(part) or _key(part) in self._alone for part in parts]
        if self.key != "labels":
            return separator == "|" or (all(are_labels) and separator not in (":", " and ", " "))
        return separator in _ALWAYS_IN_DOUBT or (all if separator in (":", " ") else any)(are_labels)

    def _list_doubt(self, label: str, separator: str, line: int) -> Doubt:
        question = f"{place(line)}: the answer {shown(label)} may be several labels."
        none = Choice("No answer is a list", {"label_separator": ""})
        if self.key == "label":
            question += " If so, import the file into a multilabel project, since this one takes one label."
            return Doubt(question, [self._keeping(label), none])
        said = self.options.label_separator or ""
        both = said + separator if set(said + separator) <= {*label_lists.SEPARATORS, "\n"} else separator
        separated = Choice(f"{shown(separator)} separates labels", {"label_separator": "\\n" if both == "\n" else both})
        return Doubt(question, [separated, self._keeping(label), none])

    def _of_structure(self, value: list[Any] | dict[str, Any], text: str, line: int) -> Answer | None:
        if self.key == "spans" and isinstance(value, dict) and list(value) == ["entities"]:  # as spaCy has them
            value = value["entities"]
        parts = value if isinstance(value, list) else [value]
        if self.key not in ("label", "labels", "spans"):
            return {self.key: value}
        if kinds := set(filter(None, map(results.kind_of, parts))):
            if ("spans" in kinds) != (self.key == "spans"):
                held = "spans" if "spans" in kinds else "choices"
                raise RowError(f"the answer holds {held}; import the file into a project with that task")
            return results.ResultReader("", self.key).answer([{"value": each} for each in parts], text, self.notes)
        if self.key == "spans":
            as_objects = (
                dict(zip(("start", "end", "label"), each, strict=True))
                if isinstance(each, list) and len(each) == 3
                else each
                for each in parts
            )
            return {"spans": list(as_objects)}
        inner = label_lists.unwrapped(value)
        labels = [values.name(each, "a label") for each in (inner if isinstance(inner, list) else [inner])]
        if len(labels) > len(set(labels)) and set(labels) <= {"0", "1"}:
            raise RowError(f"{shown(value)} has a 0 or 1 for each label, and not their names; give each label a column")
        return self._without_gaps(labels, line)
