import hashlib
import json
from io import StringIO
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.annotation.models import Exposure
from apps.jobs import running
from apps.jobs.models import Job
from apps.releases.models import Release
from tests.apps.pages import Pages
from tests.apps.releases.conftest import settled
from workers.tasks import HANDLERS

FORM = {"name": "v1", "dev_percent": 10, "test_percent": 10, "seed": 0}


@pytest.fixture
def pages(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, settled(10, lambda n: {"author": n}))
    return pages


def downloaded(pages, made):
    return b"".join(pages.post("manager", "releases-download", made).streaming_content)


def test_a_manager_makes_a_release_once_reads_it_and_gets_the_same_bytes_after_more_work(cast, pages):
    for _ in range(2):
        pages.post("manager", "releases-new", **FORM, description="<script>x</script> **bold**", group="author")
    job = Job.objects.get(name="release")
    for _ in range(2):
        running.run(job.pk, HANDLERS)
        Job.objects.filter(pk=job.pk).update(state="queued")
    made = Release.objects.get()
    assert "10 items: 8 train, 1 dev, 1 test" in pages.get("manager", "releases").text
    page = pages.get("manager", "releases-show", made).text
    assert "&lt;script&gt;x&lt;/script&gt; <strong>bold</strong>" in page and "pretty_name" not in page
    cast.load(pages.project, settled(20)[10:])
    assert hashlib.sha256(downloaded(pages, made)).hexdigest() == made.sha256
    assert pages.get("manager", "releases-new").context["form"].initial["group"] == "author"


def test_a_refused_form_keeps_what_was_typed(pages):
    pages.cast.items(pages.project, 1)
    page = pages.post("manager", "releases-new", **FORM | {"name": "a b"}, credit="Long credit").text
    assert "It will hold 10 final items. Left out: 1 item still to be read." in page
    assert "cannot be a release" in page and "Long credit" in page


def test_only_a_manager_of_its_own_project_reaches_a_release(cast, pages, release):
    made, other = release(pages.project).release, Pages(cast, slug="other")
    for route in ("releases-show", "releases-download", "releases-delete"):
        assert pages.post("ann", route, made, confirmed="yes").status_code == 403
        assert other.post("manager", route, made, confirmed="yes").status_code == 404
    assert pages.get("manager", "releases-show", made, card="train.jsonl").status_code == 404


def test_a_download_counts_as_seeing_the_answers(pages, release):
    pages.give("ann", "manager")
    [item] = [each for each in pages.cast.items(pages.project, 1) if each.key == "i0"]
    pages.answer("ann", "yes")
    pages.answer("ben", "yes")
    pages.post("ann", "releases-download", release(pages.project).release).getvalue()
    assert Exposure.objects.filter(item=item, user=pages.cast.ann).exists()


def test_deleting_asks_first_and_then_removes_the_file(pages, release, django_capture_on_commit_callbacks):
    made = release(pages.project).release
    assert "Delete release v1?" in pages.post("manager", "releases-delete", made).text
    assert Release.objects.exists()
    with django_capture_on_commit_callbacks(execute=True):
        pages.post("manager", "releases-delete", made, confirmed="yes")
    assert not Release.objects.exists() and not default_storage.exists(made.file)


def test_a_changed_or_missing_file_is_never_handed_out(pages, release):
    made = release(pages.project).release
    Path(default_storage.path(made.file)).write_bytes(b"other")
    assert "no longer has its checksum" in pages.post("manager", "releases-download", made).text
    assert "is damaged" in pages.get("manager", "releases-show", made).text
    default_storage.delete(made.file)
    assert "is missing" in pages.get("manager", "releases-show", made).text


def test_the_list_asks_as_many_queries_for_many_releases_as_for_one(pages, release):
    counts = []
    pages.get("manager", "releases")
    for name in ("a", "b", "c"):
        release(pages.project, name)
        with CaptureQueriesContext(connection) as queries:
            pages.get("manager", "releases")
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_a_project_without_finals_or_without_items_says_so(cast):
    pages = Pages(cast)
    assert "No item has a usable final yet" in pages.get("manager", "releases").text
    assert "no final to release yet" in pages.post("manager", "releases-new", **FORM).text
    review = Pages(cast, items=0, task="review", labels=(), slug="queue")
    assert "has no items to label" in review.post("manager", "releases-new", **FORM).text


def test_the_command_creates_lists_and_exports(pages, tmp_path):
    def run(*arguments):
        call_command("release", *arguments, stdout=(out := StringIO()), stderr=StringIO())
        return out.getvalue()

    assert run("create", "study", "v1", "--test", "30") == "Released 10 items as v1: 6 train, 1 dev, 3 test.\n"
    run("export", "study", "v1", "-o", str(tmp_path / "v1.zip"))
    [listed] = json.loads(run("list", "study", "--json"))
    assert listed["sha256"] == hashlib.sha256((tmp_path / "v1.zip").read_bytes()).hexdigest()
    assert listed["sha256"] in run("list", "study")
    with pytest.raises(CommandError, match=r"no release “v2”\. The project has: v1"):
        run("export", "study", "v2")
