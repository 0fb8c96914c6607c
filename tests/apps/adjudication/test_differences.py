import random

import pytest

from apps.adjudication.differences import Span, find_differences

CITY, STATE = Span(0, 8, "LOC"), Span(0, 14, "LOC")


@pytest.mark.parametrize(
    ("other", "kinds"),
    [
        ([], ("missing",)),
        ([Span(0, 8, "ORG")], ("type",)),
        ([STATE], ("boundary",)),
        ([Span(0, 3, "LOC"), Span(4, 8, "LOC")], ("boundary",)),
        ([Span(0, 14, "ORG")], ("boundary", "type")),
        ([CITY, STATE], ("missing",)),
    ],
)
def test_a_difference_is_named(other, kinds):
    assert [each.kinds for each in find_differences({"A": [CITY], "B": other})[1]] == [kinds]


def test_any_answer_is_the_agreed_spans_and_its_own_reading_of_each_difference():
    for seed in range(500):
        rng = random.Random(seed)
        starts = [rng.randrange(15) for _ in range(7)]
        pool = [Span(start, start + rng.randint(1, 3), rng.choice("XY")) for start in starts]
        answers = {name: set(rng.sample(pool, rng.randrange(8))) for name in "ABCD"[: rng.randint(1, 4)]}
        agreed, differences = find_differences(answers)
        for name, spans in answers.items():
            own = [reading for each in differences for reading in each.readings if name in reading.annotators]
            assert len(own) == len(differences)
            assert sorted([*agreed, *(span for reading in own for span in reading.spans)]) == sorted(spans)
        assert all(each.kinds and len(each.readings) > 1 for each in differences)
        reordered = find_differences(dict(reversed(answers.items())))[1]
        assert [(d.start, d.end, d.kinds) for d in reordered] == [(d.start, d.end, d.kinds) for d in differences]
