import random

import pytest

from apps.core.spans import Span
from apps.questions.kinds.spans.comparison import compare_spans
from apps.questions.kinds.spans.differences import find_differences

CITY, STATE = Span(0, 8, "LOC"), Span(0, 14, "LOC")


@pytest.mark.parametrize(
    ("other", "kinds"),
    [
        ([], ("missing",)),
        ([Span(0, 8, "ORG")], ("label",)),
        ([STATE], ("boundary",)),
        ([Span(0, 3, "LOC"), Span(4, 8, "LOC")], ("boundary",)),
        ([Span(0, 14, "ORG")], ("boundary", "label")),
        ([CITY, STATE], ("missing",)),
    ],
)
def test_a_difference_is_named(other, kinds):
    assert [each.types for each in find_differences({"A": [CITY], "B": other})[1]] == [kinds]


def test_any_answer_is_the_agreed_spans_and_its_own_option_of_each_difference():
    for seed in range(500):
        rng = random.Random(seed)
        starts = [rng.randrange(15) for _ in range(7)]
        pool = [Span(start, start + rng.randint(1, 3), rng.choice("XY")) for start in starts]
        answers = {name: set(rng.sample(pool, rng.randrange(8))) for name in "ABCD"[: rng.randint(1, 4)]}
        agreed, differences = find_differences(answers)
        for name, spans in answers.items():
            own = [option for each in differences for option in each.options if name in option.annotators]
            assert len(own) == len(differences)
            assert sorted([*agreed, *(span for option in own for span in option.spans)]) == sorted(spans)
        assert all(each.types and len(each.options) > 1 for each in differences)
        reordered = find_differences(dict(reversed(answers.items())))[1]
        assert [(d.start, d.end, d.types) for d in reordered] == [(d.start, d.end, d.types) for d in differences]


def test_differences_are_alike_when_words_and_options_are_whoever_gave_which():
    text = "@ ann @ ann @ ann @ bob"
    answers = {"A": [(0, 5), (8, 11), (18, 23)], "B": [(2, 5), (6, 11), (14, 17), (20, 23)]}
    given = {who: [Span(*each, "PER") for each in spans] for who, spans in answers.items()}
    differences = compare_spans(text, given, None)["editor"]["differences"]
    assert [each["group"] for each in differences] == [0, 0, 1, 2]
    assert [each["options"][0][0]["start"] for each in differences[:2]] == [0, 6]
