import errno
import sqlite3
from types import SimpleNamespace

import psycopg
import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.db import IntegrityError, OperationalError
from django.utils import timezone

from apps.core.errors import Refused
from apps.jobs import broker, foreground, outages, recovery, running, services
from apps.jobs.models import Job, Queue
from apps.jobs.outages import DATABASE_AWAY, DISK_FULL


def caused(error, cause):
    error.__cause__ = cause
    return error


def lost_connection():
    return caused(OperationalError(), psycopg.OperationalError())


def from_sqlite(code):
    cause = sqlite3.OperationalError()
    cause.sqlite_errorcode = code
    return caused(OperationalError(), cause)


@pytest.mark.parametrize(
    ("error", "outage"),
    [
        (lost_connection(), DATABASE_AWAY),
        (caused(OperationalError(), psycopg.errors.AdminShutdown()), DATABASE_AWAY),
        (caused(OperationalError(), psycopg.errors.DeadlockDetected()), DATABASE_AWAY),
        (caused(OperationalError(), psycopg.errors.DiskFull()), DISK_FULL),
        (caused(OperationalError(), psycopg.errors.ProgramLimitExceeded()), None),
        (caused(IntegrityError(), psycopg.errors.UniqueViolation()), None),
        (from_sqlite(sqlite3.SQLITE_BUSY), DATABASE_AWAY),
        (from_sqlite(sqlite3.SQLITE_ERROR), None),
        (caused(Refused("Not unpacked."), OSError(errno.EDQUOT, "")), DISK_FULL),
        (FileNotFoundError(errno.ENOENT, ""), None),
    ],
)
def test_only_what_mending_the_machine_cures_is_an_outage(error, outage):
    assert outages.behind(error) is outage


def start(cast, project=None, **options):
    project = project or cast.project()
    return services.start(
        actor=cast.manager, project=project, name="x", title="X", queue=Queue.FILES, arguments={}, **options
    )


def failing(job, error):
    def handler(this):
        raise error

    running.run(job.pk, {"x": handler})
    job.refresh_from_db()
    return job


@pytest.mark.parametrize(("send", "runs"), [(True, running.MAX_OUTAGES), (False, 1)])
def test_a_job_that_loses_the_database_every_time_is_given_up_and_a_command_s_at_once(cast, send, runs):
    job = failing(start(cast, send=send), lost_connection())
    assert (job.state, job.attempt) == ("failed", runs) and DATABASE_AWAY.title in job.message


def test_a_job_that_ends_during_an_outage_is_marked_done_later_and_not_run_again(cast, monkeypatch):
    job, errors, write = start(cast), [lost_connection()], running.Run.write

    def flaky(this, **fields):
        if errors:
            raise errors.pop()
        return write(this, **fields)

    monkeypatch.setattr(running.Run, "write", flaky)
    # The test itself is a transaction on the real one.
    monkeypatch.setattr(running, "connection", SimpleNamespace(close=lambda: None))
    running.run(job.pk, {"x": lambda this: running.Outcome("Finished")})
    assert Job.objects.values_list("state", "attempt").get() == ("done", 1)


@pytest.mark.parametrize(("task", "is_shown"), [("classify", True), ("review", False)])
def test_an_error_s_words_reach_no_log_and_no_review_project_s_page(cast, caplog, task, is_shown):
    project = cast.project()
    type(project).objects.update(task=task)
    job = failing(start(cast, project), ValueError("A private\0text"))
    assert "ValueError" in caplog.text and "private" not in caplog.text
    assert job.state == "failed" and ("private" in job.message) == is_shown


@pytest.mark.parametrize("state", ["queued", "running"])
def test_a_command_s_silent_job_is_closed_and_reaches_a_worker_only_if_someone_retries_it(cast, monkeypatch, state):
    job, sent = start(cast, send=False), []
    monkeypatch.setattr(broker, "send", sent.append)
    Job.objects.update(state=state, touched_at=timezone.now() - 2 * recovery.SILENCE)
    recovery.resend_undelivered([Queue.FILES])
    recovery.requeue_stale()
    assert (Job.objects.get().state, sent) == ("cancelled", [])
    services.retry(actor=cast.manager, job=job)
    assert not Job.objects.get().is_foreground


def test_a_living_command_keeps_its_job(cast):
    job = start(cast, send=False)
    assert start(cast, job.project) != job
    with foreground.holding(job):
        Job.objects.update(state="running")
        recovery.close_abandoned()
    assert not Job.objects.exclude(state="running")


def test_an_outage_that_strikes_while_the_session_is_read_gets_the_plain_page_too(cast, monkeypatch, caplog):
    def away(session):
        raise caused(OperationalError(), psycopg.errors.AdminShutdown())

    client = cast.client(cast.ann)
    client.raise_request_exception = False
    monkeypatch.setattr(SessionStore, "load", away)
    page = client.get("/")
    assert (page.status_code, page["Retry-After"]) == (503, "5")
    assert DATABASE_AWAY.title in page.text and "57P01" in caplog.text
