"""Erasure, checked in every byte of a home."""

import io
import sqlite3
import uuid
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.archiving.services import delete_project
from apps.audit.models import Event
from apps.core.db import searching
from apps.core.db.raw_sql import run
from apps.jobs import running
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.services.projects import create_project
from apps.review.data import digests, lists, scrubbing
from apps.review.data.erasing import erase_named
from apps.review.data.expiry import expire_everywhere
from apps.review.data.importing import JOB, run_import, start_import
from apps.review.data.sampling import sample_posts
from apps.review.models import Account, Case, Follow, Post, Proposal, Setup
from doubleread.ops import upgrading
from tests.apps.review.readers.replies import lines, profile, skeet
from tests.cast import Cast
from tests.ops.homes import Home

pytestmark = pytest.mark.once

WORD = "zqxjvw"  # in the account's names and posts, and nowhere else
HANDLE = f"{WORD}.example.org"


def load(kind, content):
    job = start_import(**as_manager(), kind=kind, content=io.BytesIO(content.encode()), send=False)
    running.run(job.pk, {JOB: run_import})


def as_manager():
    return {"actor": User.objects.get(username="manager"), "project": Project.objects.get(slug="queue")}


def holding_it(home):
    files = (path for path in home.folder.rglob("*") if path.is_file())
    return sorted(path.name for path in files if WORD.encode() in path.read_bytes().lower())


def indexed():
    blocks = b"".join(run(f"SELECT block FROM {searching.ITEMS.name}_data"))
    return any(WORD[at : at + 3].encode() in blocks for at in range(len(WORD) - 2))


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("queue"))
    with home.entered():
        upgrading.migrate()
        run("PRAGMA secure_delete = OFF")  # as most builds of SQLite have it
        Cast().project("review", labels=(), slug="queue")
        reply = {"parent": {"uri": f"at://did:plc:{WORD}/app.bsky.feed.post/1"}}
        feed = [skeet(n, WORD, text=f"Remark {n} {WORD} " + "and so on " * 50) for n in range(30)]
        load("posts", lines({"feed": [*feed, skeet(author="bo", reply=reply), skeet(author="cy", text="Hi")]}))
        load("posts", f"Not JSON, by {HANDLE}")
        load("follows", lines({"subject": profile("bo"), "follows": [profile(WORD), profile("di")]}))
        for kind, name in (("listed", "bo.example.org"), ("control", "cy.example.org"), ("comparison", HANDLE)):
            load(kind, name)
        Account.objects.update(split="train")
        sample_posts(**as_manager(), in_topic=list(Post.objects.values_list("pk", flat=True)), count=3)
        searching.catch_up(60)
        upgrading.keep_a_copy(upgrading.current_loader())
    home.run("backup", "-o", tmp_path_factory.getbasetemp() / "queue.zip")
    return home


@pytest.fixture
def home(queue, tmp_path):
    return queue.copy(tmp_path / "home")


@pytest.fixture
def backup(queue, tmp_path_factory):
    return tmp_path_factory.getbasetemp() / "queue.zip"


def erase():
    run("PRAGMA secure_delete = OFF")
    return erase_named(**as_manager(), name=f"https://bsky.app/profile/{HANDLE}")


def test_no_byte_of_the_home_holds_an_erased_account(home):
    assert len(holding_it(home)) == 3  # the database, its copy and the upload
    with home.entered():
        assert indexed()
        assert erase().posts == 30
        # While the database is open, and so has its log.
        assert holding_it(home) == [] and not indexed() and not scrubbing.is_pending()
        assert (Post.objects.count(), Follow.objects.count()) == (2, 1)


def test_what_a_reader_holds_up_is_overwritten_by_housekeeping(home, monkeypatch):
    monkeypatch.setattr("apps.core.db.sqlite._MILLISECONDS_FOR_READERS", 1)
    with home.entered():
        with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT 1 FROM review_post").fetchall()
            erase()
            assert scrubbing.is_pending()
        expire_everywhere()
        assert holding_it(home) == [] and not scrubbing.is_pending()


def delete_the_projects():
    run("PRAGMA secure_delete = OFF")
    for slug in ("queue-rhetoric", "queue"):
        assert delete_project(actor=as_manager()["actor"], project=Project.objects.get(slug=slug), typed=slug)


