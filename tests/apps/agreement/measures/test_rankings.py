import random
from itertools import combinations, permutations
from statistics import mean

import numpy as np
import pytest

from apps.agreement.measures.scoring import ChoiceScoring, RankingScoring
from apps.agreement.table import Reading, ReadingTable


def table(items):
    return ReadingTable.of(
        [
            Reading(n, f"r{who}", {"order": list(order)})
            for n, item in enumerate(items)
            for who, order in enumerate(item)
        ]
    )


def measured(items):
    return RankingScoring("order").measure(table(items))


def tau(first, second):
    ours, theirs = set(combinations(first, 2)), set(combinations(second, 2))
    return sum(((a, b) in theirs) - ((b, a) in theirs) for a, b in ours) / (len(ours) * len(theirs)) ** 0.5


def alpha_by_definition(items):
    every = [order for item in items for order in item]
    observed = sum((1 - tau(*two)) / (len(item) - 1) for item in items for two in permutations(item, 2)) / len(every)
    return 1 - observed / mean(1 - tau(*two) for two in permutations(every, 2))


@pytest.mark.parametrize("seed", range(12))
def test_the_figures_are_those_of_their_definitions(seed):
    draw, items = random.Random(seed), []
    for n in range(draw.randint(3, 12)):
        ids = [list("abcd"), [f"{n}{each}" for each in "abc"], draw.sample("abcdef", 4)][seed % 3]
        items.append([draw.sample(ids, draw.randint(2, len(ids)) if seed > 5 else len(ids)) for _ in range(2 + n % 3)])
    found = measured(items)
    assert found.measures["alpha"].value == pytest.approx(alpha_by_definition(items))
    taus = [mean(tau(*two) for two in combinations(item, 2)) for item in items]
    assert found.measures["kendall_tau"].value == pytest.approx(mean(taus))
    assert found.pairs[0].measures["kendall_tau"].value == pytest.approx(mean(tau(*item[:2]) for item in items))
    some = RankingScoring("order").subsets(table(items)).draws(np.arange(3), ["alpha"])["alpha"].estimate()
    assert some.value == pytest.approx(alpha_by_definition(items[:3]))


def test_with_two_candidates_it_is_nominal_alpha_on_the_winner():
    items = [["ab", "ab"], ["ab", "ba", "ab"], ["ba", "ba"], ["ab", "ab"], ["ba", "ab"]]
    winner = ChoiceScoring(lambda answer: answer["order"][0], "nominal").measure(table(items))
    assert measured(items).measures["alpha"].value == pytest.approx(winner.measures["alpha"].value)


def test_random_orders_of_different_parts_agree_only_by_chance():
    draw = random.Random(0)
    items = [[draw.sample([f"{n}{each}" for each in "abcd"], 4) for _ in range(2)] for n in range(300)]
    low, high = measured(items).measures["alpha"].ci
    assert -0.15 < low < 0 < high < 0.15


def test_one_order_everywhere_has_a_tau_and_no_alpha():
    found = measured([["abc"] * 3] * 7).measures
    assert (found["alpha"].value, found["kendall_tau"].value) == (None, 1)
