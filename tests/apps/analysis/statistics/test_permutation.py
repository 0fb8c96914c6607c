from itertools import combinations, product

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.permutation import permutation_test
from tests.apps.analysis.statistics.drawn import SEEDS, drawn, observed, split

seeded = pytest.mark.parametrize("seed", SEEDS)


def mean_difference(first, second, axis):
    return first.mean(axis) - second.mean(axis)


def two_sided(permuted):
    """The first is the observed one."""
    permuted = np.array(permuted)
    return min(1, 2 * min(np.mean(permuted >= permuted[0] - 1e-12), np.mean(permuted <= permuted[0] + 1e-12)))


@seeded
def test_a_small_sample_with_ties_is_enumerated_as_scipy_does(seed):
    chance = np.random.default_rng(seed)
    groups = [chance.integers(6, size=chance.integers(3, 8)) / 10 for _ in range(2)]
    finding = permutation_test(observed(*groups), seed)
    assert finding.p == approx(stats.permutation_test(groups, mean_difference).pvalue)
    assert finding.detail.startswith("All ")


@seeded
def test_a_larger_one_agrees_with_scipy_within_sampling_error(seed):
    two, three = drawn(seed, n=80), drawn(seed, groups=3, n=80)
    theirs = stats.permutation_test(split(two), mean_difference, rng=seed)
    assert permutation_test(two, seed).p == approx(theirs.pvalue, abs=0.04)

    def f(*groups, axis):
        return stats.f_oneway(*groups, axis=axis).statistic

    theirs = stats.permutation_test(split(three), f, alternative="greater", rng=seed)
    assert permutation_test(three, seed).p == approx(theirs.pvalue, abs=0.025)


def test_the_seed_decides_the_outcome_which_is_never_zero():
    data = drawn(0)
    assert permutation_test(data, 1) == permutation_test(data, 1) != permutation_test(data, 2)
    assert permutation_test(observed(np.arange(50), np.arange(50) + 100), 0).p == approx(2 / 10_001)


@seeded
def test_clusters_that_lie_in_one_group_move_whole(seed):
    chance = np.random.default_rng(seed)
    clusters = np.arange(9).repeat(chance.integers(1, 8, size=9))
    values = chance.normal(size=9)[clusters] + chance.normal(size=len(clusters))
    masks = [np.isin(clusters, chosen) for chosen in combinations(range(9), 4)]
    finding = permutation_test(Observations(values, masks[0] * 1, clusters), seed)
    assert finding.p == approx(two_sided([values[mask].mean() - values[~mask].mean() for mask in masks]))


def test_many_whole_clusters_of_copies_count_as_one_item_each():
    data = drawn(3, n=60)
    copies = Observations(data.values.repeat(5), data.groups.repeat(5), np.arange(60).repeat(5))
    assert permutation_test(copies, 0).p == approx(permutation_test(data, 0).p)


@seeded
def test_mixed_clusters_are_shuffled_within_themselves(seed):
    chance, sizes = np.random.default_rng(seed), [2, 3, 3, 4, 5]
    parts = [chance.normal(100 * size, 1, size) for size in sizes]
    groups = np.concatenate([*(np.arange(size) == 0 for size in sizes), [1, 1]])
    data = Observations(np.concatenate([*parts, [9e3, 9e3]]), groups, np.arange(6).repeat([*sizes, 2]))
    finding = permutation_test(data, seed)
    assert finding.p == approx(two_sided([sum(chosen) for chosen in product(*parts)]), abs=0.03)
    assert (finding.n, finding.clusters) == (17, 5)
