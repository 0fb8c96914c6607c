"""Reads a row's answers to several questions, each from its own columns."""

from collections import Counter, defaultdict
from typing import Any

from apps.formats import questions, values
from apps.formats.label_studio import results
from apps.formats.mapping import column_names, guessing, label_lists
from apps.formats.mapping.answer_cells import AnswerCells
from apps.formats.mapping.assigning import WHOLE, Assignment
from apps.formats.mapping.choices import Role
from apps.formats.mapping.finding_answers import holds_spans
from apps.formats.mapping.finding_questions import coder_in
from apps.formats.mapping.grid import as_text
from apps.formats.mapping.indicators import Indicators
from apps.formats.mapping.known_exports import LABEL_STUDIO, OUR_OWN
from apps.formats.records import ANSWERS, Answer, ReadOptions, ReadQuestion
from apps.formats.shapes import BUILT_IN, Shape

Row = dict[str, Any]


class _Question:
    """One question's columns. A value of None is no answer."""

    def __init__(self, key: str, found: Assignment, options: ReadOptions, notes: Counter[str]) -> None:
        def having(*roles: str) -> list[str]:
            return [column for column in found.having(*roles) if found.asks.get(column) == key]

        self.key, self._notes, self._export = key, notes, found.export
        self.answer, self.final = next(iter(having(Role.ANSWER)), None), next(iter(having(Role.FINAL)), None)
        self.coders = {column: coder_in(column, key) or column.strip() for column in having(Role.OWN_ANSWER)}
        written = having(Role.ANSWER, Role.FINAL, Role.OWN_ANSWER)
        self._is_new = key not in options.questions
        question = options.questions.get(key) or _likely(key, written, found)
        self._kind, self._shape = question.kind, question.shape
        self._has_empty = options.empty_is_answer and self._kind in ("labels", "spans") and not self._is_new
        sample = (row[column] for row in found.grid.sample for column in written)
        self._cells = AnswerCells(options.about(question), sample, notes)
        ticked = having(Role.INDICATOR)
        self._indicators = Indicators(ticked, found.grid.sample, self._cells, about=key) if ticked else None

    def of_rater(self, row: Row, text: str, line: int, *, is_named: bool) -> Any:
        if self._indicators:
            return self._unwrapped(self._indicators.read(row, line))
        if self.answer and self._has_empty and is_named and not as_text(row.get(self.answer)).strip():
            return []
        return self.read(row, self.answer, text, line)

    def read(self, row: Row, column: str | None, text: str, line: int) -> Any:
        if column is None or not (cell := as_text(given := row.get(column))).strip():
            return None
        if self._export is OUR_OWN and self._kind != "ranking":
            return self._unwrapped({self._kind: self._shape.from_cell(cell)})
        if self._kind not in ("text", "ranking"):
            return self._unwrapped(self._cells.read(given, text, line))
        if cell.strip() in (self._cells.options.missing or ()):
            return None
        structure = given if isinstance(given, list | dict) else label_lists.structure_in(cell.strip())
        if self._export is LABEL_STUDIO and results.holds(structure, self._kind):
            return self._unwrapped({self._kind: results.plain_value(structure, self._kind)})
        if self._kind == "text":
            return self._unwrapped({"text": cell})
        ids = structure if isinstance(structure, list) else [each.strip() for each in cell.split(">")]
        return [values.name(each, "an id in the ranking") for each in ids]

    def _unwrapped(self, answer: Answer | None) -> Any:
        value = answer[self._kind] if answer else None
        if not self._is_new or value is None:
            return value
        if self._kind == "text":
            return questions.Prose(value)
        # Whether it takes several labels is left open until some cell has them.
        return value[0] if self._kind == "labels" and len(value) == 1 else value


def _likely(key: str, columns: list[str], found: Assignment) -> ReadQuestion:
    """How to read the answers to a question that the project does not have yet."""
    cells = Counter(cell for column in columns for cell in guessing.filled(column, found.grid.head))
    if any(map(holds_spans, cells)) or any('"start"' in cell and guessing.RESULT.match(cell) for cell in cells):
        return ReadQuestion(key, "spans", BUILT_IN["spans"])
    if any(cell.startswith('[{"ranker"') for cell in cells):
        return ReadQuestion(key, "ranking", Shape())
    plain = Counter({cell: times for cell, times in cells.items() if not cell.startswith(("[", '{"choices'))})
    if (plain and column_names.is_note(key)) or questions.is_prose(plain):
        return ReadQuestion(key, "text", Shape())
    return ReadQuestion(key, "labels", BUILT_IN["labels"])


class QuestionColumns:
    """Its answers are shaped as in the native file, and are None where no question has a value."""

    def __init__(self, found: Assignment, options: ReadOptions, notes: Counter[str]) -> None:
        self._whole = next((column for column, key in found.asks.items() if key == WHOLE), None)
        keys = dict.fromkeys(found.asks[each] for each in found.grid.columns if found.asks.get(each, WHOLE) != WHOLE)
        self.questions = [_Question(key, found, options, notes) for key in keys]

    def of_coders(self, row: Row, text: str, line: int) -> list[dict[str, Any]]:
        given = defaultdict[str, Answer](dict)
        for question in self.questions:
            for column, name in question.coders.items():
                if row.get(column) not in (None, "") and (value := question.read(row, column, text, line)) is not None:
                    given[name][question.key] = value
        return [{"annotator": name, ANSWERS: answer} for name, answer in given.items()]

    def of_rater(self, row: Row, text: str, line: int, *, is_named: bool) -> Answer | None:
        if self._whole and row.get(self._whole) is not None:
            return {ANSWERS: row[self._whole]}
        return _answer({each.key: each.of_rater(row, text, line, is_named=is_named) for each in self.questions})

    def final(self, row: Row, text: str, line: int) -> Answer | None:
        return _answer({each.key: each.read(row, each.final, text, line) for each in self.questions})


def _answer(given: dict[str, Any]) -> Answer | None:
    return {ANSWERS: kept} if (kept := {key: it for key, it in given.items() if it is not None}) else None
