"""A file that answers several questions. The import tells what they are, unless --questions does."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from apps.core.errors import Refused
from apps.exchange.importing import new_questions
from apps.exchange.importing.options import ImportOptions
from apps.formats.records import BadRow, FormatError, Record
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.projects.services.projects import create_project
from apps.questions import spec_file
from apps.questions.models import Scale

_ROWS_TRIED = 1000
_OF_ONE = ("task", "scale", "labels", "layer", "label_column", "order")  # flags that describe one question


def is_asked_for(options: dict[str, Any]) -> bool:
    return bool(options["question"] or options["questions"] or options["task"] == Task.QUESTIONS)


def is_ruled_out(options: dict[str, Any]) -> bool:
    return any(options[name] for name in _OF_ONE)


def new_project(options: dict[str, Any]) -> Project:
    for name in ("labels", "layer", "order"):
        if options[name]:
            raise Refused(
                f"--{name} is for a file that is read as one question. Describe several with --questions FILE."
            )
    if options["task"] not in (None, Task.QUESTIONS):
        raise Refused(
            f"--task {options['task']} reads the file as one question, so leave it out to choose among several."
        )
    if options["scale"] and not options["question"]:
        raise Refused("Among several questions, --scale needs --question KEY to say whose it is.")
    questions = None
    if options["questions"]:
        with options["questions"].open("rb") as file:
            questions = spec_file.read(file)
    return create_project(actor=system_actor(), slug="questions", task=Task.QUESTIONS, questions=questions)


def has_several(project: Project, path: Path, given: ImportOptions) -> bool:
    """Whether the first rows answer two or more questions that can be measured. `project` has none yet."""

    def first_rows(asking: Project) -> Iterator[Record | BadRow]:
        return islice(given.read(path, asking, Counter(), most_rows=_ROWS_TRIED), _ROWS_TRIED)

    with suppress(FormatError):
        draft = new_questions.with_questions(project, path, given, read=first_rows)
        return sum(each.kind.makes_disputes for each in draft.question_list) > 1
    return False


def settle_focus(project: Project, key: str | None, scale: str | None) -> None:
    """Check --question against the questions that were found, and give it its --scale."""
    if not key:
        return
    found = {each.key: each for each in project.question_list}
    if not (question := found.get(key)):
        raise Refused(f"The file answers no question “{key[:80]}”. It has: {', '.join(found) or 'none'}.")
    if not scale or scale == question.scale:
        return
    if not (question.kind.has_labels and question.kind.is_single):
        raise Refused(f"Only a question with one label for each item has a scale, and “{key}” is not one.")
    if scale == Scale.ORDINAL and question.scale == Scale.NOMINAL:
        raise Refused(f"The labels of “{key}” have no known order. Give it, the lowest first: --order-of {key}=A,B,C")
    question.scale = scale
    question.save(update_fields=["scale"])
