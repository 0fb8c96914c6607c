import json
import math
import random
from io import StringIO
from itertools import combinations, permutations
from statistics import mean

import pytest
from django.core.management import CommandError, call_command
from pytest import approx

from apps.analysis.verdict.judging import Judging
from apps.analysis.verdict.methods import methods_sentences
from tests.apps.analysis.verdict.studies import line, made_here, printed, result
from tests.shared_data import shared

pytestmark = pytest.mark.once

PUBLISHED = {
    "mtbench": ("0.2", "nominal", [(0.00, 0.77), (0.00, 0.74), (0.00, 0.68)]),
    "cebab": ("0.1", "nominal", [(0.90, 0.93), (0.50, 0.90), (0.10, 0.81)]),
    "prompt-ratings": ("0.15", "interval", [(0.69, 0.76), (0.92, 0.80), (0.15, 0.67)]),
}


@pytest.mark.parametrize("corpus", PUBLISHED)
def test_the_published_results_are_reproduced(cast, corpus):
    epsilon, scale, expected = PUBLISHED[corpus]
    quiet = {"stdout": StringIO(), "stderr": StringIO()}
    call_command("project", "create", "study", "--task", "classify", "--scale", scale, **quiet)
    call_command("import", "study", shared(f"judges/{corpus}.jsonl"), **quiet)
    found = [result(tagger, "--epsilon", epsilon) for tagger in ("gpt-4o", "gpt-4o-mini", "mistral-v03")]
    assert [(round(each["winning_rate"], 2), round(each["advantage_probability"], 2)) for each in found] == expected
    assert [each["passed"] for each in found] == [rate >= 0.5 for rate, _ in expected]
    assert all(each["cautions"][0].startswith("6 taggers or prompts have been tried") for each in found)


def masi(first, second):
    first, second = set(first), set(second)
    weight = 2 / 3 if first <= second or second <= first else 1 / 3
    return 1 if first == second else weight * len(first & second) / len(first | second)


def f1(first, second):
    return 2 * sum(span in second for span in first) / len(first + second) if first + second else 1


def same_order(first, second):
    return mean(second.index(above) < second.index(below) for above, below in combinations(first, 2))


def subsets(units):
    return [list(each) for size in range(len(units) + 1) for each in combinations(units, size)]


SPANS = [{"start": start, "end": end, "label": "a"} for start, end in ((0, 4), (0, 6), (7, 9))]
KINDS = {
    "nominal": ({"kind": "label", "labels": ["a", "b", "c"]}, ["a", "b", "c"], lambda a, b: a == b),
    "ordinal": (
        {"kind": "label", "scale": "ordinal", "labels": ["z", "a", "m"]},
        ["z", "a", "m"],
        lambda a, b: -(("zam".index(a) - "zam".index(b)) ** 2),
    ),
    "interval": (
        {"kind": "label", "scale": "interval", "labels": ["0.1", "0.2", "0.3", "7"]},
        ["0.1", "0.2", "0.3", "7"],
        lambda a, b: -((float(a) - float(b)) ** 2),
    ),
    "labels": ({"kind": "labels", "labels": ["a", "b", "c"]}, subsets("abc"), masi),
    "spans": ({"kind": "spans", "labels": ["a"]}, subsets(SPANS), f1),
    "ranking": ({"kind": "ranking"}, [list(each) for each in permutations("xyz")], same_order),
}