@pytest.mark.parametrize("remove", [erase, delete_the_projects])
def test_a_large_file_is_rewritten_once_nobody_is_at_work(home, monkeypatch, remove):
    monkeypatch.setattr("apps.archiving.scrubbing._BYTES_AT_ONCE", 0)
    with home.entered():
        manager = as_manager()["actor"]
        other = create_project(actor=manager, slug="other", task="review")
        remove()
        expire_everywhere()
        assert holding_it(home)
        Event.objects.update(at=timezone.now() - timedelta(minutes=16))
        job = Job.objects.create(project=other, actor=manager, name=JOB, state="running")
        expire_everywhere()
        assert holding_it(home)
        job.delete()
        expire_everywhere()
        assert holding_it(home) == [] and not scrubbing.is_pending() and not list(home.folder.glob("rewrite-due*"))


@pytest.mark.parametrize("lost", ["nothing", "doubleread.sqlite3", "erasures.jsonl"])
def test_a_restore_applies_later_erasures(home, backup, lost):
    with home.entered():
        erase()
    (home.folder / lost).unlink(missing_ok=True)
    assert "Left out 1 account that had been erased since." in home.run("restore", backup, "--replace")
    assert holding_it(home) == []
    with home.entered():
        load("posts", lines({"feed": [skeet(author=WORD)]}))
        assert sorted(Account.objects.values_list("key", flat=True)) == ["did:plc:bo", "did:plc:cy"]


def test_a_database_from_before_the_log_knows_its_erasures_too(home, backup):
    with home.entered():
        erase()
    (home.folder / "erasures.jsonl").unlink()
    home.run("migrate", "review", "0001")
    assert "Left out 1 account" in home.run("restore", backup, "--replace") and holding_it(home) == []


def test_a_move_to_postgresql_applies_them_too(home, backup):
    with home.entered():
        erase()
    moved = Home(home.folder, postgresql=True)
    moved.run("restore", backup)
    assert WORD not in str(moved.rows()) and len(moved.rows()["review_post"]) == 2


def with_a_model_and_an_erasure(then, project):
    def create(table, /, **fields):
        return then.get_model("review", table).objects.create(project_id=project, **fields)

    fitted = {"job_id": Job.objects.values_list("pk", flat=True)[0], "number": 1, "key": uuid.uuid4()}
    topics = create("TopicModel", **fitted, topics=[{"id": 0, "words": ["weeds"]}], coherence=[], posts=1)
    create("AccountModel", **fitted, topic_model=topics, topic=0, settings={}, evaluation={})
    stranger = then.get_model("review", "Account").objects.get(key="stranger")
    offered = {"other_topics": [{"words": ["weeds", "beds"]}, {"words": ["trains"]}]}
    create("Proposal", account=stranger, model="account model v1", score=0.9, evidence=offered)
    create("Erasure", digest=digests.of_name(Project.objects.get(pk=project), "gone@example.org"))
    create("Post", account=stranger, key="reply", text="No", replies_to="https://example.org/@Gone/1")


def test_an_older_homes_lists_become_entries(home):
    home.run("migrate", "review", "0001")
    with home.entered():
        then = upgrading.applied_state(upgrading.current_loader()).apps
        accounts, project = then.get_model("review", "Account").objects, Project.objects.get(slug="queue").pk
        accounts.create(project_id=project, key="@DI@example.org", group="comparison")
        accounts.create(project_id=project, key="ed@example.org", group="listed")
        accounts.create(project_id=project, key="stranger", needs_scoring=False)
        friend = accounts.get(handle=HANDLE)
        then.get_model("review", "Follow").objects.create(account=friend, target="@DI@example.org")
        proposal = then.get_model("review", "Proposal").objects.create(
            project_id=project, account=friend, score=0.9, evidence={}
        )
        then.get_model("review", "Case").objects.create(project_id=project, account=friend, proposal=proposal)
        with_a_model_and_an_erasure(then, project)

        upgrading.migrate()

        assert Proposal.objects.get().evidence == {"other_topics": [{"words": ["trains"]}]}
        assert Post.objects.get(key="reply").replies_to == "[erased]"

        project = Project.objects.get(pk=project)
        assert [lists.size(project, group) for group in ("listed", "comparison", "control")] == [2, 2, 1]
        assert Account.objects.exclude(split="").filter(needs_scoring=True).count() == Account.objects.count() == 4
        assert Setup.of(project).comparison_given_at and not Case.objects.exists()
        load("posts", lines({"account": "di@example.org", "text": "Hello"}))
        assert Account.objects.get(key="di@example.org").group == "comparison"
        assert Follow.objects.get(account__handle=HANDLE).target == "di@example.org"
