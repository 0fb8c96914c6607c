"""The shapes that a task has had, and which key of its data is the text."""

from collections.abc import Iterator
from typing import Any

from apps.formats.label_studio.spans import quotes
from apps.formats.objects import among, key_named
from apps.formats.records import FormatError
from apps.formats.values import listed, shown

Task = dict[str, Any]

TEXT_NAMES = ("text", "$undefined$", "content", "sentence", "body", "document", "message", "tweet", "review")
_ANSWER_LISTS = ("annotations", "completions", "predictions")


def is_task(row: dict[str, Any]) -> bool:
    if _is_stored_annotation(row):
        return True
    return isinstance(row.get("data"), dict) and (
        any(isinstance(row.get(key), list) for key in _ANSWER_LISTS) or row.keys() <= {"id", "data", "meta"}
    )


def as_task(row: dict[str, Any]) -> Task:
    if _is_stored_annotation(row):
        return row["task"] | {"annotations": [row]}
    return row if row.get("annotations") else row | {"annotations": row.get("completions")}


def _is_stored_annotation(row: dict[str, Any]) -> bool:
    """A target storage gets a file per annotation, with the task inside it."""
    return "result" in row and isinstance(row.get("task"), dict) and isinstance(row["task"].get("data"), dict)


def was_skipped(annotation: dict[str, Any]) -> bool:
    return annotation.get("was_cancelled") is True or annotation.get("skipped") is True


def results(task: Task, part: str) -> Iterator[dict[str, Any]]:
    for each in among(task.get(part)):
        if not was_skipped(each):
            yield from among(each.get("result"))


def data_key(sample: list[Task], name: str, flag: str) -> str:
    keys = dict.fromkeys(key for data in data_of(sample) for key in data)
    if keys and key_named(name, keys) is None:
        raise FormatError(f"No task's data has the key {shown(name)} that {flag} names. There is {listed(keys)}.")
    return key_named(name, keys) or name


def text_key(sample: list[Task], question: str | None) -> str:
    """The labelling config says which key was on screen, but is no part of an export."""
    strings = dict.fromkeys(key for data in data_of(sample) for key, value in data.items() if isinstance(value, str))
    answers = [
        (task["data"], result)
        for task in sample
        for part in ("annotations", "predictions")
        for result in results(task, part)
        if isinstance(task.get("data"), dict) and result.get("from_name") == question
    ]
    targets = dict.fromkeys(str(result.get("to_name")).lstrip("$") for _, result in answers)
    quoted = [key for key in strings if any(quotes(result.get("value"), data.get(key)) for data, result in answers)]
    keys = quoted or list(strings)
    for names in (targets, TEXT_NAMES[:2], TEXT_NAMES, keys):
        if len(found := {key for name in names if (key := key_named(name, keys)) is not None}) == 1:
            return found.pop()
    if keys:
        raise FormatError(f"The text could be under any of {listed(keys)}. Name it with --text-column.")
    return "text"


def data_of(sample: list[Task]) -> list[dict[str, Any]]:
    return among([task.get("data") for task in sample])


def has_results(row: dict[str, Any]) -> bool:
    return any(results(as_task(row), "annotations"))