def test_each_kind_is_scored_as_a_plain_loop_would_score_it(cast):
    chance, people = random.Random(0), ["p0", "p1", "p2", "p3"]
    questions = [{"key": f"q_{key}", **fields} for key, (fields, _, _) in KINDS.items()]
    project = cast.study([*questions, {"key": "why", "kind": "text", "is_required": False}])

    def answers():
        return {f"q_{key}": chance.choice(values) for key, (_, values, _) in KINDS.items()}

    items = [({who: answers() for who in chance.sample(people, chance.randint(2, 4))}, answers()) for _ in range(60)]
    lines = [
        {
            "id": str(number),
            "parts": [{"id": part, "text": f"Reply {number}"} for part in "xyz"],
            "annotations": [{"annotator": who, "answers": each} for who, each in given.items()],
            "predictions": [{"tagger": "model", "answers": own}],
        }
        for number, (given, own) in enumerate(items)
    ]
    cast.load(project, lines)
    for name, (_, _, alike) in KINDS.items():
        key = f"q_{name}"
        found = result("model", "--question", key)
        for row in found["people"]:
            leads = [
                sum(
                    alike(given[row["person"]][key], other[key]) - alike(own[key], other[key])
                    for who, other in given.items()
                    if who != row["person"]
                )
                for given, own in items
                if row["person"] in given
            ]
            wins = len(leads), mean(lead > -1e-9 for lead in leads), mean(lead < 1e-9 for lead in leads)
            assert (row["n"], row["person_wins"], row["tagger_wins"]) == approx(wins), name
        ours = mean(mean(alike(own[key], each[key]) for each in given.values()) for given, own in items)
        theirs = mean(mean(alike(a[key], b[key]) for a, b in combinations(given.values(), 2)) for given, _ in items)
        expected = [math.sqrt(-each) if each < 0 else each for each in (ours, theirs)]
        assert [found["agreement"][side]["value"] for side in ("with_people", "among_people")] == approx(expected), name
    free = result("model", "--question", "why")
    assert (free["passed"], free["winning_rate"]) == (None, None) and "Free text has no verdict" in free["reason"]


def test_an_abstention_is_a_loss_even_where_the_people_differ(cast):
    project = cast.project()
    cast.load(project, [line(n, ["yes", "no" if n < 10 else "yes"]) for n in range(40)])
    made_here(project, {n: "yes" if n >= 20 else None for n in range(40)})
    found = result("classifier")
    assert (found["n"], found["abstentions"], found["advantage_probability"], found["passed"]) == (40, 20, 0.5, False)
    assert found["agreement"]["with_people"]["value"] == 0.5
    assert "unlikely to change" in found["sentence"]
    said = methods_sentences((judging := Judging(project.question)).sources[0])
    assert "with 2 annotators" in said and "ε = 0.1" in said and "did not pass" in said and "20 abstentions" in said
    assert len(judging.confusions(judging.sources[0]).abstained) == 20


def test_it_says_in_numbers_what_more_it_needs_and_then_what_a_pass_is_worth(cast):
    project = cast.project()
    lines = [line(n, ["yes", "yes" if n < 25 else None], model="yes" if n >= 3 else None) for n in range(32)]
    cast.load(project, lines)
    found = result()
    assert (found["winning_rate"], found["advantage_probability"], found["passed"]) == (None, None, None)
    assert (found["epsilon"], found["n"], found["left_out"]) == (0.1, 22, {"read_once": 7, "not_answered": 3})
    for words in ("has is 22, which is 8 short", "7 items lack only a second", "Import its answers on the 3 items"):
        assert words in found["reason"]
    assert methods_sentences(Judging(project.question).sources[0]) == ""

    cast.load(project, [line(n, ["yes", "yes"], model="yes") for n in range(32)])
    said = printed("study", "--tagger", "model")
    assert said.startswith("model may stand in for one of these people. It passed the alt-test: at ε = 0.1")
    assert "Always answering “yes” would pass too" in said and "With two, each is scored against the other" in said
    assert "tried on these items" not in said
    for wrong in ("1", "-0.1", "nan", "much"):
        with pytest.raises(CommandError, match="ε is a number from 0 to below 1"):
            result("model", "--epsilon", wrong)
    with pytest.raises(CommandError, match="These have: model"):
        result("other")
    with pytest.raises(CommandError, match="ran elsewhere"):
        result("model", "--fill")
    assert json.dumps(result("model", "--epsilon", "0"), allow_nan=False)
