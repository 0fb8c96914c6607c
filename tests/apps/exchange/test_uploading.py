import gzip
import io
import json
import zipfile
from datetime import timedelta

import openpyxl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from apps.corpus.models import Item, Person
from apps.exchange.importing import head
from apps.exchange.models import Upload
from apps.exchange.uploading import prune_uploads
from apps.jobs import running, uploads
from apps.jobs.models import Job
from apps.questions.models import Label
from workers.tasks import HANDLERS


@pytest.fixture
def client(cast):
    return cast.client(cast.manager)


def chosen(client, content, name="a.csv", **more):
    """The address of the preview."""
    files = [SimpleUploadedFile(each, body) for each, body in {name: content, **more}.items()]
    return client.post(reverse("import", args=["study"]), {"file": files}).url


def test_the_preview_shows_rows_as_they_will_be_read_and_writes_nothing(cast, client):
    cast.project(labels=())
    url = chosen(client, b"id;Text;who;label;site\n007;<b>Hi</b>;a;Yes;forum\n007;<b>Hi</b>;b;yes ;forum\n8;Ho;;no;x\n")
    page = client.get(url, {"annotator_column": "who"})
    shown = page.context["preview"]
    [record] = shown.records
    assert (shown.format, record.id, record.meta, shown.new_labels) == ("csv", "007", {"site": "forum"}, ["Yes"])
    assert [(each.annotator, each.answer["label"]) for each in record.annotations] == [("a", "Yes"), ("b", "Yes")]
    assert "line 4" in page.text and "skipping bad rows" in page.text and "<b>Hi" not in page.text
    assert not any(name in page.text for name in ('name="sheet"', 'name="layer"', 'name="tag_names"'))
    assert not (Item.objects.exists() or Label.objects.exists() or Job.objects.exists())


@pytest.mark.once
@pytest.mark.parametrize(
    ("content", "column"),
    [
        (b"case_id,kind,test_case\n1,derog_neg,I do not like this at all.\n2,slur,Nor do I like that.\n", "test_case"),
        (b"title,tweet\nA long headline,Good day\nAnother one here,Bad day\n", "tweet"),
        (b'{"n": 1, "utterance": "Hello there, you"}\n', "utterance"),
    ],
)
def test_the_text_column_is_guessed_and_the_guess_is_what_the_form_sends(cast, client, content, column):
    cast.project()
    page = client.get(chosen(client, content))
    assert page.context["preview"].options.columns == {column: "text"} and "A guess: check it" in page.text


def test_a_guessed_encoding_is_reported_and_an_option_overrules_it(cast, client):
    cast.project()
    url = chosen(client, "text\nПривет, мир\nДобрый день\n".encode("cp1251"))
    page = client.get(url).text
    assert "Добрый день" in page and "read as Windows-1251, the likeliest encoding" in page
    page = client.get(url, {"encoding": "utf-8"}).text
    assert "Добрый день" not in page and "“Encoding”" in page and "--encoding" not in page
    assert "Добрый день" in client.get(url, {"encoding": "cp1251"}).text
    for _ in range(2):
        client.post(url, {"encoding": "cp1251"})
    running.run(Job.objects.get().pk, HANDLERS)
    assert Item.objects.count() == 2 and not Upload.objects.exists()


def test_a_refused_import_keeps_its_file_and_its_options(cast, client):
    cast.project()
    url = chosen(client, b"text,site,verdict\nHi,forum,yes\n")
    client.post(url, {"label_column": "site"})
    running.run(Job.objects.get().pk, HANDLERS)
    assert "Change its options" in client.get(reverse("import", args=["study"])).text
    assert '<option value="site=answer" selected>' in client.get(url).text
    client.post(url, {"label_column": "verdict"})
    running.run(Job.objects.latest("pk").pk, HANDLERS)
    assert Item.objects.get().final.answer == {"label": "yes"}


def test_several_files_are_read_as_one_zip(cast, client):
    cast.project(task="spans", labels=())
    url = chosen(client, b"To Oslo", "a.txt", **{"a.ann": b"T1\tLOC 3 7\tOslo\n", "b.txt": b"Nothing", "b.ann": b""})
    shown = client.get(url).context["preview"]
    assert (shown.format, shown.items, shown.new_labels) == ("brat", 2, ["LOC"])


