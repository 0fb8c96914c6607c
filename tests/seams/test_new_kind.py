"""`number.py` is given its one line in `KINDS`, and nothing else is changed."""

import json
from unittest.mock import patch

import krippendorff
import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from apps.corpus.models import Final, Item
from apps.people.models import User
from apps.projects import presets
from apps.projects.models import Member
from apps.questions.kinds import KINDS
from apps.taggers.models import Prediction
from tests.apps.api.conftest import Api
from tests.apps.pages import Pages, final_of, fresh
from tests.apps.releases.conftest import make_release
from tests.safety.routes import replies

pytestmark = pytest.mark.django_db(transaction=True)

GIVEN = [(1.5, 1.5), (2, 3), (10, 9.5), (-4, -4), (7, 6)]


@pytest.fixture
def pages(cast, command, tmp_path):
    with patch.dict(KINDS, number="tests.seams.number.Number"), patch.dict(presets.PRESETS):
        presets.offer_kinds_without_a_task()  # as when the program starts
        pages = Pages(cast, items=0, task="number", labels=())
        rows = "".join(f"{n},Text {n},{first},{second}\n" for n, (first, second) in enumerate(GIVEN))
        (tmp_path / "sheet.csv").write_text(f"id,text,x,y\n{rows}new,Unread,,\n")
        command("import", "study", tmp_path / "sheet.csv", "--annotator-columns", "x,y")
        yield pages


@pytest.fixture
def exported(command, tmp_path):
    def read(slug):
        command("export", slug, "-o", tmp_path / slug)
        return [json.loads(line) for line in (tmp_path / slug).read_text().splitlines()]

    return read


def test_it_is_imported_and_measured_on_its_own_scale(pages, command):
    states = list(Item.objects.order_by("pk").values_list("state", flat=True))
    assert states == ["final", "dispute", "dispute", "final", "dispute", "new"]
    expected = krippendorff.alpha(list(zip(*GIVEN, strict=True)), level_of_measurement="interval")
    assert json.loads(command("agreement", "study", "--json"))["alpha"]["value"] == pytest.approx(expected)
    assert f"{expected:.3f}" in pages.get("manager", "agreement").text


def test_it_is_labelled_and_adjudicated(pages):
    item = pages.served("ann")
    assert 'type="number" name="number"' in pages.get("ann", "label").text
    assert "“many” is not a number" in pages.post("ann", "submit", item, number="many").text
    pages.post("ann", "submit", item, number="3")
    assert pages.served("ben") == item
    pages.post("ben", "submit", item, number="4.5")
    desk = pages.get("judge", "adjudicate-item", item).text
    assert ">3.0<" in desk and ">4.5<" in desk
    assert "Choose an answer first" in pages.rule("judge", fresh(item)).text
    assert "You settled it: “4.0”" in pages.rule("judge", fresh(item), number="4").text
    assert final_of(item) == ({"number": 4.0}, "adjudicated")


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "parquet"])
def test_its_export_imports_again(pages, cast, command, exported, tmp_path, format):
    command("export", "study", "--format", format, "-o", tmp_path / "export")
    cast.project(task="number", labels=(), slug="copy")
    command("import", "copy", tmp_path / "export")
    assert exported("study")[0]["final"] == {"number": 1.5, "source": "unanimous"}
    for first, second in zip(exported("study"), exported("copy"), strict=True):
        assert first.get("final") == second.get("final")
        assert [each["number"] for each in first.get("annotations", ())] == [
            each["number"] for each in second.get("annotations", ())
        ]


def test_what_cannot_hold_a_number_says_so(pages, command, tmp_path):
    with pytest.raises(CommandError, match="holds only label, labels or spans"):
        command("export", "study", "--format", "doccano")
    (tmp_path / "bad").write_text('{"text": "a", "number": 1}\n{"text": "b", "number": [2]}\n')
    with pytest.raises(CommandError, match=r"line 2: “\[2\]” is not a number"):
        command("import", "study", tmp_path / "bad")
    with pytest.raises(CommandError, match="has no labels"):
        command("project", "create", "other", "--task", "number", "--labels", "a,b")


