import pytest

from apps.agreement import report
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.summary import Summary
from tests.apps.pages import Pages, read_by


def test_adjudication_leaves_agreement_unchanged_and_a_new_reading_moves_it(cast):
    pages = Pages(cast)
    first, second = pages.dispute(), pages.dispute()
    before = report.as_json(report.overall(pages.project))
    pages.rule("judge", first, label="yes")
    pages.rule("judge", second, "discarded")
    assert report.as_json(pages.get("judge", "agreement").context["summary"]) == before
    pages.answer("ann", "yes")
    pages.answer("ben", "yes")
    assert report.overall(pages.project).measures["observed"].value == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("task", "answers", "cells"),
    [
        ("classify", [("yes", "no"), ("no", "yes"), ("yes", "yes")], {("no", "yes"): "ab", ("yes", "yes"): "c"}),
        (
            "multilabel",
            [(["yes", "no"], ["yes"]), (["no"], ["yes"]), ([], [])],
            {("yes", "yes"): "a", ("", "no"): "a", ("no", "yes"): "b", ("", ""): "c"},
        ),
    ],
)
def test_each_cell_of_the_matrix_opens_its_items(cast, task, answers, cells):
    pages = Pages(cast, items=0, task=task)
    cast.load(pages.project, [read_by(key, *pair) for key, pair in zip("abc", answers, strict=True)])
    for row, line in pages.get("judge", "agreement").context["matrix"]:
        for cell in line:
            found = pages.get("judge", "items", cell=[row, cell["column"]]).context["items"]
            assert "".join(item.key for item in found) == cells.get((row, cell["column"]), "")
            assert cell["count"] == len(found)


def test_items_read_with_a_prelabel_are_reported_apart(cast):
    pages = Pages(cast, items=0)
    rows = [read_by("a", "yes", "yes"), read_by("b", "yes", "no")]
    rows[0]["annotations"][0]["prelabel"] = {"tagger": "t", "label": "yes"}
    cast.load(pages.project, rows)
    shown = pages.get("judge", "agreement-anchoring").context["anchoring"].agreement["observed"]
    assert (shown.assisted.value, shown.unassisted.value, shown.difference.value) == (1, 0, 1)


@pytest.mark.parametrize("answers", [("yes",), ("yes", "yes")])
def test_undefined_agreement_comes_with_its_reason(cast, answers):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [read_by(key, *answers) for key in "ab"])
    estimate = pages.get("judge", "agreement-headline").context["estimate"]
    assert estimate.value is None and estimate.reason


@pytest.mark.parametrize(
    ("low", "high", "items", "opening"),
    [
        (0.8, 0.9, 20, "Reliable"),
        (0.79, 0.95, 20, "Enough for tentative"),
        (0.66, 0.95, 20, "Not clear yet"),
        (0.1, 0.66, 20, "Too low"),
        (1, 1, 19, "Too early"),
    ],
)
def test_the_verdict_goes_by_alphas_whole_interval(low, high, items, opening):
    alpha = Estimate(high, (low, high), None, items)
    assert report.verdict(Summary(items, 2, {"alpha": alpha})).startswith(opening)


@pytest.mark.once
def test_many_labels_get_a_list_of_differences_in_place_of_the_matrix(cast):
    names = list("abcdefghijklm")
    pages = Pages(cast, items=0, task="multilabel", labels=names)
    answers = [(names, names), (["b"], ["a"]), ([], ["m"]), (["m"], [])]
    cast.load(pages.project, [read_by(str(n), *pair) for n, pair in enumerate(answers)])
    reply = pages.get("judge", "agreement")
    assert (reply.context["matrix"], reply.context["differences"]) == ([], [("m", "", 2), ("a", "b", 1)])
    assert "?cell=m&amp;cell=" in reply.text
