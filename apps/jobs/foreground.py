"""Jobs that a command or a request runs itself. If that process dies, the job is cancelled, not queued again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet
from filelock import FileLock, Timeout

from apps.jobs.models import ACTIVE, Job
from apps.jobs.running import stopped_message

_ABANDONED = "The command that ran this was stopped."


def _lock_of(job_id: int) -> Path:
    return settings.HOME / f"job-{job_id}.lock"


@contextmanager
def holding(job: Job) -> Iterator[None]:
    """Hold a lock file while the job runs. A kill frees it, which shows sooner than missed heartbeats do."""
    try:
        with FileLock(_lock_of(job.pk)):
            yield
    finally:
        _lock_of(job.pk).unlink(missing_ok=True)


def close_killed() -> None:
    """Close the jobs of commands that were killed in this home."""
    running = Job.objects.filter(is_foreground=True, state=Job.State.RUNNING)
    for job_id in running.values_list("pk", flat=True):
        if _lock_of(job_id).exists():
            with suppress(Timeout), FileLock(_lock_of(job_id), blocking=False):
                _close(running.filter(pk=job_id))
                _lock_of(job_id).unlink(missing_ok=True)


def close_silent(since: datetime) -> None:
    """Close the jobs of commands on any host that have sent no heartbeat since then."""
    silent = Job.objects.filter(is_foreground=True, state__in=ACTIVE, touched_at__lt=since)
    if silent.exists():  # an update would wait for SQLite's write lock even with nothing to do
        _close(silent)


def _close(jobs: QuerySet[Job]) -> None:
    jobs.update(state=Job.State.CANCELLED, message=stopped_message(_ABANDONED))