def test_it_is_released_and_every_page_opens(pages, cast, command):
    command("release", "create", "study", "v1")
    cast.boss, cast.invitation = User.objects.create(username="boss", is_superuser=True), "none"
    Member.objects.create(project=pages.project, user=cast.boss, role="adjudicator")
    opened = {name for name, _, reply in replies(cast, pages.project) if reply.status_code == 200}
    assert {"overview", "items", "item", "agreement", "annotators", "export", "releases-show"} <= opened


def test_its_release_describes_numbers_and_claims_no_labels(pages, cast):
    made = make_release(cast, pages.project)
    assert made.lines["0"]["final"] == {"number": 1.5, "source": "unanimous"}
    assert "2 settled, each with one number, and 3 in dispute" in made.methods
    front_matter = yaml.safe_load(made.card.split("---\n")[1])
    assert front_matter["dataset_info"]["features"][-1]["struct"][0] == {"name": "number", "dtype": "float64"}
    assert "## Labels" not in made.card and "by label" not in made.card
    assert [split["labels"] for split in made.manifest["splits"]] == [{}, {}, {}]


def test_it_is_previewed_and_its_import_undone(pages, cast, command):
    client = cast.client(cast.manager)
    assert "JSON Lines or plain text, also as gzip" in client.get("/p/study/import/").text
    file = SimpleUploadedFile("more.jsonl", b'{"text": "More", "number": 12.25}\n')
    assert ">12.25<" in client.post("/p/study/import/", {"file": file}, follow=True).text
    command("undo-import", "study")
    assert not Item.objects.exists()


def test_the_api_takes_it_and_describes_it(pages, cast):
    api = Api(cast)
    item = api("ann", "post", "next/").json()["id"]
    refused = api("ann", "post", f"items/{item}/annotation/", {"number": "many"})
    assert refused.json()["error"]["details"] == ["number: A valid number is required."]
    assert api("ann", "post", f"items/{item}/annotation/", {"number": 3}).json()["number"] == 3
    disputed = api("judge", "get", "items/?key=1").json()["results"][0]
    ruled = api("judge", "post", f"items/{disputed['id']}/ruling/", {"number": 2.5, "revision": disputed["revision"]})
    assert ruled.json()["final"] == {"number": 2.5, "source": "adjudicated"}
    schemas = api("anonymous", "get", "/api/v1/schema/").json()["components"]["schemas"]
    assert schemas["SubmissionRequest"]["properties"]["number"]["type"] == "number"


def test_agreement_has_no_figures_by_label_and_no_note_on_skew(pages, command, tmp_path):
    rows = "".join(f"z{n},Zero {n},0,{int(n < 3)}\n" for n in range(60))
    (tmp_path / "zeros.csv").write_text(f"id,text,x,y\n{rows}")
    command("import", "study", tmp_path / "zeros.csv", "--annotator-columns", "x,y")
    found = json.loads(command("agreement", "study", "--json"))
    assert found["gwet_ac1"]["value"] > found["fleiss_kappa"]["value"] + 0.1
    assert "labels" not in found and found["skew_note"] is None
    assert "This question has no labels" in pages.get("manager", "agreement-labels").text


def test_errors_are_analysed_and_the_analyses_of_labels_say_why_not(pages, command, tmp_path):
    (tmp_path / "sites.csv").write_text("id,text,site\n0,Text 0,a\n3,Text 3,b\n")
    command("import", "study", tmp_path / "sites.csv")
    for final in Final.objects.all():
        Prediction.objects.create(item=final.item, question=pages.project.question, tagger="t", answer={"number": 1.5})
    report = pages.get("manager", "analyses-errors", column="site").context["report"]
    assert {name: mean.value for name, mean in report.sections[0].means} == {"a": 0, "b": 1}
    for route in ("analyses", "analyses-number"):
        assert "each answer in this project is a number" in pages.get("manager", route).text
    with pytest.raises(CommandError, match="compares labels"):
        command("analyse", "study", "number", "--column", "site")
