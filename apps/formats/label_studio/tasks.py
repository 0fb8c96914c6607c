"""Recognising a task, in any version of Label Studio, and finding which key of its data is the text."""

from apps.formats.label_studio.regions import is_quoted_from
from apps.formats.label_studio.results import results_of
from apps.formats.layers import which
from apps.formats.objects import JsonRow, key_named, only_objects
from apps.formats.records import FormatError
from apps.formats.values import listed, shown

TEXT_NAMES = ("text", "$undefined$", "content", "sentence", "body", "document", "message", "tweet", "review")
_ANSWER_LISTS = ("annotations", "completions", "predictions")


def is_task(row: JsonRow) -> bool:
    if _is_stored_annotation(row):
        return True
    return isinstance(row.get("data"), dict) and (
        any(isinstance(row.get(key), list) for key in _ANSWER_LISTS) or row.keys() <= {"id", "data", "meta"}
    )


def as_task(row: JsonRow) -> JsonRow:
    if _is_stored_annotation(row):
        return row["task"] | {"annotations": [row]}
    return row if row.get("annotations") else row | {"annotations": row.get("completions")}


def _is_stored_annotation(row: JsonRow) -> bool:
    """A target storage gets a file per annotation, with the task inside it."""
    return "result" in row and isinstance(row.get("task"), dict) and isinstance(row["task"].get("data"), dict)


def data_key(sample: list[JsonRow], name: str, flag: str) -> str:
    keys = dict.fromkeys(key for data in data_of(sample) for key in data)
    if keys and key_named(name, keys) is None:
        raise FormatError(f"No task's data has the key {shown(name)} that {flag} names. There is {listed(keys)}.")
    return key_named(name, keys) or name


def text_key(sample: list[JsonRow], question: str | None) -> str:
    """An export does not say which key was on screen, so go by what the spans quote and then by its name."""
    strings = dict.fromkeys(key for data in data_of(sample) for key, value in data.items() if isinstance(value, str))
    answers = [
        (task["data"], result)
        for task in sample
        for part in ("annotations", "predictions")
        for result in results_of(task, part)
        if isinstance(task.get("data"), dict) and result.get("from_name") == question
    ]
    targets = dict.fromkeys(str(result.get("to_name")).lstrip("$") for _, result in answers)
    quoted = [
        key for key in strings if any(is_quoted_from(result.get("value"), data.get(key)) for data, result in answers)
    ]
    keys = quoted or list(strings)
    for names in (targets, TEXT_NAMES[:2], TEXT_NAMES, keys):
        if len(found := {key for name in names if (key := key_named(name, keys)) is not None}) == 1:
            return found.pop()
    if keys:
        raise which("Which key of the tasks' data holds the text?", "text_column", keys)
    return "text"


def data_of(sample: list[JsonRow]) -> list[JsonRow]:
    return only_objects([task.get("data") for task in sample])


def has_results(row: JsonRow) -> bool:
    return any(results_of(as_task(row), "annotations"))
