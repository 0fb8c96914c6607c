"""Celery carries job ids and nothing else."""

import logging
import sqlite3
from contextlib import closing
from functools import cache
from typing import Any

from django.conf import settings
from filelock import FileLock

from apps.jobs.models import Job, Queue

TASK_NAME = "doubleread.run_job"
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
    )
    if settings.EMBEDDED_BROKER:
        _prepare_embedded(app)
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
        celery_app().send_task(TASK_NAME, args=[job.pk], queue=job.queue)
    except Exception as error:
        # The row stays queued, and an idle worker sends it again.
        log.warning("Job %s could not be sent to the broker: %s", job.pk, error)


def prune() -> None:
    """The embedded broker would keep delivered messages for ever."""
    if settings.EMBEDDED_BROKER:
        with closing(sqlite3.connect(settings.EMBEDDED_BROKER, timeout=20)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
