import csv
import io

import pytest

from apps.analysis.verdict.confusions import NOTHING, SPLIT
from apps.analysis.verdict.judging import Judging
from apps.annotation.models import Exposure
from apps.demo import address
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.taggers.models import Prediction
from tests.apps.analysis.verdict.studies import line, made_here, result
from tests.apps.api.conftest import Api
from tests.apps.pages import Pages


def table(pages, name, **query):
    content = pages.get("manager", "verdict", download=f"{name}.csv", **query).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(content)))


def test_the_page_leads_from_the_verdicts_to_the_items_that_differ(cast):
    pages = Pages(cast, items=0)
    assert "No tagger has answered yet" in pages.get("manager", "verdict").text
    labels = ["yes"] * 20 + ["no"] * 16
    lines = [
        line(n, [label, label, "no" if n else "yes"], good=label, **{"=bad": "yes"}) for n, label in enumerate(labels)
    ]
    cast.load(pages.project, [*lines, line("split", ["yes", "no"], good="no", **{"=bad": "yes"})])
    Prediction.objects.filter(tagger="=bad").update(rationale="<b>It sounds kind</b>")

    shown = pages.get("manager", "verdict", tagger="=bad", epsilon="0.2")
    assert "At ε = 0.2, 1 of 2 taggers may stand in for a person: good." in shown.text
    cells = {(row, cell["column"]): cell["count"] for row, cells in shown.context["matrix"] for cell in cells}
    assert {cell: count for cell, count in cells.items() if count} == {
        ("yes", "yes"): 20,
        ("no", "yes"): 16,
        ("(people split)", "yes"): 1,
    }
    assert not Exposure.objects.exists()
    assert [(row["tagger"], row["passed"], row["n"]) for row in table(pages, "taggers")] == [
        ("good", "True", "37"),
        ("'=bad", "False", "37"),
    ]
    assert [row["n"] for row in table(pages, "people")] == ["37", "37", "36"]
    assert table(pages, "confusions", tagger="=bad")[1]["items"] == "16"
    assert "ε is a number" in pages.get("manager", "verdict", epsilon="2").text
    assert pages.get("manager", "verdict", tagger="nobody").status_code == 404

    listed = pages.get("manager", "verdict-items", tagger="=bad", people="no", gave="yes", page=2)
    assert [row.item.key for row in listed.context["rows"]] == [str(n) for n in range(30, 36)]
    assert "&lt;b&gt;It sounds kind" in listed.text and "p0, p1, p2" in listed.text
    assert Exposure.objects.filter(user=cast.manager).count() == 6
    Project.objects.update(is_harmful=True)
    User.objects.update(daily_limit=2)
    assert "reached your limit" in (spared := pages.get("manager", "verdict-items", tagger="=bad").text)
    assert spared.count("Text number") == 2


@pytest.mark.once
def test_with_several_labels_a_cell_holds_what_most_people_gave(cast):
    project = cast.project("multilabel", ("a", "b", "c"))
    given = [([["a", "b"], ["a", "b"]], ["a", "c"]), ([["a"], []], ["a"]), ([[], []], []), ([["b"], ["b"]], [])]
    cast.load(project, [line(n, people, "labels", model=own) for n, (people, own) in enumerate(given)])
    judging = Judging(project.question)
    found = judging.confusions(judging.sources[0])
    assert set(found.cells) == {("a", "a"), ("b", "c"), (SPLIT, "a"), (NOTHING, NOTHING), ("b", NOTHING)}
    assert len(found.unmatched) == 2


@pytest.mark.once
def test_a_version_that_lacks_items_has_a_button_that_starts_one_job(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [line(n, ["yes", "yes"]) for n in range(4)])
    made_here(pages.project, {0: None})
    assert "Run it on those items" in pages.get("manager", "verdict").text
    assert "It was no JSON." in pages.get("manager", "verdict-items", tagger="classifier", abstained="yes").text
    for _ in range(2):
        assert pages.post("manager", "verdict-fill", tagger="classifier v1").url.endswith("?tagger=classifier+v1")
    assert Job.objects.filter(name="fill").count() == 1


@pytest.mark.once
def test_the_api_gives_what_the_command_gives(cast):
    cast.load(cast.project(), [line(n, ["yes", "no" if n % 5 else "yes"], model="no", other="yes") for n in range(30)])
    api = Api(cast)
    found = api("manager", "get", "verdicts/", {"epsilon": "0.15"}).json()["results"]
    assert found == [result(tagger, "--epsilon", "0.15") for tagger in ("model", "other")]
    assert api("manager", "get", "verdicts/", {"epsilon": "nan"}).status_code == 400


@pytest.mark.once
def test_the_demo_has_a_tagger_that_passes_and_others_that_do_not(cast):
    judging = Judging(address.create(system_actor()).question)
    passed = {each.name: judging.verdict(each).test.passed for each in judging.sources}
    assert passed == {"synthetic-careful-model": True, "synthetic-hasty-model": False, "synthetic-tagger": False}
