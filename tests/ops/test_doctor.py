import io
import re
import shutil
from contextlib import suppress
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from huggingface_hub import constants

from apps.jobs.models import Job, Queue, Worker
from apps.taggers.models import Version
from doubleread.ops.doctor.findings import cause
from tests.ops.homes import Home
from tests.servers import Redis, free_port, shared
from tests.site import Site
from workers.nlp import hub

pytestmark = pytest.mark.once


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    disk = SimpleNamespace(free=10 << 30)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    return disk


def doctor(home, *checks):
    out, failed = io.StringIO(), True
    with suppress(CommandError):
        home.run("doctor", *checks, out=out)
        failed = False
    report = out.getvalue()
    assert failed == ("FAULT" in report)
    assert report.count("FAULT") == len(re.findall(r"^FAULT.*\n {17}\S", report, re.MULTILINE)), "each says how to mend"
    return report


def contents(home):
    return {path: path.read_bytes() for path in home.folder.rglob("*") if path.is_file()}


def test_a_sound_home_passes_every_check_and_is_left_as_it_was(home):
    with home.entered():
        for queue in Queue.values:
            Worker.objects.create(name="host:1", queue=queue, seen_at=timezone.now() + timedelta(hours=1))
    before = contents(home)
    report = doctor(home)
    assert set(re.findall(r"^ok +(\w+)", report, re.MULTILINE)) == {
        *("database", "broker", "workers", "device", "storage", "models", "plugins")
    }
    assert "FAULT" not in report and "address v1 of names has its files" in report
    assert contents(home) == before


def test_a_database_is_neither_made_nor_migrated(old, tmp_path):
    new = Home(tmp_path / "new")
    assert "no database at" in doctor(new) and not contents(new)
    before = contents(old)
    assert "migrations behind" in doctor(old) and contents(old) == before


def test_a_newer_or_damaged_database_is_a_fault_and_the_rest_is_still_checked(home):
    with home.entered():
        MigrationRecorder(connection).record_applied("jobs", "9999_later")
    assert "newer than this Doubleread" in doctor(home)
    (home.folder / "doubleread.sqlite3").write_text("not a database" * 100)
    report = doctor(home)
    assert report.count("FAULT") == 1 and "doubleread restore" in report and "ok     device" in report


def test_a_queue_without_a_worker_is_a_fault_unless_nothing_runs_or_waits(home):
    assert "FAULT" not in doctor(home, "workers")
    with home.entered():
        Worker.objects.create(name="host:1", queue="files", seen_at=timezone.now() - timedelta(hours=1))
        Job.objects.filter(name="odd").update(state="queued")
    assert "files queue has no worker, and 11 jobs waiting" in doctor(home, "workers")


def test_a_missing_device_a_full_disk_and_an_unmounted_folder_are_faults(home, disk, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_DEVICE", "cuda:99")
    disk.free = 1000
    shutil.rmtree(home.files)
    home.files.symlink_to(home.folder / "unmounted")
    report = doctor(home, "device", "storage")
    assert report.count("FAULT") == 3 and "cuda:99" in report and "Make room" in report and "not a folder" in report


def test_damaged_and_missing_files_of_a_tagger_are_faults(home, tiny_lm):
    [probe] = home.files.glob("taggers/*/*.npz")
    weights = probe.with_name("weights.safetensors")
    weights.write_bytes((tiny_lm / hub.WEIGHTS).read_bytes())
    assert "FAULT" not in doctor(home, "models")
    for path in (weights, probe):
        path.write_bytes(path.read_bytes()[:-30])
        assert f"damaged file, {path.relative_to(home.files)}" in doctor(home, "models")
        path.unlink()
    assert "lacks files" in doctor(home, "models")


def test_a_base_model_is_looked_for_on_this_machine_alone(home, tmp_path, monkeypatch):
    def based_on(base):
        with home.entered():
            Version.objects.update(base=base)
        return doctor(home, "models")

    monkeypatch.setattr(hub, "_download", pytest.fail)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    assert "no base model at" in based_on(tmp_path / "gone")
    assert "has no config.json" in based_on(tmp_path)
    assert "downloads it on first use" in based_on("someone/model")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "FAULT" in based_on("someone/model")


def test_postgresql_and_redis_are_asked(tmp_path, settings):
    settings.EMBEDDED_BROKER, settings.BROKER_URL = None, shared(Redis).new_url()
    report = doctor(Home(tmp_path / "home", postgresql=True), "database", "broker")
    assert "FAULT" not in report and "PostgreSQL" in report and f"{settings.BROKER_URL} answers" in report


def test_servers_that_are_away_are_faults_and_no_password_is_printed(tmp_path):
    site = Site(
        tmp_path / "home",
        DATABASE_URL=f"postgres://ann:hunter%402@127.0.0.1:{free_port()}/work",
        CELERY_BROKER_URL=f"redis://:hunter3@127.0.0.1:{free_port()}/0",
    )
    done = site.run("doctor", "database", "broker", "workers", "storage", "models", check=False)
    assert done.returncode == 1 and "FAULT  database" in done.stdout and "FAULT  broker" in done.stdout
    assert "hunter" not in done.stdout + done.stderr and "Traceback" not in done.stderr


def test_a_password_is_taken_out_of_a_librarys_words_and_a_misread_one_is_not_tried(worked, settings, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://ann:hunter%402@127.0.0.1/work")
    assert cause(ValueError("hunter@2 or hunter%402\nmore")) == "*** or ***"
    settings.EMBEDDED_BROKER, settings.BROKER_URL = None, "redis://:hunter/3@127.0.0.1/0"
    monkeypatch.setenv("CELERY_BROKER_URL", settings.BROKER_URL)
    report = doctor(worked, "broker")
    assert "Percent-encode" in report and "hunter" not in report
