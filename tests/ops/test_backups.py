import errno
import json
import os
import threading
import tracemalloc
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from apps.core.db import searching, summaries
from apps.corpus.models import Item
from apps.jobs.models import Job, Worker
from apps.people.models import User
from apps.projects.models import Project
from apps.taggers.models import Prediction
from doubleread.ops import upgrading
from doubleread.ops.backups import archive, files, tables
from tests.ops.homes import Home

pytestmark = pytest.mark.once


def members(path):
    with zipfile.ZipFile(path) as source:
        return {name: source.read(name) for name in source.namelist()}


def altered(backup, path, change):
    content = members(backup)
    manifest = json.loads(content[archive.MANIFEST])
    change(content, manifest)
    with zipfile.ZipFile(path, "w") as target:
        for name, data in (content | {archive.MANIFEST: json.dumps(manifest)}).items():
            target.writestr(name, data)
    return path


def typed(rows):
    """Tells 1 from 1.0 and True, which compare equal."""
    return json.dumps(rows, sort_keys=True, default=repr)


def add_an_item(text="later"):
    item = Item.objects.order_by("pk").first()
    item.pk, item.text, item.key = None, text, f"added {text!a}"
    item.save()
    return item


@pytest.fixture(scope="module")
def on_postgresql(backup, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("postgresql"), postgresql=True)
    home.run("restore", backup)
    return home


def test_an_install_moves_to_postgresql_and_back_with_every_table_equal(worked, on_postgresql, home, tmp_path):
    on_postgresql.run("backup", "-o", tmp_path / "moved.zip")
    with home.entered():
        add_an_item()
        searching.catch_up(60)
    (home.files / "uploads/empty").write_text("changed")
    (home.files / "uploads/spare").touch()
    home.run("restore", tmp_path / "moved.zip", "--replace")
    assert any(name.startswith("taggers/") for name in worked.stored())
    for moved in (on_postgresql, home):
        assert typed(moved.rows()) == typed(worked.rows())
        assert moved.stored() == worked.stored()
        with moved.entered():
            odd = Job.objects.filter(name="odd")
            assert (odd.filter(result__isnull=True).count(), odd.filter(result=None).exists()) == (1, True)
    with home.entered():
        searching.catch_up(60)
        assert Item.objects.filter(searching.holding(Item.objects.all(), "plain")).count() == 1
        # The summaries are counted anew, and their triggers are back.
        project = add_an_item("after the restore").project_id
        states = Counter(Item.objects.filter(project=project).values_list("state", flat=True))
        assert summaries.ITEMS.counts(project, "state") == states and states.total() == 4
    assert "Pre-labelled 1 item with address v1" in home.run("prelabel", "names")
    with home.entered():
        assert Prediction.objects.get().version.number == 1


def test_new_rows_never_get_the_id_of_one_that_was_deleted(worked, on_postgresql):
    with worked.entered():
        last = tables._last_id(Item)
    with on_postgresql.entered():
        item = add_an_item()
        assert item.pk == last + 1 > Item.objects.exclude(pk=item.pk).latest("pk").pk + 1
        item.delete()


@pytest.mark.parametrize("kind", ["home", "on_postgresql"])
def test_a_backup_holds_one_moment_and_keeps_no_writer_waiting(kind, request, tmp_path, monkeypatch):
    home, dump = request.getfixturevalue(kind), files.dump

    def write():
        try:
            upgrading.migrate()  # as every command does first
            return User.objects.create(username="meanwhile")
        finally:
            connection.close()

    def write_then_dump(target):
        with ThreadPoolExecutor() as thread:
            thread.submit(write).result()
        return dump(target)

    monkeypatch.setattr(files, "dump", write_then_dump)
    home.run("backup", "-o", tmp_path / "live.zip")
    users = members(tmp_path / "live.zip")["tables/projects_user.jsonl"]
    assert b"manager" in users and b"meanwhile" not in users
    with home.entered():
        User.objects.get(username="meanwhile").delete()


def test_a_backup_is_private_and_holds_neither_the_secret_key_nor_a_session(home, tmp_path):
    (home.folder / "secret-key").write_text("the secret key")
    with home.entered():
        session = SessionStore()
        session.create()
    path = Path(home.run("backup", "-o", tmp_path).strip())
    assert path.parent == tmp_path and path.stat().st_mode & 0o777 == 0o600
    content = b"".join(members(path).values())
    assert b"the secret key" not in content and session.session_key.encode() not in content


def test_a_large_file_is_streamed_and_one_deleted_meanwhile_is_left_out(home, tmp_path, monkeypatch):
    with (home.files / "large").open("wb") as file:
        file.truncate(32 << 20)
    monkeypatch.setattr(files, "stored", lambda: ["uploads/gone", "large"])
    with home.entered(), archive.writing(tmp_path / "large.zip") as target:
        tracemalloc.start()
        names, peak = files.dump(target), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert names == ["large"] and peak < 8 << 20


