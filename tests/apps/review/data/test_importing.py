import json

import pytest
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError

from apps.audit.models import Event
from apps.core.errors import Refused
from apps.jobs import running
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.review.data import importing, lists, writing
from apps.review.models import Account, Case, Decision, Follow, Post
from tests.apps.review.readers.replies import lines, profile, skeet, tweet


def post(key, account="ada@example.org", **more):
    return {"id": key, "account": account, "text": f"Post {key}", **more}


def uploads(folder):
    return list((folder / "uploads").iterdir())


def test_twice_adds_nothing(load, monkeypatch, tmp_path):
    monkeypatch.setattr(writing, "ROWS_PER_TRANSACTION", 2)
    posts, follows = lines(*(post(n) for n in range(4)), post(None)), "account,follows\na,b\na,c\nb,a\nb,@A\n"
    assert [load("posts", posts).message for _ in range(2)] == ["Added 5 posts.", "Added 0 posts."]
    assert [load("follows", follows).message for _ in range(2)] == ["Added 3 follows.", "Added 0 follows."]
    assert not uploads(tmp_path)


def test_only_a_manager_imports_and_only_into_a_review_project(cast, project):
    with pytest.raises(PermissionDenied):
        importing.start_import(actor=cast.ann, project=project, kind="posts", content=None)
    with pytest.raises(Refused, match="review project"):
        importing.start_import(actor=cast.manager, project=cast.project(), kind="posts", content=None)


def test_a_bad_file_imports_nothing_until_its_bad_rows_are_skipped(cast, load):
    job = load("posts", lines(post(1), {"id": 2, "text": "Whose?"}, post(1, "bo@example.org")))
    assert job.state == "failed" and not Account.objects.exists()
    assert job.details[0] == "line 2: account is missing" and job.details[1].startswith("line 3: an earlier post")
    jobs.retry(actor=cast.manager, job=job, with_remedy=True)
    running.run(job.pk, {importing.JOB: importing.run_import})
    assert Post.objects.count() == 1


def test_no_import_makes_a_case_or_a_decision(load):
    load("posts", lines(post(1, decision="block")))
    load("listed", "Account address,Hide notifications\nada@example.org,true\n")
    assert Account.objects.get().group == "listed" and not Case.objects.exists() and not Decision.objects.exists()


def test_other_languages_are_set_aside_and_counted(load):
    job = load("posts", lines(post(1), post(2, language="de"), post(3, text="今日はとても良い天気ですね")))
    assert list(Post.objects.order_by("key").values_list("set_aside", flat=True)) == [False, True, True]
    assert "posts set aside, in another language: 2" in job.details


def test_only_accounts_with_something_new_need_scoring(load):
    old = lines(post(1, "a"), post(2, "b"), post(3, "c"))
    load("posts", old)
    load("follows", "account,follows\nb,z\nc,z\n")
    Account.objects.update(needs_scoring=False)
    load("posts", old + lines(post(4, "a")))
    load("follows", "account,follows\nb,c\nc,z\n")
    assert {each.key for each in Account.objects.filter(needs_scoring=True)} == {"a", "b"}


def test_hidden_follows_stay_unknown_and_none_are_known(load):
    load("posts", lines(post(1)))
    assert load("follows", "[]", owner="ada@example.org").state == "done"
    load("follows", lines({"subject": profile("bo"), "follows": []}))
    assert dict(Account.objects.values_list("key", "follows_known")) == {"ada@example.org": False, "did:plc:bo": True}


def test_a_spelling_makes_no_second_account(load):
    load("follows", "account,follows\nbo,@ÉVA@example.org\n")
    load("posts", lines(post(1, "Éva@Example.org"), post(2, "@éva@example.org")))
    load("control", "@ÉVA@EXAMPLE.ORG\n")
    [account] = Account.objects.exclude(key="bo")
    assert (account.key, account.group, Follow.objects.get().target) == ("Éva@Example.org", "control", account.key)


@pytest.mark.parametrize("order", [1, -1])
def test_a_list_finds_an_account_by_its_handle(load, order):
    files = [
        ("listed", "@Ada.example.org\n"),
        ("follows", "account,follows\nbo,ada.example.org\n"),
        ("posts", lines({"feed": [skeet()]})),
    ]
    for kind, content in files[::order]:
        assert load(kind, content).state == "done"
    [account] = Account.objects.exclude(key="bo")
    assert (account.key, account.handle, account.group) == ("did:plc:ada", "ada.example.org", "listed")
    assert Follow.objects.get().target == "did:plc:ada"


def test_two_rows_become_one_when_a_file_ties_id_to_handle(load):
    load("posts", lines(tweet(1)))
    load("follows", "account,follows\nada,bo\n")
    load("comparison", "ada\n")
    load("posts", lines({"data": [tweet(2)], "includes": {"users": [{"id": "42", "username": "Ada"}]}}))
    assert list(Account.objects.values_list("key", "handle", "group")) == [("42", "Ada", "comparison")]
    assert Post.objects.count() == 2


def test_a_handle_that_changed_hands_puts_nobody_on_a_list(load):
    load("posts", lines(*(tweet(n, author_id=str(n), author={"username": "ada"}) for n in (1, 2))))
    job = load("listed", "ada\nbo\n")
    assert [each.group for each in Account.objects.all()] == ["", ""] and "two accounts" in job.details[0]


def test_an_account_put_on_a_list_loses_its_score(load, project):
    Account.objects.create(project=project, key="ada", score=0.97)
    load("comparison", "ada\n")
    assert Account.objects.get().score is None


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("pair", [("comparison", "listed"), ("comparison", "control"), ("control", "listed")])
def test_the_more_protective_list_wins(load, pair, order):
    for kind in pair[::order]:
        load(kind, "ada\n")
    load("posts", lines(post(1, "ada")))
    assert Account.objects.get().group == pair[0]


def test_nothing_recorded_names_an_account(load, monkeypatch, caplog):
    name = "secret@example.org"
    load("comparison", f"{name}\n")
    load("listed", f"{name}\n{name},x\n", skip_bad=True)
    load("follows", json.dumps([{"acct": "bo"}]), owner=name)

    def fail(**arguments):
        raise IntegrityError(f"Key ({name}) already exists")

    monkeypatch.setattr(lists, "write_list", fail)
    assert load("control", f"{name}\n").state == "failed"
    assert "secret" not in f"{list(Job.objects.values())}{list(Event.objects.values())}{caplog.text}"


@pytest.mark.parametrize("content", ["ada\nbo,cy\n", '["ada"]', "# nobody\n"])
def test_a_refused_list_is_not_left_on_disk(cast, load, tmp_path, content):
    job = load("comparison", content)
    assert (job.state, job.remedy, uploads(tmp_path)) == ("failed", None, []) and not Account.objects.exists()
    jobs.retry(actor=cast.manager, job=job)
    running.run(job.pk, {importing.JOB: importing.run_import})
    assert Job.objects.get().message == "The file is no longer kept. Import it again."
