"""A name in a file that is also a login."""

import io
import json
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.http import QueryDict
from django.test import Client

from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.exchange import exporting
from apps.exchange.importing import preview
from apps.exchange.importing.forms import ImportForm
from apps.formats.controls import CONTROLS
from apps.jobs import running
from apps.jobs.models import Job
from apps.people.tokens.services import create_token
from apps.projects.models import Member
from tests.apps.exchange.previews import Previewed
from workers.tasks import HANDLERS

TABLE = "id,text,ann,zoe\n1,One,yes,no\n2,Two,no,no\n"
COLUMNS = {"annotator_columns": ["ann", "zoe"]}


def readers(project):
    return set(Annotation.objects.filter(project=project).values_list("annotator__username", "annotator__kind"))


def test_the_command_asks_and_takes_either_answer(cast, tmp_path):
    (file := tmp_path / "a.csv").write_text(TABLE)
    same, apart = cast.project(), cast.project(slug="apart")

    def run(project, *flags):
        said = io.StringIO()
        call_command("import", project.slug, file, "--annotator-columns=ann,zoe", *flags, stdout=said, stderr=said)
        return said.getvalue()

    with pytest.raises(CommandError, match=r"(?s)names “ann”, and a login has that name.*--namesakes.*--logins ann\."):
        run(same)
    assert not Item.objects.exists()
    assert "kept apart from the login" in run(apart, "--namesakes=ann")
    assert readers(apart) == {("ann (imported)", "placeholder"), ("zoe", "placeholder")}
    assert "Added nothing." in run(apart)
    assert "“ann” in the file is the login of that name." in run(same, "--logins=ann")
    assert readers(same) == {("ann", "person"), ("zoe", "placeholder")}


def test_an_export_of_their_own_work_raises_no_question_for_its_manager(cast):
    project = cast.project()
    cast.items(project, 1)
    cast.label_next(cast.ann, project, label="yes")
    exported = b"".join(
        exporting.export(actor=cast.manager, project=project, format="jsonl", finals_only=False, notes=Counter())
    ).decode()
    copy, elsewhere = cast.project(slug="copy"), cast.project(slug="elsewhere")
    cast.load(copy, exported, logins=[])
    assert readers(copy) == {("ann", "person")}
    with pytest.raises(Refused, match="a login has that name"):
        cast.load(elsewhere, exported.replace("Text number", "Another text"), logins=[])
    Member.objects.filter(user=cast.manager).exclude(project=elsewhere).delete()
    with pytest.raises(Refused, match="a login has that name"):
        cast.load(elsewhere, exported, logins=[])


def test_the_api_asks_too(cast):
    project, item = cast.project(), {"text": "One", "annotations": [{"annotator": "ann", "label": "no"}]}
    client = Client(
        headers={"Authorization": f"Bearer {create_token(actor=cast.manager, owner=cast.manager, name='t')}"}
    )

    def send(**more):
        return client.post("/api/v1/projects/study/items/", {"items": [item], **more}, content_type="application/json")

    assert (send().status_code, readers(project)) == (409, set())
    assert (send(logins=["ann"]).status_code, readers(project)) == (201, {("ann", "person")})


def upload(cast, project, content):
    client = cast.client(cast.manager)
    return client, client.post(f"/p/{project.slug}/import/", {"file": SimpleUploadedFile("a", content)})["Location"]


def work():
    running.run(Job.objects.latest("pk").pk, HANDLERS)


def test_the_page_asks_about_a_name_beyond_the_preview(cast, monkeypatch):
    monkeypatch.setattr(preview, "ROWS_READ", 10)
    project = cast.project()
    rows = [{"text": f"Text {n}"} for n in range(12)]
    rows.append({"text": "Last", "annotations": [{"annotator": "ann", "label": "no"}]})
    client, address = upload(cast, project, "\n".join(map(json.dumps, rows)).encode())
    assert client.get(address).context["questions"] == []
    client.post(address, {"seed": "1"})
    work()
    panel = client.get("/p/study/import/").text
    assert "a login has that name" in panel and "--namesakes" not in panel
    assert client.get(address).context["questions"] == [("ann", "")]
    client.post(address, {"who-ann": "namesake"})
    assert "with other options" in client.post(address, {"who-ann": "login"}).text
    work()
    assert readers(project) == {("ann (imported)", "placeholder")}
    assert "has been imported or discarded" in client.get(address).text


def test_a_failed_import_names_a_control_that_the_page_has(cast):
    project = cast.project()
    client, address = upload(cast, project, "text\ncafé\n".encode() + b"a damaged \xff byte\n")
    client.post(address, {"seed": "1"})
    work()
    for page in (address, "/p/study/import/", f"/p/study/audit/jobs/{Job.objects.get().pk}/"):
        text = client.get(page).text
        assert "under “Encoding”" in text and "--encoding" not in text
    form = ImportForm(project, QueryDict())
    fields = {"--keep-label": "keep_labels", "--model": "models", "--person": "people"}
    for flag in CONTROLS.keys() - {"--owner", "--roster-sheet", "--namesakes", "--column"}:
        assert form[fields.get(flag, flag[2:].replace("-", "_"))].label == CONTROLS[flag]


def test_a_file_with_no_header_gets_the_column_field_that_its_note_names(cast):
    cast.project("spans", ())
    page = Previewed(cast, "Mira B-PER B-ORG\nleft O O\n\nRome B-LOC O\nfell O O\n")
    assert "column 3 as “The answer”" in page.page.text and page.set(label_column="3").preview.new_labels == ["ORG"]
    assert 'type="text" name="label_column" value="3"' in page.page.text


def test_names_that_differ_only_in_case_are_pointed_out(cast, tmp_path, capsys):
    (file := tmp_path / "a.csv").write_text("id,text,annotator,label\n1,One,zoe,yes\n2,Two,Zoe,no\n")
    call_command("import", cast.project().slug, file, "--name-as", "Zoe=Zoe")
    assert "“Zoe” and “zoe” differ only in case" in "".join(capsys.readouterr())
