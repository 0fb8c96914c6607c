"""With real processes. Linux's /proc tells which are alive and what they have loaded."""

import re
import signal
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest import mock
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from django.test import Client
from huggingface_hub import constants, errors

from apps.audit import services as audit
from apps.jobs import running
from apps.jobs.models import Job
from apps.people.models import User
from doubleread.management.commands import web
from tests.ops.homes import Home
from tests.servers import wait_for
from tests.site import Site
from workers.nlp import hub
from workers.tasks import HANDLERS

needs_proc = pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs /proc")


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / "Application Support é")
    site.env |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    yield site
    site.stop()


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub, "get_hf_file_metadata", mock.Mock(side_effect=errors.OfflineModeIsEnabled))


class Visitor:
    def __init__(self):
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def get(self, url, form=None):
        with self._opener.open(url, form and urlencode(form).encode(), timeout=30) as reply:
            self.url = reply.url
            return reply.read().decode()

    def submit(self, url, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.get(url))[1]
        return self.get(self.url, fields | {"csrfmiddlewaretoken": token})


def job_states(site):
    with closing(sqlite3.connect(site.home / "doubleread.sqlite3")) as database:
        return [state for (state,) in database.execute("SELECT state FROM jobs_job")]


def stops_cleanly(site, number):
    wait_for(lambda: len(set(site.processes()) - set(site.web_processes())) == 3, "the workers")
    processes = site.processes()
    site.server.send_signal(number)
    assert site.server.wait(20) == 0
    assert not any(Path(f"/proc/{each}").exists() for each in processes)
    assert "Traceback" not in site.printed and "Warning" not in site.printed


@needs_proc
def test_the_demo_stops_on_ctrl_c_and_offline_says_why_it_has_no_prelabels(site, offline, django_db_blocker):
    site.up("--demo")
    assert len(site.passwords) == 7
    manager = Visitor()
    manager.get(f"{site.url}/healthz")
    assert "Council" in manager.submit(f"{site.url}/", username="demo-manager", password=site.passwords["demo-manager"])
    before = len(job_states(site))
    manager.submit(f"{site.url}/p/demo-address/taggers/", tagger="slot-fill", **{"slot-fill-base": "some/model"})
    assert len(job_states(site)) == before + 1
    assert not any("libtorch" in Path(f"/proc/{each}/maps").read_text() for each in site.web_processes())
    stops_cleanly(site, signal.SIGINT)

    # The jobs go on in this process, which need not load torch for this test alone.
    with django_db_blocker.unblock(), Home(site.home).entered():
        Job.objects.filter(state="running").update(state="queued")
        for job in Job.objects.filter(state="queued"):
            running.run(job.pk, HANDLERS)
        assert Job.objects.filter(state="failed", message__contains="downloads are turned off").count() == 4
        client = Client()
        client.force_login(User.objects.get(username="demo-manager"))
        assert "downloads are turned off" in client.get("/p/demo-address/taggers/").text


@needs_proc
def test_a_job_queued_with_no_worker_runs_once_the_site_is_up_until_sigterm(site, tmp_path, monkeypatch):
    # The user's own modules, in the folder that they start from, are not ours.
    (tmp_path / "workers.py").write_text("raise SystemExit('the wrong workers')")
    (tmp_path / "texts").write_text("One\nTwo\n")
    monkeypatch.chdir(tmp_path)
    site.env["PYTHONSAFEPATH"] = "1"  # as for the installed command
    site.run("project", "create", "p", "--task", "classify")
    site.run("import", "p", "texts", "--queue")
    assert job_states(site) == ["queued"]
    site.up()
    assert not site.passwords and "password" in Visitor().get(site.setup_link)
    second = site.run("up", "--port", urlsplit(site.url).port, check=False)
    assert second.returncode and "Choose another --port" in second.stderr and "Traceback" not in second.stderr
    wait_for(lambda: job_states(site) == ["done"], "the import")
    wait_for(lambda: not any((site.home / "files" / "uploads").iterdir()), "its file to go")
    stops_cleanly(site, signal.SIGTERM)


@pytest.mark.parametrize("name", ["DATABASE_URL", "DOUBLEREAD_LEASE_MINUTES", "DOUBLEREAD_HOME"])
def test_a_bad_variable_is_named_without_a_traceback(site, name):
    site.env[name] = __file__
    done = site.run("export", "p", check=False)
    assert done.returncode and name in done.stderr and "Traceback" not in done.stderr


def test_a_damaged_database_is_reported_without_a_traceback(site):
    site.home.mkdir()
    (site.home / "doubleread.sqlite3").write_text("Not a database. " * 100)
    done = site.run("export", "p", check=False)
    assert done.returncode and "database cannot be used" in done.stderr and "Traceback" not in done.stderr


def test_a_demo_password_that_was_changed_is_not_printed(cast):
    audit.record(cast.ann, None, "password.changed")
    assert [line.split(maxsplit=1) for line in web._logins({"ann": "first", "ben": "second"})] == [
        ["ann", "has a new password"],
        ["ben", "second"],
    ]
