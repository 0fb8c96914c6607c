import io
import json
import re

import pytest
from django.core.management import call_command

from apps.agreement import report
from apps.annotation.models import Annotation
from apps.questions.models import Label
from tests.apps.pages import Pages, read_by

ROUTES = ["agreement", *(f"agreement-{name}" for name in ("labels", "pairs", "groups", "time", "anchoring"))]


def loaded(cast, rows, **options):
    pages = Pages(cast, items=0, **options)
    cast.load(pages.project, rows)
    pages.project.refresh_from_db()
    return pages


def shown(row, label):
    for each in row["annotations"]:
        each["prelabel"] = {"tagger": "t", "label": label}
    return row


def observed(subsets):
    return [(subset.name, subset.items, subset.measures["observed"].value) for subset in subsets]


@pytest.mark.parametrize("answers", [None, ("yes",), ("yes", "yes"), ([], [])])
def test_every_section_opens_on_next_to_nothing(cast, answers):
    pages = Pages(cast, items=0, task="multilabel" if answers == ([], []) else "classify")
    if answers:
        row = read_by("a", *answers, meta={"site": ["<b>"]})
        cast.load(pages.project, [row if answers == ([], []) else shown(row, "no")])
    for route in ROUTES:
        reply = pages.get("judge", route, width="nan", column="?", period="?", measure="?")
        assert reply.status_code == 200 and "<b>" not in reply.text


def test_other_purposes_stay_out_and_the_page_says_so(cast):
    pages = loaded(cast, [read_by("a", "yes", "yes"), read_by("b", "yes", "no"), read_by("c", "no", "no", "yes")])
    Annotation.objects.filter(item__key="b").update(purpose="calibration")
    Annotation.objects.filter(item__key="c", annotator__username="reader2").update(purpose="third")
    assert "Left out: 2 answers in calibration rounds, 1 third reading." in pages.get("judge", "agreement").text
    assert report.overall(pages.project).measures["observed"].value == 1


def test_rewritten_labels_are_measured_afresh(cast):
    project = loaded(cast, [read_by("a", "yes", "no")]).project
    assert report.overall(project).measures["observed"].value == 0
    Annotation.objects.update(answer={"label": "yes"})
    project.label_changes += 1
    assert report.overall(project).measures["observed"].value == 1


@pytest.mark.once
def test_skewed_labels_get_a_note(cast):
    rows = [read_by(str(n), "yes", "yes" if n > 1 else "no") for n in range(30)]
    assert "96.7% of the answers are “yes”" in loaded(cast, rows).get("judge", "agreement").text


@pytest.mark.once
@pytest.mark.parametrize(("scale", "order"), [("nominal", "cba"), ("ordinal", "abc")])
def test_the_weakest_label_comes_first_unless_there_is_a_scale(cast, scale, order):
    rows = [read_by(str(n), *pair) for n, pair in enumerate(["aa", "aa", "aa", "bb", "bc"])]
    reply = loaded(cast, rows, labels=("a", "b", "c"), scale=scale).get("judge", "agreement-labels")
    assert re.findall(r'<th scope="row"><bdi>(.)</bdi>', reply.text) == list(order)


def test_items_are_split_by_group_week_and_revision(cast):
    rows = [read_by(str(n), "yes", "yes" if n < 3 else "no", meta={"site": "x"} if n < 2 else {}) for n in range(4)]
    pages = loaded(cast, rows)
    Annotation.objects.update(at="2026-03-08T23:00Z", guidelines=1)
    Annotation.objects.filter(item__key__in="23", annotator__username="reader1").update(
        at="2026-03-17T01:00Z", guidelines=2
    )
    groups = pages.get("judge", "agreement-groups").context["groups"]["subsets"]
    assert observed(groups) == [("x", 2, 1), ("(no value)", 2, 0.5)]
    context = pages.get("judge", "agreement-time", period="week").context
    assert observed(context["timeline"].subsets) == [
        ("2026-03-02", 2, 1),
        ("2026-03-09", 0, None),
        ("2026-03-16", 2, 0.5),
    ]
    assert observed(context["by_revision"]["subsets"]) == [("Revision 1", 2, 1), ("Across revisions", 2, 0.5)]


@pytest.mark.once
def test_a_column_of_many_numbers_falls_into_ranges(cast):
    pages = loaded(cast, [read_by(str(n), "yes", "no", meta={"age": n}) for n in range(25)])
    groups = pages.get("judge", "agreement-groups").context["groups"]["subsets"]
    assert [(subset.name, subset.items) for subset in groups] == [(f"{n} to {n + 4}", 5) for n in range(0, 25, 5)]


