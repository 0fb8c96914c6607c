"""Pre-labelling a project, in chunks that any worker of the models queue may take."""

from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from apps.corpus.models import Item
from apps.gazetteer.queries import has_gazetteer
from apps.jobs import chunks
from apps.jobs.models import Job
from apps.jobs.running import Run
from apps.taggers import queries
from apps.taggers.models import Version
from workers.nlp.download_progress import reporting_downloads
from workers.tasks import predicting

WORK = "prelabel"


def prelabel_all(run: Run, version: Version, *, while_active: bool) -> int:
    """Returns how many items got a new pre-label. With `while_active`, it gives way once another version is active."""
    if queries.awaiting_prelabel(version).exists():
        run.progress(0, 0, f"Loading {version}")
        predicting.loaded(version.key)
    return chunks.run_in_chunks(
        run,
        partial(_prelabel_chunk, run.job, version),
        _due(version),
        size=predicting.batch_size(_due(version).count()),
        name=WORK,
        arguments={"version": version.pk, "while_active": while_active},
        message="Pre-labelling",
    )


def prepare_helper(job: Job, arguments: dict[str, Any]) -> chunks.ChunkWork:
    version = queries.versions(job.project).get(pk=arguments["version"])
    with reporting_downloads(lambda done, total, message: chunks.require_still_needed(job)):
        predicting.loaded(version.key)
    return partial(_prelabel_chunk, job, version)


def _due(version: Version) -> QuerySet[Item]:
    # Whether the gazetteer has changed for an item shows only once its matches are looked up.
    project = version.focused_project
    return queries.to_prelabel(project) if has_gazetteer(project) else queries.awaiting_prelabel(version)


def _prelabel_chunk(job: Job, version: Version, claim: chunks.Claim) -> None:
    if claim.chunk.arguments.get("while_active") and queries.active_version(version.focused_project) != version:
        return
    # Put this way round, since SQLite would otherwise go through all the open items for every chunk.
    is_due = Exists(_due(version).filter(pk=OuterRef("pk")))
    items = Item.objects.filter(is_due, pk__range=(claim.chunk.first, claim.chunk.last)).order_by("pk")
    predicting.update_as(job.actor, version, list(items), claim.saving)
