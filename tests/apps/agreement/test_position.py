import json
import random

import pytest
from django.core.management import call_command

from apps.agreement.position import Case, FirstShare, position_bias
from apps.annotation.models import Annotation
from tests.pairs import PAIR

BETTER = {"key": "better", "kind": "label", "labels": ["model_a", "model_b", "tie"]}
IN_ITEM = ["model_a", "model_b"]


def read(project, item, user, answer, order):
    Annotation.objects.create(project=project, item=item, annotator=user, answer=answer, shown_order=order)


def test_a_reader_who_leans_to_the_first_place_is_told_from_one_who_prefers_a_model(cast, capsys):
    project, chance, firsts = cast.study([BETTER]), random.Random(0), {cast.ann: 0, cast.ben: 0}
    for number in range(120):
        item = cast.item_of_parts(project, f"i{number}", *PAIR)
        for reader, user in enumerate(firsts):
            order = IN_ITEM[::-1] if (number + reader) % 2 else IN_ITEM
            label = (order if user == cast.ann else IN_ITEM)[chance.random() > 0.85]
            firsts[user] += label == order[0]
            read(project, item, user, {"better": label}, order)
    bias = position_bias(project)
    leaning, fair = (bias.by_annotator[user.username].first for user in firsts)
    assert (leaning.value, fair.value) == (firsts[cast.ann] / 120, firsts[cast.ben] / 120)
    assert 0.5 < leaning.ci[0] < 0.85 < leaning.ci[1]
    assert fair.ci[0] < 0.5 < fair.ci[1]
    assert bias.verdict.startswith("The first place is favoured")
    assert bias.basis == "From 240 readings with a recorded order, on 120 items."

    client = cast.client(cast.manager)
    assert bias.verdict in client.get("/p/study/agreement/").text
    assert (
        f"ann,120,0,0.5,shown_first,120,{leaning.value}" in client.get("/p/study/agreement/?download=position.csv").text
    )
    call_command("agreement", "study")
    assert bias.sentence in capsys.readouterr().out
    call_command("agreement", "study", "--json")
    assert json.loads(capsys.readouterr().out)["position_bias"]["value"] == sum(firsts.values()) / 240


def test_only_readings_with_an_order_and_a_choice_count(cast):
    project = cast.study([BETTER, {"key": "safe", "kind": "label", "labels": ["yes", "no"]}])
    one, two = (cast.item_of_parts(project, key, *PAIR) for key in "12")
    read(project, one, cast.ann, {"better": "model_a", "safe": "no"}, None)
    assert position_bias(project.about("better")) is None
    read(project, one, cast.ben, {"better": "tie", "safe": "no"}, IN_ITEM)
    assert position_bias(project.about("better")).as_json()["value"] is None
    read(project, two, cast.ann, {"better": "model_b", "safe": "no"}, ["b1", "a1"])
    found = position_bias(project.about("better")).as_json()
    assert [found[name] for name in ("value", "chance", "readings", "items", "undecided")] == [1, 0.5, 1, 1, 1]
    assert position_bias(project.about("safe")) is None


def test_a_ranking_is_judged_by_its_best_against_one_in_so_many(cast):
    project = cast.study([{"key": "order", "kind": "ranking"}])
    item = cast.item_of_parts(project, "1", ("q", "user", "Hi"), *((key, "", "Hello") for key in "xyz"))
    read(project, item, cast.ann, {"order": ["z", "x", "y"]}, ["z", "y", "x"])
    read(project, item, cast.ben, {"order": ["z", "x", "y"]}, ["x", "z", "y"])
    share = position_bias(project).overall
    assert (share.first.value, share.chance) == (0.5, pytest.approx(1 / 3))


def test_an_order_that_never_varied_is_not_taken_for_bias(cast):
    project = cast.study([BETTER])
    for number in range(20):
        read(project, cast.item_of_parts(project, f"i{number}", *PAIR), cast.ann, {"better": "model_a"}, IN_ITEM)
    assert "do not look random" in position_bias(project).verdict


def test_fair_readers_are_seldom_called_biased():
    chance, missed = random.Random(0), 0
    for _ in range(300):
        cases = [Case(item, name, 2, chance.randrange(2), True) for item in range(40) for name in "ab"]
        low, high = FirstShare.of(cases).first.ci
        missed += not low <= 0.5 <= high
    assert missed / 300 < 0.08
