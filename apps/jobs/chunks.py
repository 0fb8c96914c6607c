"""Sharing one job between workers. The worker that owns it cuts it into chunks, and idle workers help with them."""

import logging
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from apps.core.errors import Refused
from apps.jobs import broker, running
from apps.jobs.models import ACTIVE, Chunk, Job
from apps.jobs.recovery import SILENCE

_SECONDS_BETWEEN_LOOKS = 0.2
_CANDIDATES = 16
log = logging.getLogger(__name__)

# The jobs and attempts that this worker has failed at, as when it lacks the model or the memory.
_given_up: set[tuple[int, int]] = set()


class ClaimLost(BaseException):
    """The chunk has gone to another worker, or its job has stopped."""


@dataclass(frozen=True)
class Claim:
    """One worker's hold on a chunk."""

    chunk: Chunk
    token: uuid.UUID

    def write(self, **fields: Any) -> bool:
        mine = _unfinished().filter(pk=self.chunk.pk, holder=self.token)
        return bool(mine.update(touched_at=timezone.now(), **fields))

    @contextmanager
    def saving(self, count: int) -> Iterator[None]:
        """A transaction that only the chunk's holder can commit, so a worker taken for dead saves nothing twice."""
        with transaction.atomic():
            if not self.write(saved=F("saved") + count):
                raise ClaimLost
            yield


ChunkWork = Callable[[Claim], None]
Preparation = Callable[[Job, dict[str, Any]], ChunkWork]  # from a chunk's arguments; it loads whatever is slow to load


def run_in_chunks(
    run: running.Run,
    work: ChunkWork,
    rows: QuerySet[Any],
    *,
    size: int,
    name: str,
    arguments: dict[str, Any],
    message: str,
) -> int:
    """Go through the rows with whoever helps, and return how many were saved. Helpers find the work by `name`."""
    job = run.job
    mine = Chunk.objects.filter(job=job, attempt=job.attempt)
    so_far = Chunk.objects.filter(job=job, attempt__lte=job.attempt)
    try:
        last = total = 0
        # Again at the end, for the rows that were added meanwhile.
        while chunks := _create_chunks(job, rows.filter(pk__gt=last), size, name, arguments):
            last, total = chunks[-1].last, total + sum(chunk.size for chunk in chunks)
            while left := mine.filter(is_done=False).aggregate(rows=Sum("size"))["rows"]:
                run.progress(total - left, total, message)
                # Only the owner takes over a dead helper's chunk, or one that crashes helpers would go round for ever.
                if claim := _claim(mine, Q(holder=None) | Q(touched_at__lt=timezone.now() - SILENCE)):
                    _do(claim, work)
                else:
                    run.confirm()
                    time.sleep(_SECONDS_BETWEEN_LOOKS)
        run.confirm()
        # Includes what earlier attempts saved before they crashed.
        return so_far.filter(name=name, arguments=arguments).aggregate(rows=Sum("saved"))["rows"] or 0
    finally:
        with suppress(DatabaseError):
            so_far.delete()


def _create_chunks(job: Job, rows: QuerySet[Any], size: int, name: str, arguments: dict[str, Any]) -> list[Chunk]:
    ids, chunks = iter(list(rows.order_by("pk").values_list("pk", flat=True))), []
    while part := list(islice(ids, size)):
        extent = {"first": part[0], "last": part[-1], "size": len(part)}
        chunks.append(Chunk(job=job, attempt=job.attempt, name=name, arguments=arguments, **extent))
    return Chunk.objects.bulk_create(chunks, batch_size=500)


def _unfinished() -> QuerySet[Chunk]:
    """The unfinished chunks of running jobs."""
    # Not a join: Django would move an update's conditions into a subquery, which PostgreSQL does not check again
    # after it has waited for the row.
    owned = Job.objects.filter(pk=OuterRef("job"), state=Job.State.RUNNING, attempt=OuterRef("attempt"))
    return Chunk.objects.filter(Exists(owned), is_done=False)


def _claim(chunks: QuerySet[Chunk], is_free: Q) -> Claim | None:
    free, token = (chunks & _unfinished()).filter(is_free), uuid.uuid4()
    while candidates := list(free.order_by("pk")[:_CANDIDATES]):
        for chunk in candidates:
            if free.filter(pk=chunk.pk).update(holder=token, touched_at=timezone.now()):
                return Claim(chunk, token)
    return None


def _do(claim: Claim, work: ChunkWork) -> None:
    with suppress(ClaimLost):
        work(claim)
        claim.write(is_done=True)


def offer_help(queues: Collection[str]) -> None:
    """For an idle worker: send the id of a job that it could help with, since work arrives only as a message."""
    unclaimed = _unfinished().filter(job=OuterRef("pk"), holder=None)
    for job in Job.objects.filter(Exists(unclaimed), state=Job.State.RUNNING, queue__in=queues).order_by("pk"):
        if _may_help(job):
            broker.send(job)
            return


def _may_help(job: Job) -> bool:
    """A queued job comes first, since a running one has its owner to finish it."""
    return not (
        running.shutting_down.is_set()
        or (job.pk, job.attempt) in _given_up
        or Job.objects.filter(queue=job.queue, state=Job.State.QUEUED).exists()
    )


def require_still_needed(job: Job) -> None:
    """For a helper that is still getting ready: stop unless the job goes on, and no other waits."""
    if not (_unfinished().filter(job=job).exists() and _may_help(job)):
        raise ClaimLost


def help_with(job_id: int, preparations: Mapping[str, Preparation]) -> None:
    """Do unclaimed chunks of a job that another worker owns. A helper's failure is never the job's."""
    chunks = Chunk.objects.filter(job=job_id)
    first = (chunks & _unfinished()).filter(holder=None).select_related("job__project", "job__actor").first()
    if first is None or not _may_help(job := first.job):
        return
    chunks = chunks.filter(attempt=first.attempt, name=first.name, arguments=first.arguments)
    try:
        # Before any claim, so that the owner never waits for a helper's download.
        work = preparations[first.name](job, first.arguments)
        while _may_help(job) and (claim := _claim(chunks, Q(holder=None))):
            try:
                with running.heartbeats(job_id, claim.write):
                    _do(claim, work)
            except BaseException:
                claim.write(holder=None)  # hand the chunk back at once
                raise
    except ClaimLost:
        return
    except DatabaseError as error:
        log.warning("Helping with job %s was broken off by the database: %s", job_id, error)
        connection.close()
    except Exception as error:
        _given_up.add((job.pk, job.attempt))
        cause = str(error) if isinstance(error, Refused) else error
        log.warning("This worker leaves job %s to the others: %s", job_id, cause, exc_info=cause is error)


def forget_ended() -> None:
    """An owner deletes its chunks, unless it was killed."""
    Chunk.objects.exclude(job__state__in=ACTIVE).delete()
