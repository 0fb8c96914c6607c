import numpy as np
import pytest
from pytest import approx
from scipy import stats

from apps.analysis.statistics.alt_test import Wins, alt_test, growth_needed


def wins(*people):
    """Each person is (items, won by the person alone, won by the model alone)."""
    return Wins(*np.array(people).T)


@pytest.mark.parametrize("seed", range(20))
def test_the_p_values_and_their_correction_are_those_of_scipy(seed):
    chance = np.random.default_rng(seed)
    leads = [chance.choice([1, 0, -1], chance.integers(30, 200), p=chance.dirichlet([9, 30, 9])) for _ in range(7)]
    test = alt_test(wins(*[(len(each), sum(each == 1), sum(each == -1)) for each in leads]), 0.15)
    p = [stats.ttest_1samp(each, 0.15, alternative="less").pvalue for each in leads]
    assert test.p == approx(p)
    assert test.adjusted_p == approx(stats.false_discovery_control(p, method="by"))
    assert test.advantage_probability == approx(np.mean([np.mean(each < 1) for each in leads]))


def test_without_variance_the_lead_alone_decides():
    always = wins((30, 0, 0), (30, 30, 0), (30, 0, 30))
    assert alt_test(always, 0.1).p.tolist() == [0, 1, 0]
    assert alt_test(always, 0).p.tolist() == [1, 1, 0]


def test_only_people_with_thirty_items_are_tested_and_half_of_them_is_a_pass():
    assert alt_test(wins((29, 0, 0)), 0.1) is None
    test = alt_test(wins((30, 0, 0), (29, 29, 0), (40, 20, 0)), 0.1)
    assert (test.people.tolist(), test.winning_rate, test.advantage_probability) == ([0, 2], 0.5, 0.75)
    assert test.passed


def test_more_items_help_only_where_the_lead_is_below_epsilon():
    growth = growth_needed(alt_test(wins((100, 15, 10)), 0.1), 0.1)
    assert 2 < growth < 3
    assert alt_test(wins((300, 45, 30)), 0.1).passed and not alt_test(wins((200, 30, 20)), 0.1).passed
    assert growth_needed(alt_test(wins((100, 25, 10)), 0.1), 0.1) is None
