"""Stored files leave only through a role check, and only an administrator points a worker at a folder."""

from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.test import Client
from django.urls import reverse

from apps.core.errors import Refused
from apps.exchange.uploading import keep_upload
from apps.jobs import running
from apps.jobs.models import Job
from apps.people.models import User
from apps.people.tokens.services import create_token
from apps.projects.models import Member
from apps.releases.models import Release
from apps.releases.options import ReleaseOptions
from apps.releases.services import start_release
from apps.review.pipeline.services import start_topics
from apps.taggers.models import Version
from workers.tasks import HANDLERS

TEXT = "a confidential sentence"
ONLY_AN_ADMINISTRATOR = "Only an administrator can name a local folder"


def bearer(user):
    return {"Authorization": f"Bearer {create_token(actor=user, owner=user, name='test')}"}


def test_uploads_exports_and_releases_reach_the_projects_managers_alone(cast):
    project, other = cast.project(), cast.project(slug="other")
    Member.objects.create(project=other, user=cast.outsider, role="manager")
    cast.load(project, [{"text": TEXT, "final": {"label": "yes"}}])
    as_manager = {"actor": cast.manager, "project": project}
    upload = keep_upload(**as_manager, files=[ContentFile(TEXT.encode(), name="texts.txt")])
    options = ReleaseOptions("v1", dev_percent=0, test_percent=0)
    running.run(start_release(**as_manager, options=options, send=False).pk, HANDLERS)
    release = Release.objects.get()

    def fetch(user, slug="study"):
        client, headers = (cast.client(user), bearer(user)) if user else (Client(), {})
        replies = [
            client.get(reverse("import-preview", args=[slug, upload.pk])),
            client.post(reverse("releases-download", args=[slug, release.pk])),
            client.post(reverse("export", args=["study"]), {"format": "jsonl", "content": "everything"}),
            Client().get("/api/v1/projects/study/export/", headers=headers),
        ]
        return [reply.status_code == 200 and (reply.streaming or TEXT in reply.text) for reply in replies]

    assert all(fetch(cast.manager))
    for user in (None, cast.outsider, cast.ann, cast.judge):
        assert not any(fetch(user)), user
    assert not any(fetch(cast.outsider, "other"))
    Member.objects.filter(project=project, user=cast.manager).delete()
    assert not any(fetch(cast.manager))

    root = cast.client(User.objects.create(username="root", is_superuser=True))
    for name in (upload.file, release.file):
        assert (Path(settings.MEDIA_ROOT) / name).is_file()
        for prefix in ("/", "/files/", "/media/", "/static/", "/static/files/"):
            assert root.get(prefix + name).status_code == 404


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "models" / "own").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / "models" / "own"


def by_page(cast, user, base):
    form = {"tagger": "classifier", "classifier-base": base}
    return cast.client(user).post(reverse("taggers", args=["study"]), form).text


def by_api(address):
    def send(cast, user, base):
        url, body = f"/api/v1/projects/study/{address}/", {"tagger": "classifier", "base": base}
        return Client().post(url, body, content_type="application/json", headers=bearer(user)).text

    return send


def by_review_setup(cast, user, base):
    url = reverse("setup-fit", args=["queue"])
    return cast.client(user).post(url, {"topic": 0, "base": base}, headers={"HX-Request": "true"}).text


def by_topics_then_fit(cast, user, base):
    with pytest.raises(Refused) as refusal:
        start_topics(actor=user, project=cast.queue, then={"word": "run", "base": base})
    return str(refusal.value)


@pytest.mark.parametrize(
    "ask",
    [by_page, by_api("taggers"), by_api("prelabel"), by_review_setup, by_topics_then_fit],
    ids=["page", "training by API", "pre-labelling by API", "review set-up", "topics, then fit"],
)
def test_only_an_administrator_names_a_folder(cast, folder, ask):
    cast.project()
    cast.queue = cast.project("review", (), slug="queue")
    for base in (str(folder), "models/own", "./models/own", "~/models/own", "models/../models/own", "/no/such"):
        assert ONLY_AN_ADMINISTRATOR in ask(cast, cast.manager, base), base
    assert not Job.objects.exists()
    root = User.objects.create(username="root", is_superuser=True)
    assert ONLY_AN_ADMINISTRATOR not in ask(cast, root, "models/own")
    assert {job.arguments["recipe"]["base"] for job in Job.objects.all()} <= {str(folder.resolve())}


def test_neither_a_setting_nor_an_imported_tagger_name_becomes_a_base_model(cast, folder):
    project = cast.project()
    cast.load(project, [{"text": TEXT, "prediction": {"tagger": str(folder), "label": "yes", "version": 1}}])
    for body in ({"tagger": str(folder)}, {"tagger": "classifier", "settings": {"base": str(folder)}}, {}):
        url = "/api/v1/projects/study/prelabel/"
        Client().post(url, body, content_type="application/json", headers=bearer(cast.manager))
    assert not Version.objects.exists()
    assert not any(str(folder) in str(job.arguments) for job in Job.objects.all())
