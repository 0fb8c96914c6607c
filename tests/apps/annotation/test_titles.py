"""Readers see “Response 1” where adjudicators see a name. Each must understand the other, and no list may tell."""

import re

import pytest
from django.utils.html import strip_tags

from apps.annotation.models import Annotation, Lease
from apps.annotation.services import answers, leases
from apps.annotation.services.rework import send_back

QUESTIONS = [
    {"key": "better", "kind": "label", "labels": ["model_a", "model_b", "model_c", "tie"]},
    {"key": "sure", "kind": "label", "labels": ["yes", "no"]},
    {"key": "note", "kind": "text", "is_required": False},
]
PARTS = [{"id": "model_a", "text": "Short"}, {"id": "model_b", "text": "A longer reply"}]
REVERSED = ["model_b", "model_a"]


@pytest.fixture
def project(cast):
    project = cast.study(QUESTIONS)
    cast.load(project, [{"id": "pair", "parts": PARTS}])
    item_id = leases.serve(actor=cast.ann, project=project).item_id
    Lease.objects.update(shown_order=REVERSED)
    answer = {"better": "model_a", "sure": "yes", "note": "Response 1 rambles"}
    answers.submit(actor=cast.ann, project=project, item_id=item_id, answer=answer, shown_order=REVERSED)
    return project


def words(client, path):
    return re.sub(r"\s+", " ", strip_tags(client.get(f"/p/study/{path}", follow=True).text))


def test_the_adjudicator_is_told_which_response_a_note_or_a_flag_means(cast, project):
    answers.flag(actor=cast.ann, project=project, item_id=Lease.objects.get().item_id, text="Response 2 is cut off")
    page = words(cast.client(cast.judge), "adjudicate/")
    for written in ("Response 1 rambles", "Response 2 is cut off"):
        assert re.search(f"{written} ?Written with model_b as response 1, model_a as response 2", page)


@pytest.mark.parametrize(("comment", "is_told"), [("Read model_b again", True), ("Look again", False)])
def test_sent_back_work_names_the_candidates_only_if_the_comment_does(cast, project, comment, is_told):
    own = Annotation.objects.get()
    send_back(actor=cast.judge, project=project, item_id=own.item_id, annotation_id=own.pk, comment=comment)
    page = words(cast.client(cast.ann), "label/")
    assert comment in page and ("Response 1 is model_b; Response 2 is model_a." in page) == is_told


def test_own_answers_do_not_tell_which_response_is_whose(cast, project):
    reply = cast.client(cast.ann).get("/p/study/my-answers/")
    assert "A longer reply" in reply.text and "Short" not in reply.text
    assert "Response 2" in reply.text and "sure:yes" in reply.text and "model_" not in reply.text
