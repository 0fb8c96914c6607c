"""Applies a mapping: each row becomes a record."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from apps.core.numbers import as_number
from apps.core.parts import Parts, join_parts
from apps.formats import item_parts, native, values
from apps.formats.dates import Dates
from apps.formats.label_studio import paragraphs
from apps.formats.mapping import label_lists
from apps.formats.mapping.answer_cells import AnswerCells
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import Role
from apps.formats.mapping.gaps import is_gap
from apps.formats.mapping.grid import as_text
from apps.formats.mapping.indicators import Indicators
from apps.formats.mapping.known_exports import LABEL_STUDIO
from apps.formats.mapping.mentions import mention_in
from apps.formats.mapping.predictions import PredictionColumns
from apps.formats.mapping.question_columns import QuestionColumns
from apps.formats.mapping.voiding import VoidRows
from apps.formats.records import ANSWERS, Annotation, Answer, BadRow, Prediction, Record
from apps.formats.shapes import nested_shapes, shapes_for
from apps.formats.values import RowError, shown

Row = dict[str, Any]  # by column
_JUDGED, _PLAIN_LABEL = {*native.BARE_KEYS, "annotations", "final"}, {"annotator", "label"}
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?E\+[0-9]{2}|[0-9][.,][0-9]+e\+[0-9]{2}|[0-9]{16,}[.,]0+")
_POINT_ZERO = re.compile(r"([0-9]{1,15})[.,]0+")


class RowReader:
    def __init__(self, found: Assignment, notes: Counter[str]) -> None:
        self.grid, self.options, self.notes = found.grid, found.options, notes
        self.shapes, self._nested_shapes = shapes_for(self.options), nested_shapes(self.options)
        self.texts, self.traits = found.having(Role.TEXT), found.having(Role.TRAIT)
        self.id = self.texts[0] if found.text_is_id else found.one(Role.ID)
        self.group, self.annotator = found.one(Role.GROUP), found.one(Role.ANNOTATOR)
        self.answer, self.final = found.one(Role.ANSWER), found.one(Role.FINAL)
        self.time, self.seconds = found.one(Role.TIME), found.one(Role.SECONDS)
        self.mention = [found.one(role) for role in (Role.MENTION, Role.MENTION_START, Role.MENTION_END)]
        self.coders = {column: column.strip() for column in found.having(Role.OWN_ANSWER)}
        kept = (None, Role.METADATA, Role.GROUP)
        self.meta = {column: column for column in self.grid.columns if found.roles.get(column) in kept}
        self.needed = {column for column, role in found.roles.items() if role not in (*kept, Role.TRAIT, Role.IGNORED)}

        answered = found.having(Role.ANSWER, Role.FINAL, Role.OWN_ANSWER, Role.PREDICTION)
        if self.options.ignore_answers:
            self.options = replace(self.options, missing=(), label_separator="")  # so that nothing is asked about them
        self.cells = AnswerCells(self.options, (row[each] for row in self.grid.sample for each in answered), notes)
        ticked = found.having(Role.INDICATOR)
        self.several = QuestionColumns(found, self.options, notes) if self.options.answer_key == ANSWERS else None
        self.indicators = Indicators(ticked, self.grid.sample, self.cells) if ticked and not self.several else None
        if self.several:
            self.coders = {column: name for each in self.several.questions for column, name in each.coders.items()}
        self.predictions, self._asks = PredictionColumns(found), found.asks
        self._has_answer_columns = bool(self.answer or ticked)
        self._may_have_paragraphs = found.export is LABEL_STUDIO
        self.void = VoidRows(found, notes)
        self._has_work = bool(answered or ticked or self.annotator or self.options.annotator)
        # Among texts, a blank one is a fault. A column that is all blank only says that the texts were withheld.
        self._needs_text = any(row[each] for row in self.grid.sample for each in self.texts)
        self._float_columns = [each for each in (self.id, self.annotator) if each and self._was_saved_as_floats(each)]
        self._dates = Dates(self.options.date_order, lambda: (row[self.time or ""] for row in self.grid.all_rows()))
        self._unnamed_rows, self._stem = 0, "" if self.texts else values.digest(self.grid.sample)[:6]

    def _was_saved_as_floats(self, column: str) -> bool:
        """Whether a column of whole numbers was saved as 1.0, 2.0. If it also holds 1.1, then 1.0 is a real id."""
        cells = [row[column] for row in self.grid.sample if row[column]]
        is_plain = bool(cells) and column not in self.texts
        return is_plain and all(_POINT_ZERO.fullmatch(cell) or _ROUNDED.fullmatch(cell) for cell in cells)

    def records(self) -> Iterator[Record | BadRow]:
        for entry in self.grid.rows(self.notes, self.needed):
            if isinstance(entry, BadRow):
                yield entry
                continue
            try:
                if record := self.record(entry.value, entry.line):
                    yield record
            except RowError as error:
                bad = entry.bad(error)
                bad.annotators = self._people(entry.value)
                yield bad

    def _people(self, row: Row) -> tuple[str, ...]:
        rater = as_text(row.get(self.annotator or "")).strip() if self.annotator else self.options.annotator
        coders = (name for column, name in self.coders.items() if as_text(row.get(column)).strip())
        return tuple(dict.fromkeys(filter(None, (rater, *coders))))

    def record(self, row: Row, line: int) -> Record | None:
        """None for a row that is left out. Raises RowError."""
        is_void = self.void.applies_to(row, line)
        if is_void and not self.annotator:
            return None
        text, parts = self._content(row)
        if self._needs_text:
            values.filled(text, "the text")
        item: Row = {"id": self._id(row, text), "text": text, "meta": self._meta(row)}
        if not (self.texts or parts or item["id"]):
            raise RowError("the id is blank, and there is no text to know the item by")
        if any(self.mention):
            item["mention"] = mention_in(text, *(self.cell(row, column) for column in self.mention))
        rater = ""
        if self._has_work:
            rater = (
                unicodedata.normalize("NFC", self._name(row, self.annotator, "annotator"))
                or self.options.annotator
                or ""
            )
            if not is_void:
                self._add_answers(item, row, rater, line)
            if self.predictions and not is_void:
                self.predictions.add(item, row, lambda column: self._predicted(row, column, text, line))
        record = self.checked(item, row, line)
        if self.predictions.takes_answers and record.final:  # one that is shaped as in the native file
            record.prediction, record.final = Prediction(self.predictions.tagger_in(row), record.final.answer), None
        record.rater, record.parts = rater, parts or record.parts
        if self.traits and rater and not is_void:
            record.traits = {rater: {each: row[each] for each in self.traits if row.get(each) not in (None, "")}}
        return record

    def checked(self, item: Row, row: Row, line: int) -> Record:
        if item.keys() <= native.BARE_KEYS:
            return native.bare_record(item, line)
        if not (self.texts or item["text"] or item.get("annotations") or item.get("final") or "predictions" in item):
            return native.bare_record(item, line, needs_text=False)
        given = item.get("annotations", ())
        if item.keys() == _JUDGED and not item["final"] and all(each.keys() == _PLAIN_LABEL for each in given):
            # A fast path for coders' plain labels, which need no check of their shape.
            record = native.bare_record(item, line, needs_text=bool(item["text"].strip() or not (given and item["id"])))
            for each in given:
                name = values.name(each["annotator"], "an annotator's name", values.MAX_NAME)
                record.annotations.append(Annotation(name, {"label": each["label"]}))
            return record
        return native.to_record(item, line, self.notes, self._nested_shapes)

    def cell(self, row: Row, column: str | None) -> str:
        return "" if column is None else as_text(row.get(column)).strip()

    def _meta(self, row: Row) -> Row:
        return {key: row[column] for column, key in self.meta.items() if row[column]}

    def _content(self, row: Row) -> tuple[str, Parts]:
        """Several columns of text are the item's parts, with each column's name as the id and the speaker."""
        if len(self.texts) == 1:
            text = row.get(self.texts[0]) or ""
            if self._may_have_paragraphs and paragraphs.are_paragraphs(given := label_lists.structure_in(text)):
                return item_parts.read(paragraphs.as_parts(given), None)
            return text, None
        cells = ((column[: values.MAX_NAME], as_text(row.get(column))) for column in self.texts)
        text, parts = join_parts((name, name, cell) for name, cell in cells if cell.strip())
        return text, parts or None

    def _name(self, row: Row, column: str | None, what: str) -> str:
        if column is None or (value := row.get(column)) in (None, ""):
            return ""
        if not isinstance(value, str):
            return values.name(value, f"the {what}")
        if _ROUNDED.fullmatch(name := self.cell(row, column)):
            raise RowError(f"the {what} {shown(name)} was rounded by a spreadsheet; format its column as text")
        return whole[1] if column in self._float_columns and (whole := _POINT_ZERO.fullmatch(name)) else name

    def _id(self, row: Row, text: str) -> str:
        if self.id:
            return self._name(row, self.id, "id")
        if group := self.cell(row, self.group):
            return f"{whole[1] if (whole := _POINT_ZERO.fullmatch(group)) else group[:150]}:{values.digest(text)}"
        if self.texts or text:
            return ""
        # Codes with neither a text nor an id are known only by their place, which means nothing in another file.
        self._unnamed_rows += 1
        return f"{self._stem}-{self._unnamed_rows}"

    def read_answer(self, row: Row, column: str, text: str, line: int) -> Answer | None:
        return self.cells.read(row.get(column), text, line)

    def _predicted(self, row: Row, column: str, text: str, line: int) -> Answer | None:
        if not self.several:
            return self.read_answer(row, column, text, line)
        question = next(each for each in self.several.questions if each.key == self._asks[column])
        value = question.read(row, column, text, line)
        return None if value is None else {ANSWERS: {question.key: value}}

    def _of_one_question(self, item: Row, row: Row, is_named: bool, line: int) -> tuple[Answer | None, Answer | None]:
        """Adds the coders' answers, and returns the row's own and the final."""
        text, key = item["text"], self.options.answer_key
        item["annotations"] = [
            {"annotator": name, **answer}
            for column, name in self.coders.items()
            if row.get(column) not in (None, "") and (answer := self.read_answer(row, column, text, line))
        ]
        answer = self.indicators.read(row, line) if self.indicators else None
        if self.answer:
            answer = self.read_answer(row, self.answer, text, line)
            is_empty = self.options.empty_is_answer and not self.cell(row, self.answer)
            if is_empty and key in ("labels", "spans") and is_named:
                answer = {key: []}
        return answer, self.read_answer(row, self.final, text, line) if self.final else None

    def _add_answers(self, item: Row, row: Row, rater: str, line: int) -> None:
        text, is_named = item["text"], bool(rater or not self.annotator)
        if several := self.several:
            item["annotations"] = several.of_coders(row, text, line)
            answer, final = several.of_rater(row, text, line, is_named=is_named), several.final(row, text, line)
            if answer and final and not (rater or self.annotator):  # each has other questions
                final = {ANSWERS: answer[ANSWERS] | final[ANSWERS]}
        else:
            answer, final = self._of_one_question(item, row, is_named, line)
        if rater and not self.annotator and not self._has_answer_columns:
            answer, final = final, None
        if answer and rater:
            item["annotations"].append({"annotator": rater, **answer, **self._timing(row)})
        elif answer and self.annotator:
            self.add_nameless(item, answer)
        elif rater and self.annotator:
            self.notes["rows with an annotator and no answer"] += 1
        item["final"] = final or (None if rater or self.annotator else answer)

    def add_nameless(self, item: Row, answer: Answer) -> None:
        raise RowError("the row has an answer, but its annotator is blank")

    def _timing(self, row: Row) -> Row:
        found: Row = {}
        if (cell := self.cell(row, self.time)) and not is_gap(cell):
            found["at"] = (time := self._dates.read(cell, "the annotation's time")) and time.isoformat()
        if (cell := self.cell(row, self.seconds)) and not is_gap(cell):
            found["seconds"] = cell if (number := as_number(cell.replace(",", "."))) is None else number
        return found