def test_numbered_tags_ask_for_their_names(cast, client):
    cast.project(task="spans", labels=())
    url = chosen(client, b'{"tokens": ["To", "Oslo"], "ner_tags": [0, 1]}\n')
    assert 'name="tag_names"' in client.get(url).text
    assert client.get(url, {"tag_names": "O, B-LOC"}).context["preview"].new_labels == ["LOC"]


def test_an_address_preview_runs_no_model(cast, client):
    cast.project(task="address", labels=())
    assert "A NER model will find the names" in client.get(chosen(client, b"text\nMira left\n")).text


def workbook(**sheets):
    book, packed = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(packed)
    return packed.getvalue()


PEOPLE, COMMENTS = [["name", "party"], ["Mira Okoye", "Hill"]], [["id", "comment"], ["c1", "Thanks, Mira"]]


@pytest.mark.once
def test_one_workbook_gives_both_the_texts_and_the_roster(cast, client):
    cast.project(task="address", labels=())
    content = workbook(People=PEOPLE, Comments=COMMENTS)
    url = chosen(client, content, "a.xlsx")
    assert '<option value="Comments" selected>' in client.get(url).text
    assert client.post(reverse("roster", args=["study"]), {"roster": SimpleUploadedFile("a.xlsx", content)}).url == url
    [record] = client.get(url).context["preview"].records
    assert (record.id, record.meta) == ("c1:8-12", {"person": "Mira Okoye", "party": "Hill"})
    assert client.get(url, {"sheet": "People", "text_column": "comment"}).context["form"].proposal.columns == PEOPLE[0]


@pytest.mark.once
def test_a_roster_asks_for_its_sheet_only_where_several_have_names(cast, client):
    cast.project(task="address", labels=())
    url, content = reverse("roster", args=["study"]), workbook(Old=[["name", "id"], ["Tom", "1"]], New=PEOPLE)
    assert 'name="sheet"' not in client.get(url).text
    page = client.post(url, {"roster": SimpleUploadedFile("a.xlsx", content)}).text
    assert 'name="sheet"' in page and "Choose one under “Sheet”" in page
    client.post(url, {"roster": SimpleUploadedFile("a.xlsx", content), "sheet": "new"})
    assert Person.objects.get().name == "Mira Okoye"


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("items", content)
    return packed.getvalue()


TEXTS = [f"Grüße, 世界 {n}" for n in range(150)]


@pytest.mark.once
@pytest.mark.parametrize("pack", [bytes, gzip.compress, zipped])
@pytest.mark.parametrize(
    "content",
    [
        ("text\n" + "".join(f'"{text}"\n' for text in TEXTS)).encode("utf-16"),
        json.dumps([{"text": text} for text in TEXTS], ensure_ascii=False).encode(),
    ],
    ids=["csv", "json"],
)
def test_of_a_large_file_only_the_beginning_is_read_and_the_cut_makes_no_bad_row(
    cast, client, monkeypatch, pack, content
):
    cast.project()
    monkeypatch.setattr(head, "SIZE", 1000)
    shown = client.get(chosen(client, pack(content))).context["preview"]
    assert (shown.problem, shown.bad_count, shown.is_whole) == ("", 0, False) and shown.rows < 50
    assert [record.text for record in shown.records] == TEXTS[:8]


def test_an_upload_is_reached_only_through_its_project_and_can_be_discarded(cast, client):
    cast.project(), cast.project(slug="other")
    url = chosen(client, b"text\nHi\n")
    for path in (url, f"{url}discard/"):
        assert client.post(path.replace("study", "other")).status_code == 404
    client.post(f"{url}discard/")
    assert client.get(url).status_code == 404


def test_old_files_are_pruned_unless_a_job_still_wants_them(cast, client):
    project, long_ago = cast.project(), timezone.now() - timedelta(days=8)
    chosen(client, b"text\nForgotten\n")
    client.post(chosen(client, b"text\nQueued\n"))
    refused = {"upload": uploads.keep(io.BytesIO(b"?"))}
    Job.objects.create(project=project, actor=cast.manager, name="import-gazetteer", state="failed", arguments=refused)
    Upload.objects.update(created_at=long_ago)
    Job.objects.update(touched_at=long_ago)
    chosen(client, b"text\nRecent\n")
    files = [*Upload.objects.order_by("pk").values_list("file", flat=True), refused["upload"]]
    prune_uploads()
    assert [default_storage.exists(file) for file in files] == [False, True, True, False]
    assert Upload.objects.count() == 2
