"""The broker, and the workers that listen to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.utils import timezone

from apps.core.wording import counted
from apps.jobs import recovery
from apps.jobs.models import Job, Queue, Worker
from doubleread.ops.doctor import database
from doubleread.ops.doctor.findings import Finding, cause, fault, misread_password, note, ok

_SECONDS_TO_ANSWER = 5


def check_broker() -> Iterator[Finding]:
    if settings.EMBEDDED_BROKER:
        yield _embedded(settings.EMBEDDED_BROKER)
    else:
        yield misread_password("CELERY_BROKER_URL") or _remote(settings.BROKER_URL)


def _embedded(path: Path) -> Finding:
    try:
        if path.exists():
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=_SECONDS_TO_ANSWER)) as file:
                if file.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    raise sqlite3.DatabaseError("it is damaged")
    except sqlite3.Error as error:
        remedy = "Stop Doubleread and delete that file. It is made anew, and no job is lost."
        return fault(f"The embedded broker at {path} cannot be read: {cause(error)}.", remedy)
    return ok("Embedded, for workers that share this home.")


def _remote(url: str) -> Finding:
    from kombu import Connection

    try:
        parts = urlsplit(url)
        if "://" not in url:
            raise ValueError  # Kombu would take it for a host name
        place = f"{parts.scheme}://{parts.hostname or ''}{f':{parts.port}' if parts.port else ''}{parts.path}"
    except ValueError:
        return fault("CELERY_BROKER_URL cannot be read.", "Make it look like redis://:PASSWORD@HOST:6379/0.")
    timeouts = {"max_retries": 0, "socket_connect_timeout": _SECONDS_TO_ANSWER, "socket_timeout": _SECONDS_TO_ANSWER}
    try:
        with Connection(url, connect_timeout=_SECONDS_TO_ANSWER, transport_options=timeouts) as broker:
            broker.connect()
    except Exception as error:  # each transport has error classes of its own
        remedy = "Start the broker, and check the host and password in CELERY_BROKER_URL. Waiting jobs are not lost."
        return fault(f"{place} cannot be used: {cause(error)}.", remedy)
    return ok(f"{place} answers.")


def check_workers() -> Iterator[Finding]:
    if not database.can_be_read():
        yield note("Not checked: workers report to the database, which is not ready.")
        return
    alive = list(recovery.live_workers().order_by("name"))
    waiting = Job.objects.filter(state=Job.State.QUEUED)
    if not alive and settings.EMBEDDED_BROKER and not waiting.exists():
        yield note("None is running, and no job is waiting.", "`doubleread up` starts them.")
        return
    for queue in Queue.values:
        load = f"{counted(waiting.filter(queue=queue).count(), 'job')} waiting"
        if names := [_last_heard(worker) for worker in alive if worker.queue == queue]:
            yield ok(f"The {queue} queue has {counted(len(names), 'worker')} ({'; '.join(names)}), and {load}.")
        elif queue == Queue.PROMPTS and not waiting.filter(queue=queue).exists():
            yield note(
                "The prompts queue has no worker. Only the llm tagger needs one.",
                "`doubleread worker --queues prompts` starts it.",
            )
        else:
            yield fault(
                f"The {queue} queue has no worker, and {load}.",
                f"Run `doubleread up`, or `doubleread worker --queues {queue}` with the same settings as here.",
            )


def _last_heard(worker: Worker) -> str:
    """Shown because a worker that was killed counts as alive until it has been silent for a while."""
    return f"{worker.name}, heard {max(0, (timezone.now() - worker.seen_at).total_seconds()):.0f} s ago"
