"""Turns rows of Label Studio's JSON-MIN back into tasks.

A row mixes the task's data with the answers, and a single choice is a plain string, so which keys are answers has to
be inferred.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any

from apps.formats.documents import JsonEntry
from apps.formats.label_studio import tasks
from apps.formats.objects import OURS, JsonRow, only_objects
from apps.formats.records import ANSWER_KEYS, ANSWERS, BadRow
from apps.formats.values import folded

BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_VALUE_KEYS = {"choices", "taxonomy", "rating", "number", "ranker"}
_LONGEST_CHOICE = 150


def recognise(rows: list[JsonRow], in_array: bool) -> bool:
    rows = [row for row in rows if "id" in row and not row.keys() & {"annotations", "final"}]
    if any(row.keys() >= {"annotator", "annotation_id", "lead_time"} for row in rows):
        return True
    judged = [row for row in rows if "annotator" in row]
    if any(_is_answer(value) for row in judged for value in row.values()):
        return True
    if not in_array:
        return False
    if any(row.keys() & {"annotation_id", "lead_time"} for row in judged):
        return True
    if any(_is_answer(row.get(key)) for row in rows for key in ANSWER_KEYS):
        return True
    # Early versions wrote only an id and an annotator. Rows with a native answer key are left to the JSON reader.
    return bool(judged) and not any(folded(key) in (*ANSWER_KEYS, ANSWERS) for row in rows for key in row)


def question_keys(rows: list[JsonRow], text_column: str | None) -> tuple[set[str], set[str]]:
    """The keys that surely hold answers, and those that may."""
    answered = [row for row in rows if is_annotation(row)]
    sure = {key for row in answered for key, value in row.items() if _is_answer(value)}
    for one, other in pairwise(answered):
        if one.get("id") is not None and one.get("id") == other.get("id"):
            sure |= {key for key in one.keys() | other.keys() if one.get(key) != other.get(key)}
    texts = {folded(name) for name in ([text_column] if text_column else tasks.TEXT_NAMES)}
    sure = {key for key in sure if key not in BOOKKEEPING and folded(key) not in texts}

    # A row lists its data, then "id", then the answers, unless the data had a key of the same name.
    before: set[str] = set()
    after: set[str] = set()
    for row in answered:
        side = before
        for key, value in row.items():
            side = after if key == "id" else side
            if isinstance(value, str) and key not in BOOKKEEPING:
                side.add(key)
    in_order = bool(before) and not any(folded(key) in texts for key in after)
    if in_order and (after or sure or len(before) == 1 or any(OURS in row for row in rows)):
        possible = after
    else:
        possible = set() if sure else before | after
    prose = {key for row in rows for key in possible if len(str(row.get(key))) > _LONGEST_CHOICE}
    possible = {key for key in possible - prose - sure if folded(key) not in texts}
    data = {key for row in rows if not is_annotation(row) for key, value in row.items() if value}
    return sure, possible - data or possible


def as_tasks(entries: Iterable[JsonEntry | BadRow], questions: set[str]) -> Iterator[JsonEntry | BadRow]:
    """Adjacent rows with the same id and data become one task. The import joins rows that are further apart."""

    def identity(entry: JsonEntry | BadRow) -> object:
        if isinstance(entry, BadRow) or not isinstance(entry.value, dict) or entry.value.get("id") is None:
            return object()
        return entry.value["id"], _data(entry.value, questions)

    for _, group in groupby(entries, identity):
        first, *rest = group
        if isinstance(first, BadRow) or not isinstance(first.value, dict):
            yield first
            continue
        rows = [first.value, *(each.value for each in rest if isinstance(each, JsonEntry))]
        annotations = [_annotation(row, questions) for row in rows if is_annotation(row)]
        task = {"id": first.value.get("id"), "data": _data(first.value, questions), "annotations": annotations}
        yield first._replace(value=task)


def _is_answer(value: Any) -> bool:
    if isinstance(value, dict):
        return value.keys() == {"choices"}
    return any(
        ("labels" in each and "start" in each) or (len(each) == 1 and each.keys() <= _VALUE_KEYS)
        for each in only_objects(value)
    )


def is_annotation(row: JsonRow) -> bool:
    """A task that nobody answered has a row too, with these keys empty."""
    if "annotation_id" in row:
        return row["annotation_id"] not in (None, "") or row.get("annotator") not in (None, "")
    return row.get("annotator", "") != "" or any(map(_is_answer, row.values()))


def _data(row: JsonRow, questions: set[str]) -> JsonRow:
    return {
        key: value
        for key, value in row.items()
        if key not in BOOKKEEPING and key not in questions and not _is_answer(value)
    }


def _annotation(row: JsonRow, questions: set[str]) -> JsonRow:
    result = [
        {"from_name": key, "value": each if isinstance(each, dict) else {"choices": [each]}}
        for key, value in row.items()
        if (key in questions or _is_answer(value)) and value not in (None, "")
        for each in (value if isinstance(value, list) else [value])
    ]
    kept = {key: row.get(key) for key in ("created_at", "updated_at", "lead_time")}
    return {"id": row.get("annotation_id"), "completed_by": row.get("annotator"), "result": result, **kept}
