"""A home on a small disk of its own, which fills up under a running site."""

import errno
import json
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests import site
from tests.faults.team import ROWS, Team, lines
from tests.servers import wait_for

pytestmark = pytest.mark.once


class SmallDisk:
    """A tmpfs in a mount namespace of its own, so that it goes with the test however that ends."""

    def __init__(self, folder):
        mount = 'mount -t tmpfs -o size=24m tmpfs "$0" && echo mounted && exec cat'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.is_mounted = bool(self._holder.stdout.readline())
        self.enter = ["nsenter", f"--target={self._holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.seen_from_here = Path(f"/proc/{self._holder.pid}/root{folder}")

    def fill(self, team):
        with pytest.raises(OSError) as full, (self.seen_from_here / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
        assert full.value.errno == errno.ENOSPC

    def make_room(self, team):
        (self.seen_from_here / "filler").unlink()

    def close(self):
        self._holder.communicate()


class SizeLimit:
    """Where nothing may be mounted: the site's processes may not write past a file's first kilobytes."""

    enter = []

    def __init__(self, folder):
        self.seen_from_here = folder

    def fill(self, team):
        self._limit(team, 32_768)

    def make_room(self, team):
        self._limit(team, resource.getrlimit(resource.RLIMIT_FSIZE)[0])

    def _limit(self, team, size):
        for process in (*team.web_processes(), team.worker):
            resource.prlimit(process, resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))

    def close(self):
        pass


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "home").mkdir()
    small = SmallDisk(folder) if shutil.which("unshare") and shutil.which("nsenter") else None
    if not (small and small.is_mounted) and not hasattr(resource, "prlimit"):
        pytest.skip("this system can neither mount a small disk nor limit a running process's file size")
    with closing(small if small and small.is_mounted else SizeLimit(folder)) as chosen:
        yield chosen


@pytest.fixture
def team(disk, tmp_path, monkeypatch):
    monkeypatch.setattr(site, "COMMAND", [*disk.enter, *site.COMMAND])
    team = Team(tmp_path / "home", wires=tmp_path, DATABASE_URL="", CELERY_BROKER_URL="")
    try:
        yield team.gather()
    finally:
        team.stop()


def test_on_a_full_disk_nothing_passes_for_saved_and_all_works_once_there_is_room(team, disk, tmp_path):
    team.work()
    team.hold("corpus_item", "full-0")
    item, job = team.next_item(), team.start_import(lines("full"))
    team.worker = team.held()
    disk.fill(team)
    team.let_go()
    wait_for(lambda: f"Job {job} was interrupted" in team.printed, "the job to meet the full disk")

    page, api = team.upload(lines("page"), "/p/study/import/"), team.upload(lines("api"))
    assert [reply[:2] for reply in (page, api)] == [(507, "text/html"), (507, "application/json")]
    assert "Not confirmed" in page.text and json.loads(api.text)["error"]["code"] == "disk_full"
    # Small writes may still fit in a file's last block. Each is either kept or refused aloud.
    while (answer := team.answer(item)).status == 200:
        if (served := team.api("ann", "next")).status == 200:
            item = json.loads(served.text)["id"]
    assert answer[:2] == (507, "text/plain") and "The disk is full" in answer.text
    assert team.request("manager", "/p/study/jobs/").status == 200

    disk.make_room(team)
    assert team.answer(item).status == 200
    failed = team.ended(job)
    assert failed["state"] == "failed" and "The disk is full" in failed["message"]
    assert team.api("manager", f"jobs/{job}/retry").status == 202
    assert team.ended(job)["state"] == "done"

    team.stop()
    team.home = shutil.copytree(disk.seen_from_here, tmp_path / "afterwards")
    with closing(sqlite3.connect(team.home / "doubleread.sqlite3")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert team.imported("full") == ROWS and team.has_all_its_work_once()