def test_wrong_prelabels_are_counted_against_finals_as_those_arrive(cast):
    unseen = read_by("c", "no", "no", prediction={"tagger": "t", "label": "yes"})
    pages = loaded(cast, [shown(read_by("a", "yes", "no"), "yes"), shown(read_by("b", "yes", "yes"), "yes"), unseen])
    assert pages.get("judge", "agreement-anchoring").context["anchoring"].accepted.estimate.reason
    pages.rule("judge", Annotation.objects.filter(item__key="a")[0].item, label="no")
    found = pages.get("judge", "agreement-anchoring").context["anchoring"]
    assert (found.accepted.hits, found.accepted.cases, found.unprompted.hits, found.unprompted.cases) == (1, 2, 0, 2)
    assert (found.excess.value, found.unchecked) == (0.5, 1)


def as_labels(names):
    return {"labels": list(names)}


def as_spans(names):
    """Two spans that differ only in their label, and one that differs from the first only in its end."""
    known = {"a": (0, 4, "a"), "b": (0, 4, "b"), "c": (0, 6, "a")}
    return {"spans": [dict(zip(("start", "end", "label"), known[name], strict=True)) for name in names]}


@pytest.mark.parametrize(("task", "answer"), [("multilabel", as_labels), ("spans", as_spans)])
def test_each_label_or_span_that_a_prelabel_added_or_missed_is_one_mistake(cast, task, answer):
    def row(key, *given, final=None, prelabel=None, predicted=None):
        readings = [{"annotator": f"reader{n}", **answer(each)} for n, each in enumerate(given)]
        for reading, names in zip(readings, prelabel or (), strict=False):
            reading["prelabel"] = {"tagger": "t", **answer(names)}
        found = {"id": key, "text": f"Text {key}", "annotations": readings}
        found |= {} if final is None else {"final": answer(final)}
        return found | ({} if predicted is None else {"prediction": {"tagger": "t", **answer(predicted)}})

    rows = [
        row("added and missed", "b", "ab", final="a", prelabel=["b", "b"]),  # 2 and 1 repeated, of 2 each
        row("own mistake", "bc", "b", final="b", prelabel=["", ""]),  # 0 of 1, twice
        row("one saw it", "c", "", final="a", prelabel=["c"]),  # 2 of 2; unprompted, 1 of 2
        row("never shown", "a", "", final="", predicted="ab"),  # unprompted, 1 and 0 of 2 each
        row("right", "a", "b", final="a", prelabel=["a", "a"]),
        row("in dispute", "a", "b", prelabel=["c", "c"]),
        row("unanimous", "ab", "ba", prelabel=["ba", "ab"]),
    ]
    reply = loaded(cast, rows, task=task, labels=("a", "b", "c")).get("judge", "agreement-anchoring")
    found = reply.context["anchoring"]
    assert (found.accepted.hits, found.accepted.cases, found.accepted.estimate.n) == (5, 8, 3)
    assert (found.unprompted.hits, found.unprompted.cases, found.unprompted.estimate.n) == (2, 6, 2)
    assert (found.assisted_items, found.unassisted_items, found.unchecked) == (6, 1, 1)
    assert found.excess.value == pytest.approx(5 / 8 - 2 / 6) and "62.5%" in reply.text


@pytest.mark.once
def test_the_command_reports_the_same(cast, monkeypatch):
    monkeypatch.setattr("doubleread.management.base.migrate", lambda: None)
    loaded(cast, [shown(read_by(key, "yes", "no", meta={"site": "x"}, final={"label": "no"}), "yes") for key in "ab"])
    text, data = io.StringIO(), io.StringIO()
    call_command("agreement", "study", "--by", "site", "--period", "day", stdout=text)
    call_command("agreement", "study", "--by", "site", "--json", stdout=data)
    found = json.loads(data.getvalue())
    assert found["gwet_ac1"]["value"] == -1 and found["kappa_linear"]["reason"]
    assert (found["groups"]["site"][0]["items"], found["anchoring"]["accepted"]["value"]) == (2, 0.5)
    assert "Accepted when shown     0.5000" in text.getvalue()


def test_a_rename_that_is_under_way_makes_no_disagreement(cast):
    pages = loaded(cast, [read_by(str(n), *pair) for n, pair in enumerate([("yes", "yes"), ("no", "no")] * 10)])
    Label.objects.filter(name="yes").update(name="sí", former_names=["yes"])
    Annotation.objects.filter(annotator__username="reader0", answer={"label": "yes"}).update(answer={"label": "sí"})
    page = pages.get("judge", "agreement")
    assert page.context["summary"].measures["alpha"].value == 1
    assert "Reliable, by custom" not in page.text and "1.000 to 1.000" not in page.text
