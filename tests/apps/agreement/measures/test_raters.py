from itertools import product
from statistics import mean

import numpy as np
import pytest

from apps.agreement.measures.across import across
from apps.agreement.measures.crossed import Crossed


def test_intervals_cover_the_truth_when_both_raters_and_items_vary():
    draw, covered, told_apart = np.random.default_rng(0), 0, 0
    for _ in range(400):
        rater, item = np.nonzero(draw.random((24, 20)) < 0.5)
        values = draw.normal(size=24)[rater] + draw.normal(size=20)[item] + draw.normal(size=len(item))
        first, second = (Crossed(values[rows], rater[rows], item[rows]) for rows in (rater < 12, rater >= 12))
        low, high = first.mean(is_share=False).ci
        difference, error, _ = first.minus(second)
        covered += low < 0 < high
        told_apart += abs(difference) > 2.2 * error
    assert 0.92 < covered / 400 < 0.99
    assert told_apart / 400 < 0.08


@pytest.mark.parametrize("scale", ["nominal", "interval"])
@pytest.mark.parametrize("seed", range(4))
def test_agreement_across_groups_is_that_of_its_definition(scale, seed):
    draw = np.random.default_rng(seed)
    item, side, answer = np.sort(draw.integers(15, size=60)), draw.integers(2, size=60), draw.integers(4, size=60)

    def apart(ours, theirs):
        return mean(float(a != b if scale == "nominal" else (a - b) ** 2) for a, b in product(ours, theirs))

    both = [[answer[(item == n) & (side == each)].tolist() for each in (0, 1)] for n in range(15)]
    both = [each for each in both if all(each)]
    observed = np.average([apart(*each) for each in both], weights=[len(a) + len(b) for a, b in both])
    expected = apart(*([value for each in both for value in each[at]] for at in (0, 1)))
    assert across(item, side, answer, list("0123"), scale, ()).value == pytest.approx(1 - observed / expected)
