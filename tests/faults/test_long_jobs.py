"""A real worker in a job that lasts until it is cancelled: the download of a model."""

import sqlite3
import time
from contextlib import closing

import pytest

from tests.servers import RabbitMQ, wait_for
from tests.site import Site
from tests.stalled_hub import MODEL, stalled_hub

pytestmark = pytest.mark.once

# On the files queue, since the models worker has a low priority and would crawl beside other tests.
START = f"""
from apps.projects.access import system_actor
from apps.projects.services.projects import create_project
from apps.jobs.services import start
given = {{"actor": system_actor(), "project": create_project(actor=system_actor(), slug="study", task="spans")}}
recipe = {{"tagger": "ner", "base": "{MODEL}", "settings": {{"seed": 0}}}}
start(**given, name="train", title="Train", queue="files", arguments={{"recipe": recipe}})
start(**given, name="rank", title="Next", queue="files", arguments={{}})
"""
CANCEL = """
from apps.jobs import models, services
job = models.Job.objects.get(name="train")
services.cancel(actor=job.actor, job=job)
"""


def jobs(site):
    with closing(sqlite3.connect(site.home / "doubleread.sqlite3", timeout=20)) as database:
        return database.execute("SELECT state, message, done, attempt FROM jobs_job ORDER BY id").fetchall()


@pytest.fixture
def rabbit():
    server = RabbitMQ()
    try:
        yield server.start()
    finally:
        server.remove()


def cancel_a_download(tmp_path, broker, meanwhile=lambda: None):
    with stalled_hub(tmp_path / "models") as hub:
        site = Site(tmp_path / "home", DATABASE_URL="", CELERY_BROKER_URL=broker, **hub.environment)
        try:
            site.run("migrate")
            site.python(START)
            site.start("worker", "--queues", "files")
            wait_for(lambda: hub.stalled.is_set() or jobs(site)[0][0] == "failed", "the download", 240)
            assert hub.stalled.is_set(), jobs(site)
            meanwhile()
            wait_for(lambda: jobs(site)[0][2], "the download to show", 30)
            downloading, waiting = jobs(site)
            site.python(CANCEL)
            assert hub.hung_up.wait(30)
            wait_for(lambda: jobs(site)[1][0] == "done", "the next job", 30)
        finally:
            site.stop()
    assert (downloading[:2], waiting[0]) == (("running", f"Downloading {MODEL}, in megabytes"), "queued")
    state, message, _, attempt = jobs(site)[0]
    assert (state, message, attempt) == (
        "cancelled",
        "It was cancelled. It made no version, and changed no pre-label.",
        1,
    )
    assert not list(tmp_path.rglob("*.incomplete"))
    return site


def test_cancel_stops_a_download_and_the_next_job_starts(tmp_path):
    cancel_a_download(tmp_path, broker="")


def test_on_rabbitmq_a_long_job_keeps_its_connection(tmp_path, rabbit):
    site = cancel_a_download(tmp_path, rabbit.url(), lambda: time.sleep(6))
    log = (rabbit.folder / "log").read_text()
    assert "accepting AMQP connection" in log
    assert "missed heartbeats" not in log and "timed out" not in log
    assert "Traceback" not in site.printed and "starting another" not in site.printed
