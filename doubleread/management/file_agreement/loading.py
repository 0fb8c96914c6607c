import os
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.core.errors import Refused
from apps.core.wording import joined
from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import import_file
from apps.formats import packing
from apps.formats.doubts import as_flags
from apps.formats.mapping.files import proposal_for
from apps.formats.parquet.conversion import converted_once
from apps.formats.records import FormatError, ReadOptions
from apps.formats.workbooks.sheet import previewed_once
from apps.jobs import uploads
from apps.jobs.running import JobRefused, Progress
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.projects.services.projects import create_project
from apps.questions.models import Scale
from doubleread import scratch
from doubleread.management import base
from doubleread.management.file_agreement import several
from doubleread.management.file_agreement.account import Account
from doubleread.management.file_agreement.task import task_of
from doubleread.management.import_flags import import_options_given

_QUIET_SECONDS = 3
_REWORDED = {
    "under Settings › Labels": "to --labels",
    "one of the project's labels": "among --labels",
    "the project's scale": "the --scale",
    ", and a project asks one": ", which are measured one at a time",
    '  Import "': '  Measure "',
    "Import the other": "Measure the other",
}


def load(options: dict[str, Any], say: Callable[[str], None]) -> Project:
    """Import the files into a new project, and say how they were read."""
    scratch.create_tables()
    name = joined(base.file_name(path.resolve() if path.is_dir() else path) for path in options["file"])
    # --question chooses what is measured, not what is read: a condition needs the other answers too.
    said: dict[str, Any] = import_options_given(options) | {"question": None}
    given = ImportOptions(**said, file_name=name, may_guess=True, needs_coders=True, ruled_out="keep")
    with _as_one_file(options["file"], given.format) as path, previewed_once(), converted_once():
        try:
            account = _account(path, given, options, say)
        except JobRefused as refusal:
            raise Refused(_without_a_project(_with_advice(refusal))) from refusal
    account.refuse_transposed()
    account.require_coders()
    several.settle_focus(account.project, options["question"], options["scale"])
    for line in account.lines():
        say(line)
    return account.project


def _account(path: Path, given: ImportOptions, options: dict[str, Any], say: Callable[[str], None]) -> Account:
    """A file is read as one question wherever it can be."""
    if several.is_asked_for(options):
        return _imported(several.new_project(options), path, given, say)
    scale, labels = options["scale"] or Scale.NOMINAL, options["labels"] or []
    task = options["task"] or (Task.CLASSIFY if scale != Scale.NOMINAL else _task_of(path, given, labels))
    project = create_project(actor=system_actor(), slug="file", task=task, labels=labels, scale=scale)
    try:
        return _imported(project, path, given, say)
    except JobRefused:
        if several.is_ruled_out(options) or not several.has_several(
            project := several.new_project(options), path, given
        ):
            raise
    return _imported(project, path, given, say)


def _imported(project: Project, path: Path, given: ImportOptions, say: Callable[[str], None]) -> Account:
    proposal = proposal_for(path, given.format, given.for_reader(project))
    outcome = import_file(
        actor=system_actor(), project=project, path=path, options=given, find_names=_no_names, progress=_if_slow(say)
    )
    project.forget_questions()
    return Account(project, given, proposal, outcome.details)


@contextmanager
def _as_one_file(paths: list[Path], format: str | None) -> Iterator[Path]:
    if len(paths) > 1:
        yield _zipped(paths)
        return
    [path] = paths
    with ExitStack() as stack:
        try:
            content = stack.enter_context(packing.opened(path, may_be_brat=format == "brat" or path.suffix == ".ann"))
        except FormatError as error:
            raise Refused(str(error)) from error
        yield stack.enter_context(uploads.on_disk(content))


def _zipped(paths: list[Path]) -> Path:
    """With the folders that tell them apart, since those may bear the coders' names."""
    paths = list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in paths))
    shared = os.path.commonpath([path.parent for path in paths])
    with zipfile.ZipFile(packed := settings.HOME / "coders.zip", "w", strict_timestamps=False) as archive:
        for path in paths:
            if path.is_dir():
                raise Refused(f"{path} is a folder. Give --file one folder, or several files.")
            archive.write(path, os.fsencode(path.relative_to(shared)).decode(errors="replace"))
    return packed


def _task_of(path: Path, given: ImportOptions, labels: list[str]) -> Task:
    shared = {each.name: getattr(given, each.name) for each in fields(ReadOptions) if hasattr(given, each.name)}
    return task_of(path, given.format, ReadOptions(**shared, labels=tuple(labels)))


def _no_names(*_: Any) -> Any:
    raise AssertionError("Only an address project looks for names.")


def _if_slow(say: Callable[[str], None]) -> Progress:
    due = time.monotonic() + _QUIET_SECONDS

    def report(done: int, total: int, message: str) -> None:
        nonlocal due
        if done and time.monotonic() > due:
            due = time.monotonic() + _QUIET_SECONDS
            say(f"{message}: {done:,}" + (f" of {total:,}" if total else ""))

    return report


def _without_a_project(message: str) -> str:
    for words, instead in _REWORDED.items():
        message = message.replace(words, instead)
    return message


def _with_advice(refusal: JobRefused) -> str:
    cause = str(refusal).removeprefix("Nothing was imported").lstrip(".: ")
    remedy = refusal.remedy or {}
    choices = [f"  {each['title']}: {as_flags(each['arguments'])}" for each in remedy.get("choices", ())]
    said = " ".join([cause, *refusal.details])
    tasks = [task for task in (Task.MULTILABEL, Task.SPANS) if f"{task} project" in said]
    other_task = [f"  Read it as a {task} project would: --task {task}" for task in tasks]
    if choices:  # a question's details say how to give an answer that is not among them
        return "\n".join([cause, *other_task, *choices, *refusal.details])
    way_on = [f"{remedy['title']} with {as_flags(remedy['arguments'])}."] if remedy else []
    return "\n".join([cause, *refusal.details, *other_task, *way_on])
