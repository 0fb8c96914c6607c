import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from doubleread.ops import upgrading
from tests.ops.homes import Home
from tests.servers import wait_for
from tests.site import Site

pytestmark = pytest.mark.once


@pytest.fixture
def behind(home):
    home.run("migrate", "repeats", "zero")
    return home


def copies(home):
    return sorted((home.folder / "before-migration").glob("*"))


def test_a_command_copies_sqlite_before_it_migrates_and_only_then(behind):
    assert not copies(behind)
    for _ in range(2):
        behind.run("export", "study")
    [copy] = copies(behind)
    assert copy.stat().st_mode & 0o777 == 0o600
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("SELECT count(*) FROM projects_project").fetchone() == (2,)
        assert not database.execute("SELECT 1 FROM django_migrations WHERE app = 'repeats'").fetchone()
    assert behind.rows()["repeats_receipt"] == []


def test_a_migration_that_fails_takes_back_those_before_it(old, tmp_path):
    home = old.copy(tmp_path / "home")
    with home.entered():
        connection.cursor().execute("CREATE TABLE questions_question (in_the_way)")
        before = list(connection.connection.iterdump())
        with pytest.raises(DatabaseError, match="already exists"):
            upgrading.migrate()
        assert list(connection.connection.iterdump()) == before


@pytest.mark.parametrize("lacking", [("projects", "0008_open_tasks"), ("jobs", "0004_foreground")])
def test_a_database_from_before_the_release_is_refused_unchanged(tmp_path, lacking):
    home = Home(tmp_path / "home")
    with home.entered():
        squashed = MigrationLoader(None).disk_migrations.values()
        for key in {key for migration in squashed for key in migration.replaces}.union(upgrading._RELEASED) - {lacking}:
            MigrationRecorder(connection).record_applied(*key)
    before = (home.folder / "doubleread.sqlite3").read_bytes()
    for command in (["export", "study"], ["backup", "-o", tmp_path], ["doctor", "database"]):
        with pytest.raises(CommandError) as refusal:
            home.run(*command, out=(out := io.StringIO()))
        assert "Install commit 14a9b9f" in f"{refusal.value} {out.getvalue()}"
    assert (home.folder / "doubleread.sqlite3").read_bytes() == before and not copies(home)


def test_a_few_copies_are_kept_and_starting_again_and_again_pushes_none_out(home):
    (folder := home.folder / "before-migration").mkdir()
    for number in range(1, 5):
        (folder / f"2001010{number}-000000-at-{number}.sqlite3").touch()
    with home.entered():
        for number in range(5, 8):
            upgrading.keep_a_copy(upgrading.current_loader())
            newest = copies(home)[-1]
            newest.rename(folder / f"2001010{number}{newest.name[8:]}")
    assert [copy.name[:8] for copy in copies(home)] == ["20010103", "20010104", "20010107"]


def test_nothing_is_migrated_if_the_copy_fails(behind):
    (behind.folder / "before-migration").touch()
    with pytest.raises(CommandError, match="was not migrated"):
        behind.run("export", "study")
    with behind.entered():
        assert upgrading.pending(upgrading.current_loader())


def test_a_database_newer_than_the_code_is_refused(home):
    with home.entered():
        MigrationRecorder(connection).record_applied("jobs", "9999_later")
    for command in (["up", "--port", 0], ["backup", "-o", home.folder]):
        with pytest.raises(CommandError, match=r"newer than this Doubleread.*jobs\.9999_later"):
            home.run(*command)
    by_hand = Site(home.folder, DATABASE_URL="", CELERY_BROKER_URL="").run("migrate", check=False)
    assert by_hand.returncode == 1 and "newer than this Doubleread" in by_hand.stderr


def test_a_host_waits_while_another_migrates_postgresql_and_then_looks_again(tmp_path):
    def start():
        try:
            upgrading.migrate()
        finally:
            connection.close()

    home = Home(tmp_path / "home", postgresql=True)
    waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with home.entered(), ThreadPoolExecutor() as thread, psycopg.connect(home.url, autocommit=True) as other:
        other.execute("SELECT pg_advisory_lock(%s)", [upgrading.ADVISORY_LOCK])
        started = thread.submit(start)
        wait_for(lambda: started.done() or other.execute(waiting).fetchone(), "the host to wait")
        assert not connection.introspection.table_names()
        # Only recorded, so a host that still acted on its first look would leave tables.
        for key, migration in MigrationLoader(None).graph.nodes.items():
            for recorded in migration.replaces or [key]:
                MigrationRecorder(connection).record_applied(*recorded)
        other.execute("SELECT pg_advisory_unlock_all()")
        started.result()
        assert connection.introspection.table_names() == ["django_migrations"]
