"""Celery carries job ids and nothing else."""

import logging
import sqlite3
from contextlib import closing, suppress
from functools import cache
from typing import Any

from django.conf import settings
from django.db import DatabaseError
from filelock import FileLock

from apps.jobs.models import Job, Queue

TASK_NAME = "doubleread.run_job"
UNREACHABLE = "The job broker cannot be reached. This will start by itself when it is back."
_SECONDS_TO_SEND = 2
# One short try, since a page is waiting and the job can be sent again. Kombu would try for minutes.
_SENDING = {
    "max_retries": 0,
    **dict.fromkeys(("socket_connect_timeout", "socket_timeout", "read_timeout", "write_timeout"), _SECONDS_TO_SEND),
}
# Redis delivers a message again after its visibility timeout. That can stay as it is: a second delivery claims nothing.
_LISTENING = {"socket_connect_timeout": 5, "socket_timeout": 30, "socket_keepalive": True}
log = logging.getLogger(__name__)


@cache
def celery_app() -> Any:
    # Imported late: a web process that starts no job need not load Celery.
    from celery import Celery

    app = Celery("doubleread", broker=settings.BROKER_URL, fixups=[])
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # It concerns only tasks that are acknowledged late, but Celery warns at every outage unless it is set.
        worker_cancel_long_running_tasks_on_connection_loss=True,
    )
    if settings.EMBEDDED_BROKER:
        _prepare_embedded(app)
    else:
        app.conf.broker_transport_options = _LISTENING
        # Or a worker would take a message for each core, and hold them while another is idle.
        app.conf.worker_concurrency = 1
    return app


def _prepare_embedded(app: Any) -> None:
    from kombu.transport.sqlalchemy import Transport

    # As a transport option this would reach SQLAlchemy, which rejects it.
    Transport.polling_interval = 0.1
    # The transport makes its tables and queues on first use, and processes that do so together collide.
    with FileLock(settings.HOME / "broker.lock"), app.connection_for_write() as connection:
        for queue in Queue.values:
            connection.default_channel.queue_declare(queue)


def send(job: Job) -> None:
    try:
        _publish(job)
        note = ""
    except Exception as error:
        # The row stays queued, and an idle worker sends it again.
        log.warning("Job %s could not be sent to the broker: %s", job.pk, error)
        note = UNREACHABLE
    if note or job.message == UNREACHABLE:
        with suppress(DatabaseError):
            Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(message=note)


def _publish(job: Job) -> None:
    app = celery_app()
    if settings.EMBEDDED_BROKER:
        app.send_task(TASK_NAME, args=[job.pk], queue=job.queue)
        return
    # A connection of its own, since a pooled one may be to a broker that has restarted since.
    with app.connection_for_write(connect_timeout=_SECONDS_TO_SEND, transport_options=_SENDING) as connection:
        app.send_task(TASK_NAME, args=[job.pk], queue=job.queue, connection=connection)


def prune() -> None:
    """The embedded broker would keep delivered messages for ever."""
    if settings.EMBEDDED_BROKER:
        with closing(sqlite3.connect(settings.EMBEDDED_BROKER, timeout=20)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
