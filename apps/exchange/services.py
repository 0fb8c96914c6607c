from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import IO

from apps.corpus.services import replace_roster
from apps.exchange.access import require_items
from apps.exchange.importing import reading, writing
from apps.exchange.importing.mentions import FindNames
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spool import Spool
from apps.formats.records import FormatError
from apps.formats.roster import read_roster
from apps.jobs import services as jobs
from apps.jobs import uploads
from apps.jobs.models import Job, Queue
from apps.jobs.running import Outcome, Progress, Run
from apps.projects.errors import Refused
from apps.projects.models import Project, Task, User
from apps.projects.templatetags.figures import counted


def start_import(
    *, actor: User, project: Project, content: IO[bytes], name: str, options: ImportOptions, send: bool = True
) -> Job:
    require_items(actor, project)
    if project.task != Task.ADDRESS and (options.mentions != "auto" or options.single_mention or options.person_column):
        raise Refused(f"Mentions belong to address projects, and this is a {project.task} project.")
    arguments = {"upload": uploads.keep(content), **asdict(options), "file_name": name}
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
    job = run.job
    options = ImportOptions(**{name: value for name, value in job.arguments.items() if name != "upload"})
    return uploads.consume(
        run,
        lambda path: import_file(
            actor=job.actor,
            project=job.project,
            path=path,
            options=options,
            find_names=find_names,
            progress=run.progress,
        ),
    )


def import_file(
    *, actor: User, project: Project, path: Path, options: ImportOptions, find_names: FindNames, progress: Progress
) -> Outcome:
    require_items(actor, project)
    with closing(Spool(options.seed)) as spool:
        try:
            tally = reading.fill(spool, project, path, options, find_names, progress)
        except FormatError as error:
            raise Refused(f"Nothing was imported. {error}") from error
        total, done = len(spool), 0
        tally.refuse_bad_rows(good=total, skip_bad=options.skip_bad)
        # A transaction per chunk, since one long one would stall every annotator.
        for records in spool.chunks():
            progress(done, total, "Saving items")
            writing.write_chunk(actor=actor, project=project, records=records, tally=tally)
            done += len(records)
    added = ", ".join(counted(count, noun) for noun, count in tally.added.items() if count) or "nothing"
    return tally.outcome(f"Added {added}.")


def import_roster(*, actor: User, project: Project, content: IO[bytes]) -> int:
    with uploads.on_disk(content) as path:
        try:
            people = read_roster(path)
        except FormatError as error:
            raise Refused(f"The roster was not changed. {error}") from error
    replace_roster(actor=actor, project=project, people=people)
    return len(people)
