import html
import io
import json
import re
from functools import partial
from itertools import product
from xml.etree import ElementTree

import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.agreement.confusion import items_in_cell
from apps.agreement.coverage import Coverage
from apps.agreement.scoring import summarise
from apps.agreement.snapshot import Snapshot
from apps.agreement.table import Reading
from apps.analysis.report import analyse
from apps.analysis.spec import AnalysisSpec
from apps.annotation.models import Annotation
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.questions.models import Question
from apps.questions.services import add_question
from tests.apps.api.conftest import Api

READINGS = [
    ({"severity": "mild", "types": ["sexist"], "why": "a"}, {"severity": "mild", "types": ["sexist"], "why": "b"}),
    ({"severity": "strong", "types": ["racist"]}, {"severity": "mild", "types": ["sexist"], "why": "c"}),
    ({"severity": "none"}, {"severity": "mild", "types": ["racist"]}),
    ({"severity": "none", "types": []}, {"severity": "none", "types": []}),
    ({"severity": "strong"}, {"severity": "strong"}),
]


def store(cast, project, readings):
    items = [Item.objects.create(project=project, key=f"i{n}", text=f"Text {n}") for n in range(len(readings))]
    Annotation.objects.bulk_create(
        Annotation(project=project, item=item, annotator=person, answer=answer)
        for item, both in zip(items, readings, strict=True)
        for person, answer in zip((cast.ann, cast.ben), both, strict=True)
    )
    return items


@pytest.fixture
def study(cast):
    store(cast, project := cast.study(), READINGS)
    return project


def test_a_conditional_question_is_measured_among_those_who_were_asked(study):
    snapshot = Snapshot(study.about("types"))
    assert (snapshot.summary.items, snapshot.summary.measures["observed"].value) == (2, 0.5)
    assert snapshot.table.coverage == Coverage(5, not_asked=2, not_applicable=1, ruled_out=2, items_never_asked=1)
    assert len(snapshot.table.answer_texts) == 2
    assert len(list(items_in_cell(snapshot.question, frozenset(["sexist", "racist"])))) == 1


def test_other_readings_are_measured_by_the_same_rule(study):
    items = [[Reading(n, "a", first), Reading(n, "b", second)] for n, (first, second) in enumerate(READINGS)]
    types = study.about("types")
    assert summarise(types.question, items).measures == Snapshot(types).summary.measures


def test_a_changed_condition_changes_the_figures(study):
    assert Snapshot(study.about("types")).summary.items == 2
    Question.objects.filter(key="types").update(when={})
    assert Snapshot(Project.objects.get().about("types")).summary.items == 3


def test_a_prelabel_counts_only_for_its_own_question(study):
    Annotation.objects.update(prelabel={"severity": "mild", "by_question": {"severity": {"tagger": "t"}}})
    assert Snapshot(study.about("severity")).table.is_assisted.all()
    assert not Snapshot(study.about("types")).table.is_assisted.any()


def test_free_text_has_no_agreement(study):
    snapshot = Snapshot(study.about("why"))
    assert snapshot.summary.measures["alpha"].reason.startswith("Free text has no agreement")
    assert snapshot.table.coverage == Coverage(3, passed_over=7)


def printed(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_the_command_gives_one_question_or_all(study):
    every = json.loads(printed("agreement", "study", "--json"))
    assert (every["items"], every["annotators"], list(every["questions"])) == (5, 2, ["severity", "types", "why"])
    one = json.loads(printed("agreement", "study", "--question", "severity", "--json"))
    assert one == every["questions"]["severity"]
    assert (one["items"], one["observed"]["value"]) == (5, 0.6)
    text = printed("agreement", "study")
    assert "types: 1 item was read and never asked it." in text
    assert "Free text has no agreement" in text


def test_the_api_gives_one_question_or_all(study, cast):
    get = partial(Api(cast), "judge", "get", "agreement/")
    assert get({"question": "types"}).json() == get().json()["questions"]["types"]


def test_every_page_and_its_downloads_are_about_the_question(study, cast):
    add_question(study, key="order", kind="ranking")
    for n, reading in enumerate(Annotation.objects.all()):
        reading.answer["order"], reading.prelabel = ["a", "b"] if n % 3 else ["b", "a"], {"severity": "mild"}
        reading.save()
    client, offered = cast.client(cast.manager), set()
    assert "asked=never" in client.get("/p/study/agreement/").text
    assert "severity" in client.get("/p/study/agreement/headline/").text
    pages = [f"agreement/{part}" for part in ("", "labels/", "pairs/", "groups/", "time/", "anchoring/")]
    for page, key in [("agreement/", ""), *product([*pages, "analyses/"], ["severity", "types", "why", "order"])]:
        reply = client.get(f"/p/study/{page}", {"question": key} if key else {})
        assert reply.status_code == 200
        for query in re.findall(r'href="(\?[^"]*download=[^"]*)"', reply.text):
            download = client.get(f"/p/study/{page}{html.unescape(query)}")
            offered.add(download["Content-Disposition"].split('"')[1])
            if query.endswith("svg"):
                ElementTree.fromstring(download.content)
    assert {"study-questions.svg", "study-types-differences.csv", "study-order-map.svg"} <= offered
    assert not any("why" in name for name in offered)
    cells = client.get("/p/study/agreement/?question=types&download=differences.csv").content.decode("utf-8-sig")
    assert cells.splitlines() == ["one_gave,other_gave,times", "sexist,racist,1", "sexist,sexist,1"]


def test_an_analysis_leaves_out_finals_that_do_not_answer_the_question(study):
    for item, (answer, _) in zip(Item.objects.order_by("pk"), READINGS, strict=True):
        Final.objects.create(project=study, item=item, answer=answer, source=Final.Source.IMPORTED)
    Item.objects.update(meta={"site": "forum"})
    report = analyse(study.about("types"), AnalysisSpec("rate", "site", "sexist"))
    assert report.sections[0].means[0][1].value == 0.5
    assert report.left_out == [
        "2 items with a final that this question does not apply to",
        "1 item with a final that does not answer this question",
    ]


def test_readings_from_before_an_optional_question_did_not_pass_it_over(study):
    add_question(study, key="added", kind="label", labels=["a"], is_required=False, added_at=timezone.now())
    Annotation.objects.filter(item__key="i0").update(at=timezone.now())
    assert Snapshot(study.about("added")).coverage == Coverage(not_asked=8, passed_over=2, items_never_asked=4)
