import re

import pytest
from django.utils import timezone

from apps.annotation import posting
from apps.annotation.models import Annotation, Exposure, Lease
from apps.annotation.services import answers
from apps.questions.models import Question
from apps.questions.services import add_question
from tests.pairs import PAIR

HTMX = {"HX-Request": "true"}


class Desk:
    def __init__(self, cast, project):
        self.client, self.asked = cast.client(cast.ann), posting.asked(project)
        self.item = re.search(r'data-item="(\d+)"', self.open())[1]

    def open(self, path=""):
        return self.client.get(f"/p/study/label/{path}").text

    def send(self, action, more=None, **values):
        fields = {"stepped": "yes", "asked": self.asked, **{f"answer-{key}": each for key, each in values.items()}}
        return self.client.post(f"/p/study/label/{self.item}/{action}/", fields | (more or {}), headers=HTMX)


def current_step(html):
    return re.search(r'class="step current" data-step="(\w+)"', html)[1]


@pytest.fixture
def desk(cast):
    cast.items(project := cast.study(), 2)
    return Desk(cast, project)


def test_an_empty_set_is_an_answer_only_once_it_is_finished(desk):
    refused = desk.send("answer", {"takes_none": "types"}, severity="mild", why=" ")
    assert "“types” needs an answer" in refused.text
    desk.send("answer", {"takes_none": "types", "finished": ["types", "why"]}, severity="mild", why=" ")
    assert Annotation.objects.get().answer == {"severity": "mild", "types": []}


def test_a_draft_opens_at_its_first_unfinished_question(desk):
    assert current_step(desk.open()) == "severity"
    assert desk.send("draft", {"finished": "severity"}, severity="mild", types="racist", why="<b>").status_code == 204
    html = desk.open()
    assert current_step(html) == "types"
    assert re.findall(r'value="(\w+)" checked', html) == ["mild", "racist"]
    assert "&lt;b&gt;</textarea>" in html


def test_a_reworded_question_is_not_drawn_from_the_cache(desk):
    Question.objects.filter(key="severity").update(help="Judge the last turn.", ends=["harmless", "vile"])
    assert all(words in desk.open() for words in ("Judge the last turn.", "harmless", "vile"))


def test_a_question_added_to_an_open_page_is_asked_and_the_work_is_kept(cast):
    cast.items(project := cast.project("multilabel"), 2)
    desk = Desk(cast, project)
    add_question(project, key="sure", kind="label", labels=["y", "n"], added_at=timezone.now())
    reply = desk.client.post(f"/p/study/label/{desk.item}/answer/", {"asked": desk.asked, "labels": "no"}, headers=HTMX)
    assert reply["HX-Redirect"] == "/p/study/label/"
    assert not Annotation.objects.exists()
    html = desk.open()
    assert "now also asks “sure”" in html
    assert (current_step(html), re.findall(r'value="(\w+)" checked', html)) == ("sure", ["no"])


def test_a_page_follows_a_condition_that_has_changed_since_it_was_loaded(desk):
    Question.objects.filter(key="types").update(when={"severity": ["none"]})
    desk.send("answer", severity="none")
    assert current_step(desk.open()) == "types"
    assert desk.send("answer", severity="mild", types="racist")["HX-Redirect"] == "/p/study/label/"
    assert Annotation.objects.get().answer == {"severity": "mild"}


def test_a_frozen_answer_is_shown_whole_and_without_controls(cast, desk):
    desk.send("answer", severity="mild", types="racist", why="The tone")
    Exposure.objects.create(item_id=desk.item, user=cast.ann)
    html = desk.open(f"{desk.item}/")
    assert all(words in html for words in ("How bad?", "racist", "The tone"))
    assert "data-step" not in html


def test_an_answer_can_be_sent_again_without_a_question_that_was_added_since(cast):
    cast.items(project := cast.study(), 1)
    item = cast.label_next(cast.ann, project, severity="none")
    add_question(project, key="sure", kind="label", labels=["y", "n"], added_at=timezone.now())
    assert answers.submit(actor=cast.ann, project=project, item_id=item.pk, answer={"severity": "none"}).revision == 1


def test_candidates_are_answered_by_title_and_stored_by_name_with_their_order(cast):
    best = {"key": "best", "kind": "label", "labels": ["model_a", "model_b", "tie"]}
    project = cast.study([best, {"key": "order", "kind": "ranking"}])
    cast.item_of_parts(project, "pair", *PAIR)
    desk = Desk(cast, project)
    first, second = Lease.objects.get().shown_order
    assert desk.send("draft", order="Response 2").status_code == 204
    assert 'name="answer-order" value="Response 2"' in desk.open()

    reply = desk.send("answer", best="Response 2", order=["Response 2", "Response 1"])
    saved = Annotation.objects.get()
    assert saved.answer == {"best": second, "order": [f"{second[-1]}2", f"{first[-1]}2"]}
    assert saved.shown_order == [first, second]
    for html in (reply.text, desk.open(f"{desk.item}/"), desk.client.get("/p/study/my-answers/").text):
        assert "Response 2" in html
        assert "model_" not in html


def test_a_ranking_is_not_asked_of_an_item_without_parts(cast):
    project = cast.study([{"key": "good", "kind": "label", "labels": ["y"]}, {"key": "order", "kind": "ranking"}])
    cast.items(project, 1)
    desk = Desk(cast, project)
    assert 'data-step="order"' not in desk.open()
    desk.send("answer", good="y")
    assert Annotation.objects.get().answer == {"good": "y"}