def test_a_backup_that_fails_leaves_the_earlier_one_and_nothing_else(worked, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "backup.zip").write_text("earlier")
    (killed := tmp_path / ".doubleread-backup-killed.partial").touch()
    os.utime(killed, (0, 0))
    monkeypatch.setattr(tables, "dump", full)
    with pytest.raises(CommandError, match="was not written: No space left"):
        worked.run("backup", "-o", path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier"


def test_a_backup_is_refused_in_a_wrong_place_or_of_an_empty_home(worked, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for place, cause in [
        (worked.files / "b.zip", "Keep backups outside"),
        (tmp_path / "no/b.zip", "no folder"),
        (tmp_path / "pipe", "not a plain file"),
        ("-", "standard output"),
    ]:
        with pytest.raises(CommandError, match=cause):
            worked.run("backup", "-o", place)
    with pytest.raises(CommandError, match="nothing to back up"):
        Home(tmp_path / "empty").run("backup", "-o", tmp_path)


def test_a_home_with_data_is_replaced_only_when_told_and_stopped(home, backup):
    with pytest.raises(CommandError, match="Add --replace"):
        home.run("restore", backup)
    with home.entered():
        Worker.objects.create(name="host:1", queue="files", seen_at=timezone.now() + timedelta(hours=1))
    with pytest.raises(CommandError, match="is running on this database"):
        home.run("restore", backup, "--replace")
    (home.folder / "doubleread.sqlite3").write_text("not a database" * 100)
    with pytest.raises(CommandError, match="Move it away"):
        home.run("restore", backup, "--replace")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _, manifest: manifest["migrations"].append(["jobs", "9999_later"]), "newer .* jobs.9999_later"),
        (lambda _, manifest: manifest.update(format=2), "newer Doubleread"),
        (lambda _, manifest: manifest["migrations"].remove(["questions", "0003_questions"]), "has gaps"),
        (lambda _, manifest: manifest.update(migrations=[["projects", "0001_initial"]]), "too old.*commit 14a9b9f"),
        (lambda _, manifest: manifest["tables"].pop("corpus_item"), "do not match"),
        (lambda _, manifest: manifest["files"].append("../secret-key"), "no stored file can be called"),
        (lambda _, manifest: manifest.update(tables=3), "not a Doubleread backup"),
        (lambda content, _: content.pop("files/uploads/empty"), "uploads/empty is missing"),
    ],
)
def test_a_backup_is_checked_before_anything_is_touched(change, cause, backup, tmp_path):
    home = Home(tmp_path / "home")
    with pytest.raises(CommandError, match=cause):
        home.run("restore", altered(backup, tmp_path / "altered.zip", change))
    assert not any(path.stat().st_size for path in home.folder.iterdir())


def test_a_backup_that_is_cut_short_or_has_a_changed_byte_is_refused_even_from_a_pipe(backup, tmp_path):
    whole, home, pipe = backup.read_bytes(), Home(tmp_path / "home"), tmp_path / "pipe"
    os.mkfifo(pipe)
    changed = whole.replace(bytes(range(256)), bytes(256))
    for content, cause in [(b"", "not a Doubleread"), (whole[:-100], "only a part"), (changed, "deep .* has changed")]:
        threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
        with pytest.raises(CommandError, match=cause):
            home.run("restore", pipe)


def test_a_row_that_postgresql_cannot_hold_is_named_and_nothing_changes(home, on_postgresql, tmp_path):
    with home.entered():
        item = add_an_item("a \0 in it")
    (home.files / "uploads/empty").write_text("changed")
    (home.files / "uploads/new").touch()
    home.run("backup", "-o", tmp_path / "nul.zip")
    before = on_postgresql.rows(), on_postgresql.stored()
    with pytest.raises(CommandError, match=f"cannot take row {item.pk} of corpus_item"):
        on_postgresql.run("restore", tmp_path / "nul.zip", "--replace")
    assert (on_postgresql.rows(), on_postgresql.stored()) == before


def test_a_restore_that_fails_on_sqlite_changes_nothing(old, home, tmp_path):
    def add_an_orphan(content, manifest):
        table = manifest["tables"]["projects_member"]
        row = {"id": 1, "role": "manager", "project_id": 7, "user_id": 404}
        content["tables/projects_member.jsonl"] = json.dumps([row[column] for column in table["columns"]])
        table["rows"] = 1

    old.run("backup", "-o", tmp_path / "old.zip")
    before = home.rows(), home.stored()
    with pytest.raises(CommandError, match="refers to one that is missing"):
        home.run("restore", altered(tmp_path / "old.zip", tmp_path / "orphan.zip", add_an_orphan), "--replace")
    assert (home.rows(), home.stored()) == before


def test_an_older_backup_is_loaded_then_migrated_and_its_running_job_waits_again(old, tmp_path):
    source = old.copy(tmp_path / "source")
    source.run("migrate", "jobs", "0001")
    with source.entered():
        then = upgrading.applied_state(upgrading.current_loader()).apps
        actor = then.get_model("people", "User").objects.create(username="ann")
        then.get_model("jobs", "Job").objects.create(project_id=7, actor=actor, queue="files", state="running")
    source.run("backup", "-o", tmp_path / "old.zip")
    with source.entered():
        assert upgrading.pending(upgrading.current_loader()), "a backup does not migrate"
    home = Home(tmp_path / "home", postgresql=True)
    with home.entered(), connection.cursor() as cursor:
        for name in (theirs := {"auth_theirs", "audit_log", "people_user", "jobs_archive"}):
            cursor.execute(f"CREATE TABLE {name} (n int)")
    for _ in range(2):
        home.run("restore", tmp_path / "old.zip", "--replace")
    with home.entered():
        assert not upgrading.pending(upgrading.current_loader())
        assert (Project.objects.get().pk, Project.objects.get().question.key) == (7, "label")
        assert Job.objects.get().state == Job.State.QUEUED
        assert theirs <= set(connection.introspection.table_names())
