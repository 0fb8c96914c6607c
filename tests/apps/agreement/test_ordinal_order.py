import json

import pytest
from django.core.management import CommandError, call_command

from apps.agreement import report
from apps.projects.models import Project
from apps.questions.label_set import append_labels
from apps.questions.models import Label, Question
from tests.apps.pages import Pages, read_by

PAIRS = [("high", "high"), ("low", "medium"), ("low", "low"), ("medium", "high"), ("medium", "medium")]
# Mid-ranks are 1.5, 5 and 8.5, with 3, 4 and 3 readings.
ALPHA = 1 - 9 * (4 * 3.5**2) / (2 * (24 * 3.5**2 + 9 * 7**2))


def study(cast, labels=(), pairs=PAIRS):
    pages = Pages(cast, items=0, labels=labels)
    cast.load(pages.project, [read_by(str(n), *pair) for n, pair in enumerate(pairs)])
    # Only now, since an import into an ordinal scale would ask for the order.
    Question.objects.update(scale="ordinal")
    pages.project = Project.objects.get()
    return pages


def figures():
    return report.as_json(report.overall(Project.objects.get()))


def test_there_is_no_ordinal_figure_until_the_order_is_confirmed_on_the_page(cast):
    pages = study(cast)
    for name in ("alpha", "kappa_linear", "kappa_quadratic"):
        assert figures()[name] == {"value": None, "reason": "The order of the labels has not been confirmed."}
    assert figures()["observed"]["value"] == 0.6
    assert "confirmed the order of the labels</a>" in pages.get("manager", "agreement").text
    pages.post("manager", "labels-move", Label.objects.get(name="high"), place=2)
    assert figures()["alpha"]["value"] is None
    order = ",".join(str(label.pk) for label in Label.objects.all())
    assert f'name="order" value="{order}"' in pages.get("manager", "labels").text
    pages.post("manager", "labels", order=order)
    assert figures()["alpha"]["value"] == pytest.approx(ALPHA)

    append_labels(pages.project.question, ["none"])
    pages.post("manager", "labels", order=order)
    assert "the labels have changed since" in pages.get("manager", "labels").text
    assert figures()["alpha"]["value"] is None


def test_the_command_confirms_the_order(cast, capsys):
    study(cast)
    call_command("agreement", "study", "--json")
    said = capsys.readouterr()
    assert json.loads(said.out)["alpha"]["value"] is None and "doubleread labels study --order" in said.err
    for order, cause in (("low,high", "leaves out the label “medium”"), ("low,low", "twice"), ("lo", "not one of")):
        with pytest.raises(CommandError, match=cause):
            call_command("labels", "study", "--order", order)
    call_command("labels", "study", "--order", 'low, "Medium",high')
    assert capsys.readouterr().out == "low\nmedium\nhigh\n"
    assert figures()["alpha"]["value"] == pytest.approx(ALPHA)


def test_labels_that_were_given_are_in_order_until_one_is_added(cast):
    pages = study(cast, ("low", "medium", "high"))
    assert figures()["alpha"]["value"] == pytest.approx(ALPHA)
    pages.post("manager", "labels", names="none")
    assert figures()["alpha"]["value"] is None


def test_numbers_have_their_own_order(cast):
    numbers = {"low": "2", "medium": "9", "high": "10"}
    study(cast, pairs=[[numbers[name] for name in pair] for pair in PAIRS])
    assert figures()["alpha"]["value"] == pytest.approx(ALPHA)


def test_the_command_like_the_pages_gives_no_interval_where_all_items_agree(cast, capsys):
    study(cast, ("low", "high"), [("low", "low"), ("high", "high")] * 3)
    call_command("agreement", "study")
    said = capsys.readouterr().out
    assert "1.0000  (no interval: these items do not vary)" in said and "1.0000 to 1.0000" not in said
