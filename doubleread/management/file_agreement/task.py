"""Tells from a file's first rows whether its answers are single labels, sets of labels or spans."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from apps.formats import registry
from apps.formats.mapping.choices import Role
from apps.formats.mapping.files import proposal_for
from apps.formats.records import FormatError, ReadOptions, Record
from apps.projects.presets import Task

TASKS = {"label": Task.CLASSIFY, "labels": Task.MULTILABEL, "spans": Task.SPANS}  # by the key of their answers
_ROWS_TRIED = 1000


def task_of(path: Path, format: str | None, options: ReadOptions) -> Task:
    """The task under which the most answers can be read. Where that does not tell, it is one label for each item."""
    # The import itself asks about marks such as NA, which say nothing of the task.
    options = replace(options, missing=options.missing or (), most_rows=_ROWS_TRIED)
    if _has_column_per_label(path, format, options):
        return Task.MULTILABEL
    best = Counter[str]()
    for key in TASKS:
        keys, is_clean = _answers_read(path, format, replace(options, answer_key=key))
        if keys.total() > best.total():
            best = keys
        if keys and is_clean:
            break
    return TASKS.get(best.most_common(1)[0][0], Task.CLASSIFY) if best else Task.CLASSIFY


def _has_column_per_label(path: Path, format: str | None, options: ReadOptions) -> bool:
    """Whether the one column that would be guessed for the answer is only one of several of 0 and 1."""
    single = proposal_for(path, format, replace(options, answer_key="label"))
    if not single or not (guessed := [each for each in single.guessed if single.roles.get(each) == Role.ANSWER]):
        return False
    several = proposal_for(path, format, replace(options, answer_key="labels"))
    return several is not None and several.roles.get(guessed[0]) == Role.INDICATOR


def _answers_read(path: Path, format: str | None, options: ReadOptions) -> tuple[Counter[str], bool]:
    """The annotations' keys, and whether every row could be read."""
    keys, is_clean = Counter[str](), True
    with suppress(FormatError):
        for row in islice(registry.read(path, format=format, options=options, notes=Counter()), _ROWS_TRIED):
            if isinstance(row, Record):
                keys.update(key for each in row.annotations for key in each.answer)
            else:
                is_clean = False
        return keys, is_clean
    return keys, False
