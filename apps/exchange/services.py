from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import IO

from django.core.files.storage import default_storage

from apps.corpus.services import replace_roster
from apps.exchange import uploads
from apps.exchange.importing import reading, writing
from apps.exchange.importing.mentions import FindNames
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spool import Spool
from apps.formats.records import FormatError
from apps.formats.roster import read_roster
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.jobs.running import JobRefused, Outcome, Progress, Run
from apps.projects.access import require
from apps.projects.errors import Refused
from apps.projects.models import Project, Role, Task, User
from apps.projects.templatetags.figures import counted


def start_import(
    *, actor: User, project: Project, content: IO[bytes], name: str, options: ImportOptions, send: bool = True
) -> Job:
    require(actor, project, Role.MANAGER)
    if project.task != Task.ADDRESS and (options.mentions != "auto" or options.single_mention or options.person_column):
        raise Refused(f"Mentions belong to address projects, and this is a {project.task} project.")
    arguments = {"upload": uploads.keep(content), **asdict(options)}
    return jobs.start(
        actor=actor,
        project=project,
        name="import",
        title=f"Import {name}",
        queue=Queue.FILES,
        arguments=arguments,
        send=send,
    )


def run_import(run: Run, find_names: FindNames) -> Outcome:
    options = dict(run.job.arguments)
    upload = options.pop("upload")
    with default_storage.open(upload) as content, uploads.on_disk(content) as path:
        outcome = import_file(
            actor=run.job.actor,
            project=run.job.project,
            path=path,
            options=ImportOptions(**options),
            find_names=find_names,
            progress=run.progress,
        )
    # Marked done before the file goes, or a crash in between would leave a job that cannot run.
    run.confirm(state=Job.State.DONE, message=outcome.message, details=list(outcome.details))
    default_storage.delete(upload)
    return outcome


def import_file(
    *, actor: User, project: Project, path: Path, options: ImportOptions, find_names: FindNames, progress: Progress
) -> Outcome:
    require(actor, project, Role.MANAGER)
    with closing(Spool(options.seed)) as spool:
        try:
            tally = reading.fill(spool, project, path, options, find_names, progress)
        except FormatError as error:
            raise Refused(f"Nothing was imported. {error}") from error
        total, done = len(spool), 0
        if tally.bad_count and not (options.skip_bad and total):
            remedy = {"title": f"Import the other {total:,}", "flag": "--skip-bad", "arguments": {"skip_bad": True}}
            raise JobRefused(
                f"Nothing was imported: {counted(tally.bad_count, 'row')} cannot be read.",
                details=tally.bad_lines(),
                remedy=remedy if total else None,
            )
        # A transaction per chunk, since one long one would stall every annotator.
        for records in spool.chunks():
            progress(done, total, "Saving items")
            writing.write_chunk(actor=actor, project=project, records=records, tally=tally)
            done += len(records)
    added = ", ".join(counted(count, noun) for noun, count in tally.added.items() if count) or "nothing"
    skipped = f" Skipped {counted(tally.bad_count, 'bad row')}." if tally.bad_count else ""
    return Outcome(f"Added {added}.{skipped}", tally.note_lines() + tally.bad_lines())


def import_roster(*, actor: User, project: Project, content: IO[bytes]) -> int:
    with uploads.on_disk(content) as path:
        try:
            people = read_roster(path)
        except FormatError as error:
            raise Refused(f"The roster was not changed. {error}") from error
    replace_roster(actor=actor, project=project, people=people)
    return len(people)
