import logging
import os
import re
import socket
import warnings
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psycopg
import pytest
import redis
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection, transaction

from apps.people.models import User
from doubleread.logs import describe, formatter
from tests.servers import wait_for

# Put together here, since a traceback shows source lines.
TEXT, TOKEN = "".join(["a confid", "ential sentence"]).upper(), "".join(["s3cr", "3t"]).upper()


@pytest.fixture
def logged():
    lines, handler = [], logging.Handler()
    handler.emit = lambda record: lines.append(formatter().format(record))
    logging.getLogger().addHandler(handler)
    yield lines
    logging.getLogger().removeHandler(handler)


def raised(cause):
    try:
        cause()
    except Exception as error:
        return error


def test_an_exception_is_logged_as_its_class_its_causes_and_their_tracebacks(logged):
    def fail():
        raise ValueError(TEXT) from raised(lambda: {}[TEXT])

    logging.getLogger("apps").error("Failed", exc_info=raised(fail))
    first, second = logged[0].split("\n\nThat led to:\n\n")
    assert first.endswith("\nKeyError") and second.endswith("\nValueError") and "in fail\n" in second
    assert TEXT not in logged[0]
    assert describe(OSError(28, TEXT, TEXT)) == "OSError (ENOSPC)"


def test_a_refused_connection_and_a_bad_setting_are_named():
    with socket.socket() as unused:  # bound, so that nothing else listens there
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        database = raised(lambda: psycopg.connect(f"postgresql://ann:{TOKEN}@127.0.0.1:{port}/labels"))
        broker = raised(redis.Redis("127.0.0.1", port, password=TOKEN, retry=None).ping)
    assert describe(database) == "psycopg.OperationalError (Connection refused)"
    assert describe(broker) == "redis.exceptions.ConnectionError (ECONNREFUSED)"
    assert describe(ImproperlyConfigured("Set X.")).endswith("ImproperlyConfigured (Set X.)")


def test_the_operator_may_ask_for_whole_messages(logged, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_LOG_UNFILTERED", "1")
    logging.getLogger("apps.jobs").error("Job %s failed with %s", 7, ValueError(TEXT))
    assert logged[0].endswith(f"Job 7 failed with {TEXT}")


def test_a_database_error_names_its_code_and_not_the_row(db, logged):
    User.objects.create(username=TEXT)
    for statement in (lambda: User.objects.create(username=TEXT), lambda: connection.cursor().execute(TEXT)):
        with pytest.raises(DatabaseError) as caught, transaction.atomic():
            statement()
        logging.getLogger("apps.jobs").error("Job %s failed: %s", 7, caught.value, exc_info=caught.value)
    code = "SQLITE_CONSTRAINT_UNIQUE" if connection.vendor == "sqlite" else "23505"
    assert f"Job 7 failed: django.db.utils.IntegrityError ({code})\n" in logged[0]
    assert "CONFIDENTIAL" not in "".join(logged)


def test_a_librarys_line_or_warning_loses_what_was_filled_in(logged):
    logging.getLogger("waitress").warning(f"Exception while serving /join/{TOKEN}/")
    logging.getLogger("urllib3").warning("Retrying %s after %d tries", f"/callback?code={TOKEN}", 3)
    logging.getLogger("celery.app.trace").error("Task %(id)s raised: %(exc)s", {"id": "ab", "exc": TEXT})
    logging.getLogger("py.warnings").warning("%s", warnings.formatwarning(f"Odd label {TEXT}", UserWarning, "a.py", 3))
    first, *rest = (line.split(": ", 1)[1] for line in logged)
    assert re.fullmatch(r"logged at .*test_logs\.py:\d+", first)
    assert rest == ["Retrying … after 3 tries", "Task … raised: …", "a.py:3: UserWarning"]


FAULTS = """
import threading

from django.apps import AppConfig
from django.urls import path

from doubleread.settings import *

INSTALLED_APPS = [*INSTALLED_APPS, "faulty.Faulty"]


def fail(*arguments, **options):
    raise ValueError("Cannot make sense of " + os.environ["TEXT"])


def send_tasks():
    from apps.jobs.broker import TASK_NAME, celery_app

    celery_app().send_task(TASK_NAME, args=[1], queue="files")
    # Celery itself reports this one, with a TypeError that quotes the argument's name.
    celery_app().send_task(TASK_NAME, kwargs={os.environ["TEXT"]: 1}, queue="files")


class Faulty(AppConfig):
    name = "faulty"

    def ready(self):
        from django.contrib.auth.decorators import login_not_required
        from django.http import StreamingHttpResponse

        from apps.jobs import running
        from doubleread.urls import urlpatterns

        def midway(request, token):
            threading.Thread(target=fail).start()
            return StreamingHttpResponse(map(fail, [token]))

        urlpatterns.append(path("page/<int:number>/<token>/", login_not_required(lambda request, **parts: fail())))
        urlpatterns.append(path("download/<token>/", login_not_required(midway)))
        if os.environ.get("DOUBLEREAD_SUPERVISOR_PID"):
            running.run = fail
"""


@pytest.mark.once
def test_real_processes_log_where_they_failed_and_no_text_or_token(site, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTS)
    # Python runs this before the command names its own settings.
    (tmp_path / "sitecustomize.py").write_text(
        "import doubleread.settings, faulty\ndoubleread.settings.INSTALLED_APPS = faulty.INSTALLED_APPS\n"
    )
    site.env |= {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(Path.cwd())]), "TEXT": TEXT}
    site.up(command="web")
    site.start("worker", "--queues", "files")
    ended = site.run("shell", "-c", "import faulty; faulty.send_tasks(); faulty.fail()", check=False)
    for method, address in [
        ("GET", f"/page/7/{TOKEN}/?code={TOKEN}"),
        ("GET", f"/download/{TOKEN}/?q={TOKEN}"),
        ("POST", f"/join/{TOKEN}/"),
    ]:
        with closing(HTTPConnection(site.url.removeprefix("http://"))) as client:
            client.request(method, address, headers={"Authorization": f"Bearer {TOKEN}"})
            assert client.getresponse().status in (403, 500)
    expected = [
        "django.request: 500 for GET /page/7/…/",
        "django.security.csrf: 403 for POST /join/…",
        "waitress: logged at",
        "A thread failed",
        "celery.app.trace: Task …",
    ]
    wait_for(lambda: all(line in site.printed for line in expected), "every failure to be logged")
    site.stop()
    log = site.printed + ended.stderr
    assert log.count("in fail\n") >= 4 and log.count("\nValueError\n") >= 4, log
    assert "CONFIDENTIAL" not in log and TOKEN not in log
