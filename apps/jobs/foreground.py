"""Jobs that a command runs itself. Such a job ends with its command: whoever started it will run the command again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db.models import Q, QuerySet
from filelock import FileLock, Timeout

from apps.jobs.models import ACTIVE, Job

# A job's `crashes`, where it has none to spare. Trying it again from a page resets that, and gives it to a worker.
NO_SECOND_RUN = 1000
IN_A_COMMAND = Q(crashes=NO_SECOND_RUN)
_ABANDONED = "The command that ran this was stopped."


def is_in_a_command(job: Job) -> bool:
    return job.crashes == NO_SECOND_RUN


def _lock_of(job_id: int) -> Path:
    return settings.HOME / f"job-{job_id}.lock"


@contextmanager
def holding(job: Job) -> Iterator[None]:
    """The system drops a killed process's lock, so others in this home need not wait for the job to fall silent."""
    try:
        with FileLock(_lock_of(job.pk)):
            yield
    finally:
        _lock_of(job.pk).unlink(missing_ok=True)


def close_killed() -> None:
    """Close the jobs of commands that were killed in this home."""
    running = Job.objects.filter(IN_A_COMMAND, state=Job.State.RUNNING)
    for job_id in running.values_list("pk", flat=True):
        if _lock_of(job_id).exists():
            with suppress(Timeout), FileLock(_lock_of(job_id), blocking=False):
                _close(running.filter(pk=job_id))
                _lock_of(job_id).unlink(missing_ok=True)


def close_silent(since: datetime) -> None:
    """Close those of commands on any host, once they have sent no heartbeat since then."""
    silent = Job.objects.filter(IN_A_COMMAND, state__in=ACTIVE, touched_at__lt=since)
    if silent.exists():
        _close(silent)


def _close(jobs: QuerySet[Job]) -> None:
    jobs.update(state=Job.State.CANCELLED, message=_ABANDONED)
