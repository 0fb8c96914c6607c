"""What a command makes of the folder and the SQLite that it finds."""

import io
import os
import sqlite3
import stat

import pytest
from django.core.management import CommandError

from doubleread import home
from doubleread.management import base, output
from tests.ops.homes import Home
from tests.site import Site

pytestmark = pytest.mark.once


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(folder):
    return {path.name for path in folder.iterdir() if mode(path) & 0o077 and path.suffix != ".lock"}


def test_in_a_folder_that_holds_other_things_only_what_is_ours_is_closed(tmp_path):
    (folder := tmp_path / "shared").mkdir()
    (folder / "texts").write_text("One\nTwo\n")
    site = Site(folder, DATABASE_URL="", CELERY_BROKER_URL="")
    site.python(
        "from django.core.management import call_command as run\n"
        "run('project', 'create', 'p', '--task', 'classify')\n"
        f"run('import', 'p', {str(folder / 'texts')!r}, '--queue')\n"
        f"run('export', 'p', '-o', {str(folder / 'out')!r})\n"
    )
    assert (folder / home.BROKER).stat().st_size and any((folder / "files").iterdir())
    assert mode(folder) == 0o755 and open_to_others(folder) == {"texts", "out"}


@pytest.mark.parametrize(
    ("others", "before", "after"), [([], 0o755, 0o700), (["notes"], 0o755, 0o755), ([], 0o1777, 0o1777)]
)
def test_an_existing_home_is_closed(tmp_path, monkeypatch, others, before, after):
    for name in ("doubleread.sqlite3", "doubleread.sqlite3-wal", "broker.sqlite3", *others):
        (tmp_path / name).touch()
    (tmp_path / "files").mkdir()
    tmp_path.chmod(before)
    monkeypatch.setenv("DOUBLEREAD_HOME", str(tmp_path))
    assert home.find_home() == tmp_path
    assert mode(tmp_path) == after and open_to_others(tmp_path) == set(others)


def test_an_export_over_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "out").touch(mode=0o600)
    output.write(path, [b"new"])
    assert path.read_bytes() == b"new" and mode(path) == 0o600


@pytest.fixture
def empty(tmp_path, django_db_blocker):
    with django_db_blocker.unblock():
        yield Home(tmp_path / "home")


def report(place, *checks):
    with pytest.raises(CommandError, match="1 fault"):
        place.run("doctor", *checks, out=(out := io.StringIO()))
    return out.getvalue()


def test_an_old_sqlite_is_refused_before_anything_is_made_and_is_a_fault(empty, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    said = "has SQLite 3.34.1, and Doubleread needs 3.35 or newer"
    for command in (["project", "create", "p", "--task", "classify"], ["restore", "any.zip"], ["up"]):
        with pytest.raises(CommandError, match=f"{said}.*PostgreSQL"):
            empty.run(*command)
    assert said in report(empty, "database", "workers") and not any(empty.folder.iterdir())


def test_a_database_that_stays_open_to_others_or_cannot_be_written_is_a_fault(empty, monkeypatch):
    empty.run("project", "create", "p", "--task", "classify")
    database = empty.folder / home.DATABASE
    assert mode(database) == 0o600
    database.chmod(0o644)
    assert f"{database} is open to other users" in report(empty, "storage")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    assert "is read-only" in report(empty, "database")


def test_the_data_is_said_to_be_where_it_is(empty, settings):
    with empty.entered():
        assert base.data_places() == str(empty.folder)
        settings.STORAGES = settings.STORAGES | {"default": {"OPTIONS": {"bucket_name": "texts"}}}
        assert base.data_places() == f"{empty.folder}, with files in the bucket texts"
    with Home(empty.folder, url="postgres://someone@127.0.0.1/labels").entered():
        assert base.database_place() == "the PostgreSQL database labels"
