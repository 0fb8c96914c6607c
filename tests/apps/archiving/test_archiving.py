import io
import uuid

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from apps.annotation.models import Annotation, Lease
from apps.archiving import deleting, services
from apps.audit.models import Event
from apps.core.db import searching
from apps.corpus.models import Item
from apps.exchange.models import Upload
from apps.jobs import running
from apps.jobs.models import Job
from apps.people.models import User
from apps.people.tokens.services import create_token
from apps.projects.models import Project
from apps.releases.models import Release
from apps.review.models import AccountModel, SampledPost, Setup, TopicModel
from apps.taggers.models import Version
from tests.apps.pages import Pages, read_by
from tests.apps.review.cases.conftest import Desk
from tests.test_permissions import objects_of
from workers.tasks import HANDLERS


def api(user):
    return Client(headers={"Authorization": f"Bearer {create_token(actor=user, owner=user, name='t')}"})


def command(*arguments):
    call_command(*arguments, stdout=io.StringIO(), stderr=io.StringIO())


def test_an_archived_project_can_be_read_and_not_changed_until_it_is_brought_back(cast, tmp_path):
    pages = Pages(cast)
    disputed, served = pages.dispute(), pages.served("ann")
    pages.post("manager", "archive", archived="yes")
    events, leases = Event.objects.filter(project=pages.project).count(), Lease.objects.count()
    (file := tmp_path / "a.txt").write_text("A new text\n")

    assert "is archived" in pages.post("ann", "submit", served, label="yes").text
    assert "is archived" in pages.rule("judge", disputed, label="yes").text
    assert pages.get("ben", "label").status_code == 302 and pages.set(name="Other").status_code == 409
    json = {"content_type": "application/json"}
    assert api(cast.manager).patch("/api/v1/projects/study/", {"name": "Other"}, **json).status_code == 409
    assert (
        api(cast.manager).post("/api/v1/projects/study/items/", {"items": [{"text": "x"}]}, **json).status_code == 409
    )
    with pytest.raises(CommandError, match="is archived"):
        command("import", "study", file)
    assert (Event.objects.filter(project=pages.project).count(), Lease.objects.count()) == (events, leases)

    home = cast.client(cast.ann).get("/").context
    assert (home["rows"], home["archived"]) == ([], [pages.project])
    assert {pages.get("manager", route).status_code for route in ("overview", "items", "agreement", "audit")} == {200}
    command("export", "study", "-o", tmp_path / "out.jsonl")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 3

    command("project", "unarchive", "study")
    assert pages.post("ann", "submit", served, label="yes").status_code == 200
    assert Annotation.objects.filter(item=served).count() == 1


def test_archiving_waits_for_a_job(cast):
    pages = Pages(cast, items=0)
    Job.objects.create(project=pages.project, actor=cast.manager, name="train", title="Train", state="running")
    assert "“Train” has not ended" in pages.post("manager", "archive", archived="yes").text
    assert not Project.objects.get().is_archived


def row_counts():
    owned = (model for model in apps.get_models() if model.__module__.startswith("apps."))
    counts = {model.__name__: model.objects.count() for model in owned if model._meta.app_label != "repeats"}
    return counts | {"Event": Event.objects.exclude(project=None).count(), "ResetLink": 0}


def test_deleting_takes_every_row_and_file_of_the_project_and_of_no_other(cast):
    objects_of(cast, "other")
    before = row_counts()
    objects_of(cast, "study")
    project, review = Project.objects.get(slug="study"), Project.objects.get(slug="study-accounts")
    cast.load(project, [{"text": "Zanzibar", "annotations": [{"annotator": "dana", "spans": []}]}])
    searching.ITEMS.step()
    fitting = [Job.objects.create(project=review, actor=cast.manager, state="done") for _ in range(2)]
    fitted = {"project": review, "number": 1}
    topics = TopicModel.objects.create(job=fitting[0], key=uuid.uuid4(), topics=[], coherence=[], posts=0, **fitted)
    model = AccountModel.objects.create(
        job=fitting[1], key=uuid.uuid4(), topic_model=topics, topic=0, settings={}, evaluation={}, **fitted
    )
    upload = default_storage.save("uploads/waiting", ContentFile(b"x"))
    job = Job.objects.create(project=project, actor=cast.manager, state="running", arguments={"upload": upload})
    made = [f"{each.stored_as}/weights" for each in (Version.objects.get(project=project), topics, model)]
    files = [default_storage.save(name, ContentFile(b"x")) for name in (*made, f"checkpoints/{job.pk}-a.safetensors")]
    files += [upload, *(each.objects.get(project=project).file for each in (Release, Upload))]
    client = cast.client(cast.manager)

    assert "Nothing was deleted" in client.post("/p/study/archive/delete/", {"slug": "other"}).text
    assert all(map(default_storage.exists, files))
    assert "“study” is deleted." in client.post("/p/study/archive/delete/", {"slug": "study"}, follow=True).text
    assert api(cast.manager).delete("/api/v1/projects/study-accounts/?confirm=study-accounts").status_code == 204

    assert row_counts() == before | {"Token": 1}
    assert not list(filter(default_storage.exists, files)) and default_storage.exists(Release.objects.get().file)
    assert not running.Run(job).write(message="Saving")
    if connection.vendor == "sqlite":
        assert searching.ITEMS._hits('"zib"', 0, 10**9, 10) == []


