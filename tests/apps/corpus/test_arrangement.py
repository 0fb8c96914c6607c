import pytest

from apps.core.errors import Refused
from apps.corpus import arrangement
from tests.pairs import PAIR

BETTER = {"key": "better", "kind": "label", "labels": ["model_a", "model_b", "tie"], "prompt": "Does Model A win?"}
WHY = {"key": "why", "kind": "text", "when": {"better": ["model_b"]}}
SWAPPED = ["model_b", "model_a"]


def test_each_reader_has_an_order_of_their_own_that_stays(cast):
    project = cast.study([BETTER])
    item = cast.item_of_parts(project, "one", *PAIR)
    orders = [arrangement.for_reader(project, item, reader).order for reader in range(200)]
    assert orders == [arrangement.for_reader(project, item, reader).order for reader in range(200)]
    assert 60 < orders.count(SWAPPED) < 140
    assert orders.count(SWAPPED) + orders.count(SWAPPED[::-1]) == 200


def test_answers_are_shown_under_titles_and_stored_under_names(cast):
    project = cast.study([BETTER, WHY, {"key": "order", "kind": "ranking"}])
    shown = arrangement.for_reader(project, cast.item_of_parts(project, "one", *PAIR), 1, SWAPPED)
    stored = {"better": "model_b", "why": "model_b", "order": ["a2", "b2"]}
    masked = {"better": "Response 1", "why": "model_b", "order": ["Response 2", "Response 1"]}
    assert (shown.mask(stored), shown.unmask(masked)) == (masked, stored)
    better, why, _ = shown.masked_project.question_list
    assert [(label.name, label.position) for label in better.label_list] == [
        ("Response 1", 0),
        ("Response 2", 1),
        ("tie", 2),
    ]
    assert (better.prompt, why.when) == ("Does Response 2 win?", {"better": ["Response 1"]})
    assert project.question_list[0].label_names == BETTER["labels"]


def test_the_items_own_order_is_kept_where_no_question_names_a_candidate(cast):
    project = cast.project(labels=["1", "2", "3", "4", "5"])
    shown = arrangement.for_reader(project, cast.item_of_parts(project, "one", *PAIR), 1, SWAPPED)
    assert [(title, each.name) for title, each in shown.titled] == [
        ("Response 1", "model_a"),
        ("Response 2", "model_b"),
    ]
    assert shown.order is None


def test_a_project_can_say_that_its_items_are_conversations(cast):
    project = cast.study([BETTER])
    project.parts_layout = "turns"
    shown = arrangement.for_reader(project, cast.item_of_parts(project, "one", *PAIR), 1)
    assert not shown
    assert shown.unmask({"better": "model_a"}) == {"better": "model_a"}


@pytest.mark.parametrize("order", ["model_a", ["model_a"], ["model_a", "model_a"], ["model_a", "other"], [1, 2]])
def test_an_order_from_outside_must_fit_the_item(cast, order):
    parts = cast.item_of_parts(cast.project(), "one", *PAIR).parts
    assert arrangement.clean_order(SWAPPED, parts) == SWAPPED
    with pytest.raises(Refused, match="shown_order"):
        arrangement.clean_order(order, parts)
