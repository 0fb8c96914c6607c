"""What every worker does between jobs, so that none is lost with a worker or a message."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from apps.jobs import broker, foreground
from apps.jobs.models import Job, Queue, Worker
from apps.jobs.running import HEARTBEAT_SECONDS, stopped_message

SILENCE = timedelta(seconds=8 * HEARTBEAT_SECONDS)
UNDELIVERED = timedelta(seconds=2 * HEARTBEAT_SECONDS)
MAX_CRASHES = 3
PREVIEWS_KEPT = timedelta(days=1)


def check_in(name: str, queues: Collection[str]) -> None:
    now = timezone.now()
    for queue in queues:
        Worker.objects.update_or_create(name=name, queue=queue, defaults={"seen_at": now})
    Worker.objects.filter(seen_at__lt=now - SILENCE).delete()


def check_out(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=timezone.now() - SILENCE)


def served_queues() -> set[str]:
    return set(live_workers().values_list("queue", flat=True))


def close_abandoned() -> None:
    foreground.close_killed()
    foreground.close_silent(since=timezone.now() - SILENCE)


def requeue_stale() -> None:
    close_abandoned()
    stale = Job.objects.filter(state=Job.State.RUNNING, is_foreground=False, touched_at__lt=timezone.now() - SILENCE)
    for job in stale.all():
        still_stale = stale.filter(pk=job.pk)
        if job.crashes + 1 >= MAX_CRASHES:
            message = f"The worker stopped {MAX_CRASHES} times during this job. It may be running out of memory."
            still_stale.update(state=Job.State.FAILED, message=stopped_message(message))
        elif still_stale.update(state=Job.State.QUEUED, crashes=job.crashes + 1, message="", touched_at=timezone.now()):
            broker.send(job)


def resend_undelivered(queues: Collection[str]) -> None:
    """For an idle worker: a job that still waits on its queues has lost its message."""
    waiting = Job.objects.filter(state=Job.State.QUEUED, queue__in=queues, touched_at__lt=timezone.now() - UNDELIVERED)
    for job in waiting.filter(is_foreground=False).order_by("pk"):
        if waiting.filter(pk=job.pk).update(touched_at=timezone.now()):
            broker.send(job)


def forget_old_previews() -> None:
    finished = [Job.State.DONE, Job.State.FAILED, Job.State.CANCELLED]
    Job.objects.filter(queue=Queue.PREVIEWS, state__in=finished, touched_at__lt=timezone.now() - PREVIEWS_KEPT).delete()
