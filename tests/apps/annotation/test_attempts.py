"""Answers from a page that got no reply: in any order, and with something else in between."""

import pytest

from apps.annotation.models import Annotation, Rework
from apps.questions.models import Label
from tests.apps.pages import Pages, counted, tried


@pytest.fixture
def pages(cast):
    return Pages(cast, labels=("yes", "no", "maybe"))


@pytest.mark.parametrize("arrivals", [[(2, "no"), (1, "yes")], [(0, "no"), (2, "no"), (1, "yes")]])
def test_an_answer_that_arrives_after_its_resend_changes_nothing(pages, arrivals):
    item = pages.served("ann")
    for number, label in arrivals:
        pages.post("ann", "submit", item, label=label, **tried(number))
    assert counted(item) == {"ann": {"label": "no"}}


def test_a_change_that_was_taken_back_stays_so_when_it_arrives(pages):
    item = pages.answer("ann", "no")
    pages.post("ann", "submit", item, label="no", based_on=1, **tried(1))
    pages.post("ann", "submit", item, label="yes", based_on=1, **tried(0))
    assert counted(item) == {"ann": {"label": "no"}}


def test_an_item_said_to_be_skipped_is_not_answered_by_an_earlier_try(pages):
    item = pages.served("ann")
    assert pages.post("ann", "skip", item, **tried(1)).context["status"] == "Skipped"
    pages.post("ann", "submit", item, label="yes", **tried(0))
    assert counted(item) == {}


def test_a_resend_does_not_replace_the_answer_of_another_tab(pages):
    item = pages.served("ann")
    pages.post("ann", "submit", item, label="no", **tried(0, "two"))
    assert "That answer stands: no" in pages.post("ann", "submit", item, label="yes", **tried(1)).text
    assert counted(item) == {"ann": {"label": "no"}}


@pytest.mark.parametrize("label", ["yes", "maybe"])
def test_a_resend_does_not_close_work_that_was_sent_back_unread(pages, label):
    item = pages.served("ann")
    pages.post("ann", "submit", item, label="yes", **tried(0))
    pages.post("judge", "send-back", item, annotation=Annotation.objects.get().pk, comment="Read it again")
    pages.post("ann", "submit", item, label=label, **tried(1))
    assert Rework.objects.get().is_open and counted(item) == {"ann": {"label": label}}


def test_an_answer_keeps_a_retired_label_when_it_is_revised(cast):
    pages = Pages(cast, task="multilabel", labels=("a", "b", "c"))
    item = cast.label_next(cast.ann, pages.project, labels=["a"])
    Label.objects.filter(name__in=["a", "c"]).update(is_retired=True)
    page = pages.get("ann", "revisit", item).text
    assert 'value="a" checked' in page and 'value="c"' not in page
    assert pages.post("ann", "submit", item, labels=["a", "c"], based_on=1).status_code == 409
    pages.post("ann", "submit", item, labels=["a", "b"], based_on=1)
    assert counted(item) == {"ann": {"labels": ["a", "b"]}}
