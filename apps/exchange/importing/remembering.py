"""What was said about the last file's columns, kept for the next file. It is the result of that import's job."""

from dataclasses import replace
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

from apps.audit import services as audit
from apps.exchange.access import require_importing
from apps.exchange.importing.head import head_of
from apps.exchange.importing.options import ImportOptions
from apps.formats.mapping.assigning import LAST_FILE
from apps.jobs.models import Job
from apps.jobs.running import Run
from apps.people.models import User
from apps.projects.models import Project

USED = "It was read like the last file. If that is wrong, undo this and import it with --new-mapping."


def _remembering(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(project=project, name="import", state=Job.State.DONE, result__isnull=False)


def latest(project: Project) -> Job | None:
    """The import whose mapping is remembered. When it is undone, the one before takes its place."""
    return _remembering(project).order_by("-touched_at", "-pk").first()


def recalled(project: Project, options: ImportOptions) -> ImportOptions:
    job = None if options.new_mapping else latest(project)
    return replace(options, remembered=job.result if job else None)


def remember(run: Run, path: Path, options: ImportOptions) -> list[str]:
    """After an import has succeeded. Returns the sentence for its report, if it used what was remembered."""
    if not (options.said() or options.remembered):
        return []
    with head_of(path) as head:
        proposal = options.propose(head, run.job.project)
    if proposal is None:
        return []
    if options.said():
        # With what it took from the last file, which the next one needs too.
        run.confirm(result=proposal.mapping.said() | {"names": proposal.columns})
    return [USED] if proposal.source == LAST_FILE else []


@transaction.atomic
def forget(*, actor: User, project: Project) -> None:
    require_importing(actor, project)
    if _remembering(project).update(result=None):
        audit.record(actor, project, "mapping.forgotten")