def test_a_large_project_is_closed_at_once_and_a_job_deletes_it_in_parts(cast, monkeypatch):
    monkeypatch.setattr(services, "_SECONDS_IN_A_REQUEST", 0)
    monkeypatch.setattr("apps.jobs.pacing.BATCH_WHEN_IDLE", 500)
    pages = Pages(cast, items=0)
    cast.load(pages.project, [read_by(f"i{n}", "yes", "yes") for n in range(1500)])
    pages.post("manager", "archive-delete", slug="study")
    slug, manager = Project.objects.get().slug, cast.client(cast.manager)
    assert 0 < Item.objects.count() < 1500 and "Partly deleted" in manager.get("/").text
    assert {manager.get(f"/p/{each}/").status_code for each in ("study", slug)} == {404}
    Job.objects.filter(name=deleting.JOB).update(state="failed")
    assert cast.client(cast.ann).post(f"/deleting/{pages.project.pk}/").status_code == 403
    manager.post(f"/deleting/{pages.project.pk}/")
    with CaptureQueriesContext(connection) as queries:
        running.run(Job.objects.get(name=deleting.JOB).pk, HANDLERS)
    assert not Project.objects.exists() and not User.objects.filter(kind="placeholder").exists()
    assert len(queries) < 1000


def test_the_page_the_command_and_the_api_say_that_a_review_uses_the_project(cast):
    setup, rhetoric = Setup.of(Desk(cast).project), cast.project("rhetoric", (), slug="rhetoric")
    Setup.objects.filter(pk=setup.pk).update(rhetoric=rhetoric)
    assert "A review project uses" in cast.client(cast.manager).get("/p/rhetoric/archive/delete/").text
    said = io.StringIO()
    with pytest.raises(CommandError, match="Nothing was deleted"):
        call_command("project", "delete", "rhetoric", "--confirm", "other", stderr=said)
    assert "A review project uses" in said.getvalue()
    client, url = api(cast.manager), "/api/v1/projects/rhetoric/?confirm=rhetoric"
    assert "A review project uses" in client.delete(url).json()["error"]["message"]
    assert client.delete(f"{url}&even_if_used=true").status_code == 204


def test_the_page_and_the_command_say_that_the_copies_from_before_an_upgrade_go_too(cast, settings, tmp_path):
    pages, said = Pages(cast, items=0), io.StringIO()
    settings.HOME = tmp_path
    assert "before an upgrade" not in pages.get("manager", "archive-delete").text
    (tmp_path / "before-migration").mkdir()
    (copy := tmp_path / "before-migration" / "old.sqlite3").touch()
    assert "before an upgrade are deleted too" in pages.get("manager", "archive-delete").text
    call_command("project", "delete", "study", "--confirm", "study", stdout=io.StringIO(), stderr=said)
    assert "also deletes the copies" in said.getvalue() and not copy.exists()


def test_a_review_project_goes_only_after_the_posts_that_were_sampled_from_it(cast):
    desk, rhetoric = Desk(cast), cast.project("rhetoric", (), slug="rhetoric")
    case = desk.decided("block")
    SampledPost.objects.create(item=cast.items(rhetoric, 1)[0], account=case.account)
    with pytest.raises(CommandError, match="Delete that project first"):
        command("project", "delete", "study", "--confirm", "study")
    for slug in ("rhetoric", "study"):
        command("project", "delete", slug, "--confirm", slug)
    assert not Project.objects.exists()
