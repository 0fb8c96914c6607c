"""How files hold the value of an answer: in JSON, and in the cell of a table."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from apps.formats import values
from apps.formats.records import ANSWERS, Layout, ReadOptions, ReadQuestion, tally
from apps.formats.values import RowError, shown


class Shape:
    """A value that files hold as it is. Its kind of question checks it, when it is imported."""

    final_column = "final"  # in an exported table

    def from_json(self, value: Any, what: str, text: str, notes: Counter[str]) -> Any:
        """Raises RowError, which calls the answer `what`."""
        return value

    def from_cell(self, cell: str) -> Any:
        return cell

    def to_cell(self, value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class _OneLabel(Shape):
    def from_json(self, value: Any, what: str, text: str, notes: Counter[str]) -> str:
        return values.name(value, f"the label of {what}")


class _LabelList(Shape):
    final_column = "final_labels"  # so that "a|b" cannot come back as one label

    def from_json(self, value: Any, what: str, text: str, notes: Counter[str]) -> list[str]:
        return [values.name(each, f"a label of {what}") for each in values.array(value, f"the labels of {what}")]

    def from_cell(self, cell: str) -> list[Any]:
        if cell.lstrip().startswith("["):
            return _array_in(cell, "the labels")
        if labels := [label.strip() for label in cell.split("|") if label.strip()]:
            return labels
        raise RowError(f"the answer {shown(cell)} names no label; write [] for an empty set")

    def to_cell(self, value: list[str]) -> str:
        can_be_joined = value and not any(re.search(r"\||^[\s\[]|\s$", label) for label in value)
        return "|".join(value) if can_be_joined else super().to_cell(value)


class _SpanList(Shape):
    final_column = "final_spans"

    def from_json(self, value: Any, what: str, text: str, notes: Counter[str]) -> list[dict[str, Any]]:
        spans, a_span = [], f"a span of {what}"
        for each in values.array(value, f"the spans of {what}"):
            fields = known_fields(each, a_span, notes, "start", "end", "label")
            start, end = values.extent(fields.get("start"), fields.get("end"), text, a_span)
            label = values.name(fields.get("label"), f"the label of {a_span}")
            spans.append({"start": start, "end": end, "label": label})
        return spans

    def from_cell(self, cell: str) -> list[Any]:
        return _array_in(cell, "the spans")


class PartIds(Shape):
    """A file may number its parts."""

    def from_json(self, value: Any, what: str, text: str, notes: Counter[str]) -> Any:
        return [values.name(each, f"a part’s id in {what}") for each in value] if isinstance(value, list) else value


class Prose(Shape):
    """A box that was left empty is no answer."""

    def from_json(self, value: Any, what: str, text: str, notes: Counter[str]) -> Any:
        return None if isinstance(value, str) and not value.strip() else value


class _WholeAnswer(Shape):
    """A value under each question's key. The import refuses a key that no question has."""

    def __init__(self, questions: Mapping[str, ReadQuestion]) -> None:
        self._questions = questions

    def from_json(self, value: Any, what: str, text: str, notes: Counter[str]) -> dict[str, Any]:
        answer = {}
        for key, given in values.mapping(value, f'"{ANSWERS}" in {what}').items():
            if isinstance(given, dict) and "spans" in given and given.keys() <= {"spans", "relations"}:
                tally(notes, "relations not kept", len(values.array(given.get("relations"), "relations")))
                given = given["spans"]
            if given is not None and key in self._questions:
                given = self._questions[key].shape.from_json(given, f"{shown(key)} in {what}", text, notes)
            if given is not None:
                answer[key] = given
        return answer


def _array_in(cell: str, what: str) -> list[Any]:
    try:
        return values.array(values.parse_json(cell) or [], what)
    except RowError as error:
        raise RowError(f"the answer {shown(cell)} must be a JSON array ({error})") from None


def known_fields(value: Any, what: str, notes: Counter[str], *known: str) -> dict[str, Any]:
    """An object's fields without its nulls. Those that are not `known` are counted as lost."""
    fields = {key: each for key, each in values.mapping(value, what).items() if each is not None}
    tally(notes, "unknown nested fields not kept", len(fields.keys() - known))
    return fields


# By the key that an answer has in the native file. These are understood whatever the project asks.
BUILT_IN: Mapping[str, Shape] = {"label": _OneLabel(), "labels": _LabelList(), "spans": _SpanList()}


def shapes_for(options: ReadOptions | Layout) -> Mapping[str, Shape]:
    """With one question, "answers" at the top of a line is metadata, as in a corpus of questions and answers."""
    shapes = BUILT_IN
    if options.shape is not None and options.shape is not BUILT_IN.get(options.answer_key):
        shapes = {**shapes, options.answer_key: options.shape}
    if isinstance(options, ReadOptions) and (options.answer_key == ANSWERS or len(options.questions) > 1):
        shapes = {**shapes, ANSWERS: _WholeAnswer(options.questions)}
    return shapes


def nested_shapes(options: ReadOptions) -> Mapping[str, Shape]:
    """Within an annotation, a final or a prediction."""
    return {**shapes_for(options), ANSWERS: _WholeAnswer(options.questions)}
