"""The Celery worker: `celery -A workers.celery worker --pool solo --queues files,models,previews`."""

import atexit
import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
import warnings
from contextlib import suppress
from functools import partial
from typing import Any

import django
from celery import signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "doubleread.settings")
django.setup()

from django.db import DatabaseError, close_old_connections, connection  # noqa: E402

from apps.core.db import searching  # noqa: E402
from apps.embeddings.refitting import start_due_refits  # noqa: E402
from apps.exchange.uploading import prune_uploads  # noqa: E402
from apps.jobs import broker, checkpoints, chunks, outages, recovery, running  # noqa: E402
from apps.jobs.models import Queue  # noqa: E402
from apps.review.data.expiry import expire_everywhere  # noqa: E402
from apps.review.follow_through import mail  # noqa: E402
from apps.review.reports.pulling import start_due_pulls  # noqa: E402
from workers.amqp import JobThread  # noqa: E402
from workers.tasks import HANDLERS, SHARED_WORK  # noqa: E402

app = broker.celery_app()
app.steps["consumer"].add(JobThread)
log = logging.getLogger(__name__)
_NAME = f"{socket.gethostname()}:{os.getpid()}"
_SECONDS_BETWEEN_EXPIRIES = 3600
_ROUNDS_BEFORE_REQUEUING = 2
_busy = threading.Event()


@app.task(name=broker.TASK_NAME)
def run_job(job_id: int) -> None:
    JobThread.run(partial(_run, job_id))


def _run(job_id: int) -> None:
    if running.shutting_down.is_set():
        return  # its row is still queued, and another worker sends it again
    _busy.set()
    try:
        close_old_connections()
        running.run(job_id, HANDLERS)
        chunks.help_with(job_id, SHARED_WORK)
    except Exception as error:
        # Its row is still queued, or its heartbeats stop. Either way it is sent again.
        _log_failure(f"Job {job_id} could not be run", error)
    finally:
        _busy.clear()


@signals.celeryd_after_setup.connect
def _start_housekeeping(**kwargs: Any) -> None:
    gc.freeze()  # or each full collection during an import would go through all of Django and Celery
    threading.Thread(target=_housekeeping, args=[list(app.amqp.queues.consume_from)], daemon=True).start()


@signals.worker_shutting_down.connect
def _hand_back_the_job(**kwargs: Any) -> None:
    running.shutting_down.set()


@signals.worker_shutdown.connect
def _check_out(**kwargs: Any) -> None:
    with suppress(DatabaseError):
        recovery.check_out(_NAME)


def _log_failure(what: str, error: Exception) -> None:
    if outage := outages.behind(error):
        log.warning("%s. %s: %s", what, outage.title, error)
    else:
        log.warning("%s.", what, exc_info=error)


def _housekeeping(queues: list[str]) -> None:
    supervisor = os.environ.get("DOUBLEREAD_SUPERVISOR_PID")
    next_expiry, steady_rounds = 0.0, 0
    while not running.shutting_down.is_set():
        if supervisor and os.getppid() != int(supervisor):
            # `up` was killed outright, and nobody else would stop this worker.
            os.kill(os.getpid(), signal.SIGTERM)
        try:
            recovery.check_in(_NAME, queues)
            # After an outage or the machine's sleep every job looks silent, until its next heartbeat.
            steady_rounds += 1
            if steady_rounds > _ROUNDS_BEFORE_REQUEUING:
                recovery.requeue_stale()
            if not _busy.is_set():
                recovery.resend_undelivered(queues)
                chunks.offer_help(queues)
                recovery.forget_old_previews()
                broker.prune()
            if Queue.MODELS in queues and not _busy.is_set():
                start_due_refits()
            if Queue.FILES in queues and not _busy.is_set():
                start_due_pulls()
                searching.catch_up(running.HEARTBEAT_SECONDS)
            if Queue.FILES in queues and time.monotonic() >= next_expiry:
                next_expiry = time.monotonic() + _SECONDS_BETWEEN_EXPIRIES
                mail.send_in_background()
                expire_everywhere()
                prune_uploads()
                chunks.forget_ended()
                checkpoints.sweep()
        except Exception as error:
            _log_failure("Housekeeping failed, and will be tried again", error)
            connection.close()
            if outages.behind(error):
                steady_rounds = 0
        fell_asleep = time.time()
        time.sleep(running.HEARTBEAT_SECONDS)
        if time.time() - fell_asleep > recovery.SILENCE.total_seconds() / 2:
            steady_rounds = 0


if __name__ == "__main__":
    # In a container `up` often runs as root, and Celery's advice names a flag that `up` does not have.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    atexit.register(gc.freeze)  # or the last collection would go through all of torch, while `up` waits
    app.start(sys.argv[1:])
