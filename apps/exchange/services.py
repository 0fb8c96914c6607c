from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import IO

from django.core.files.storage import default_storage
from django.db import transaction

from apps.core.errors import Refused
from apps.corpus.services import replace_roster
from apps.exchange.access import require_importing
from apps.exchange.importing import finishing, fitting, model_names, new_questions, reading, remembering
from apps.exchange.importing.annotators import identify
from apps.exchange.importing.mentions import FindNames
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.saving import save_spool
from apps.exchange.importing.spool import Spool
from apps.exchange.importing.undo_log import label_ids
from apps.exchange.models import ImportedChunk, Upload
from apps.formats import headers
from apps.formats.records import FormatError
from apps.formats.roster import NAME, read_roster
from apps.formats.workbooks.sheet import previewed_once
from apps.jobs import services as jobs
from apps.jobs import uploads
from apps.jobs.models import Job, Queue
from apps.jobs.running import JobRefused, Outcome, Progress, Run
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.taggers import showing

JOB = "import"
ROSTER_SHEET = "--roster-sheet"
FILE_IS_GONE = "The file is no longer kept. Choose it again."


def start_import(
    *, actor: User, project: Project, content: IO[bytes], name: str, options: ImportOptions, send: bool = True
) -> Job:
    _check(actor, project, options)
    return _start(actor, project, uploads.keep(content), name, remembering.recalled(project, options), send)


@transaction.atomic
def import_upload(*, actor: User, project: Project, upload: Upload, options: ImportOptions) -> Job:
    """A repeated request finds the job that the first one started."""
    _check(actor, project, options)
    locked = Upload.objects.select_for_update().filter(project=project, pk=upload.pk).first()
    if locked and locked.job and (locked.job.is_active or locked.job.state == Job.State.DONE):
        if ImportOptions.of_job(locked.job.arguments) != replace(options, file_name=locked.name):
            raise Refused(f"“{locked}” is already being imported, with other options. Undo that import to change them.")
        return locked.job
    if locked is None or not default_storage.exists(locked.file):
        raise Refused(FILE_IS_GONE)
    locked.job = _start(actor, project, locked.file, locked.name, options, send=True)
    locked.save(update_fields=["job"])
    return locked.job


def _check(actor: User, project: Project, options: ImportOptions) -> None:
    require_importing(actor, project)
    project.about(options.question)  # refuses a key that no question has
    if project.task != Task.ADDRESS and (options.mentions != "auto" or options.single_mention or options.person_column):
        raise Refused(f"Mentions belong to address projects, and this is a {project.task} project.")


def _start(actor: User, project: Project, file: str, name: str, options: ImportOptions, send: bool) -> Job:
    return jobs.start(
        actor=actor,
        project=project,
        name=JOB,
        title=f"Import {name}",
        queue=Queue.FILES,
        arguments={"upload": file, **asdict(options), "file_name": name},
        send=send,
    )


def run_import(run: Run, find_names: FindNames, *, is_awaited: bool = False) -> Outcome:
    """With `is_awaited` a request waits for it, so whatever must follow in a large project is left to a worker."""
    job = run.job
    options = ImportOptions.of_job(job.arguments)
    read = partial(import_file, actor=job.actor, project=job.project, options=options, find_names=find_names)

    @previewed_once()
    def work(path: Path) -> Outcome:
        outcome = read(path=path, progress=run.progress, run=run)
        if ImportedChunk.objects.filter(job=job, predictions__gt=0).exists():
            showing.changed(job.actor, job.project, None if is_awaited else run.progress)
        return replace(outcome, details=[*remembering.remember(run, path, options), *outcome.details])

    outcome = uploads.consume(run, work)
    Upload.objects.filter(project=job.project, file=job.arguments["upload"]).delete()
    return outcome


def import_file(
    *,
    actor: User,
    project: Project,
    path: Path,
    options: ImportOptions,
    find_names: FindNames,
    progress: Progress,
    run: Run | None = None,
) -> Outcome:
    """Only an import that is a job's `run` can be undone."""
    require_importing(actor, project)
    with closing(Spool()) as spool:
        try:
            asking = new_questions.with_questions(project, path, options, progress)
            options = fitting.with_question(path, asking, options)
            rows, propose = partial(options.read, path, asking), partial(options.propose, path, asking)
            tally = reading.read_rows(spool, asking, rows, options, find_names, progress, propose)
            tally.refuse_bad_rows(good=len(spool), skip_bad=options.skip_bad)
            model_names.require_named(project, options, tally.names)
            annotators = identify(actor, project, spool, options)
            annotators.refuse_doubts(options)
        except FormatError as error:
            raise JobRefused.of_file(error) from error
        added = [] if asking is project else new_questions.create(actor=actor, project=project, draft=asking, run=run)
        tally.labels_before.update(label_ids(project) if added else ())
        changes = save_spool(
            actor=actor,
            project=project,
            spool=spool,
            options=options,
            tally=tally,
            annotators=annotators,
            progress=progress,
            run=run,
        )
    remarks = finishing.finish(actor=actor, project=project, reading=tally, annotators=annotators, run=run)
    message = changes.message(otherwise="only raters’ traits" if tally.notes[finishing.TRAITS] else "nothing")
    return tally.outcome(message, [*added, *remarks, *annotators.remarks()])


def import_roster(*, actor: User, project: Project, content: IO[bytes], sheet: str | None = None) -> int:
    with uploads.on_disk(content) as path:
        try:
            people = read_roster(path, sheet=sheet or _sheet_of_names(path))
        except FormatError as error:
            raise Refused(f"The roster was not changed. {str(error).replace('--sheet', ROSTER_SHEET)}") from error
    replace_roster(actor=actor, project=project, people=people)
    return len(people)


@previewed_once()
def _sheet_of_names(path: Path) -> str | None:
    """The only sheet with a column of names, so that one workbook can hold both the texts and the roster."""

    found = headers.sheets_of(path, with_column=NAME) if len(headers.sheets_of(path)) > 1 else []
    return found[0] if len(found) == 1 else None
