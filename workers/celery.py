"""The Celery worker: `celery -A workers.celery worker --pool solo --queues files,models,previews`."""

import logging
import os
import signal
import socket
import sys
import threading
import time
import warnings
from typing import Any

import django
from celery import signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "doubleread.settings")
django.setup()

from django.db import close_old_connections, connection  # noqa: E402

from apps.exchange.uploading import prune_uploads  # noqa: E402
from apps.jobs import broker, recovery, running  # noqa: E402
from apps.jobs.models import Queue  # noqa: E402
from apps.review.data.expiry import expire_everywhere  # noqa: E402
from workers.tasks import HANDLERS  # noqa: E402

app = broker.celery_app()
log = logging.getLogger(__name__)
_NAME = f"{socket.gethostname()}:{os.getpid()}"
_SECONDS_BETWEEN_EXPIRIES = 3600
_busy = threading.Event()


@app.task(name=broker.TASK_NAME)
def run_job(job_id: int) -> None:
    _busy.set()
    try:
        close_old_connections()
        running.run(job_id, HANDLERS)
    finally:
        _busy.clear()


@signals.celeryd_after_setup.connect
def _start_housekeeping(**kwargs: Any) -> None:
    threading.Thread(target=_keep_house, args=[list(app.amqp.queues.consume_from)], daemon=True).start()


@signals.worker_shutting_down.connect
def _hand_back_the_job(**kwargs: Any) -> None:
    running.shutting_down.set()


@signals.worker_shutdown.connect
def _check_out(**kwargs: Any) -> None:
    recovery.check_out(_NAME)


def _keep_house(queues: list[str]) -> None:
    supervisor = os.environ.get("DOUBLEREAD_SUPERVISOR_PID")
    next_expiry = 0.0
    while not running.shutting_down.is_set():
        if supervisor and os.getppid() != int(supervisor):
            # `up` was killed outright, and nobody else would stop this worker.
            os.kill(os.getpid(), signal.SIGTERM)
        try:
            recovery.check_in(_NAME, queues)
            recovery.requeue_stale()
            if not _busy.is_set():
                recovery.resend_undelivered(queues)
                recovery.forget_old_previews()
                broker.prune()
            if Queue.FILES in queues and time.monotonic() >= next_expiry:
                next_expiry = time.monotonic() + _SECONDS_BETWEEN_EXPIRIES
                expire_everywhere()
                prune_uploads()
        except Exception as error:
            log.warning("Housekeeping failed, and will be tried again: %s", error)
            connection.close()
        time.sleep(running.HEARTBEAT_SECONDS)


if __name__ == "__main__":
    # In a container `up` often runs as root, and Celery's advice names a flag that `up` does not have.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    app.start(sys.argv[1:])
