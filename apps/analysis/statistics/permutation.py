"""A seeded permutation test of group means.

Each of 50 shuffles of the values is matched with each of 200 shuffles of the groups. Every match is a uniformly random
permutation and any two are independent, so the p-value is as precise as from 10,000 shuffles, for the cost of 250 and
a matrix product.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from apps.analysis.statistics.differences import require_groups, undefined
from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.results import SignificanceTest, Undefined

_OF_VALUES, _OF_GROUPS, _AT_ONCE = 50, 200, 25
PERMUTATIONS = _OF_VALUES * _OF_GROUPS
_METHOD = "Permutation test"


def permutation_test(data: Observations, seed: int) -> SignificanceTest:
    try:
        require_groups(data)
        if not np.ptp(data.values):
            raise Undefined("Every item has the same outcome, so there is no difference to test.")
    except Undefined as reason:
        return undefined(_METHOD, data, reason)
    generator, groups = np.random.default_rng(seed), _renumbered(data.groups).astype(np.int16)
    values = (data.values - data.values.mean()) / np.ptp(data.values)
    if data.clusters is None:
        p, how = _freely(values, groups, None, generator)
        return SignificanceTest(_METHOD, len(data), p=p, detail=f"{how} of the items.")
    clusters = _renumbered(data.clusters)
    sizes, totals = np.bincount(clusters), np.bincount(clusters, values)
    group_of = np.zeros(len(sizes), np.int16)
    group_of[clusters] = groups
    is_mixed = np.bincount(clusters, groups != group_of[clusters]) > 0
    if not is_mixed.any():
        p, how = _freely(totals, group_of, sizes, generator)
        return SignificanceTest(_METHOD, len(data), len(sizes), p=p, detail=f"{how} of whole clusters.")
    # A cluster that lies in one group is the same after any shuffle within it.
    used = is_mixed[clusters]
    within = (values - (totals / sizes)[clusters])[used]
    p = _within_clusters(within, _renumbered(groups[used]).astype(np.int16), clusters[used], generator)
    detail = f"{PERMUTATIONS:,} permutations within the clusters that hold more than one group."
    return SignificanceTest(_METHOD, int(used.sum()), int(is_mixed.sum()), p=p, detail=detail)


def _renumbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def _freely(
    totals: np.ndarray, groups: np.ndarray, sizes: np.ndarray | None, generator: np.random.Generator
) -> tuple[float, str]:
    """Any unit may take any other's group. A unit is an item, or with `sizes`, a cluster."""
    counts, observed = np.bincount(groups), np.bincount(groups, totals)
    items = np.bincount(groups, sizes)
    weights = np.stack([totals] if sizes is None else [totals, sizes])
    fewer = int(counts.argmin())
    # The first bound spares working out a number with thousands of digits.
    is_exact = len(counts) == 2 and counts[fewer] < 20 and math.comb(len(groups), int(counts[fewer])) <= PERMUTATIONS
    if is_exact:
        chosen = weights[:, list(combinations(range(len(groups)), counts[fewer]))].sum(axis=-1)
        both = [chosen, weights.sum(axis=1, keepdims=True) - chosen]
        sums = np.stack(both[::-1] if fewer else both, axis=-1)
    else:
        sums = _shuffled_sums(weights, groups, [np.arange(len(groups))[None]], generator)
    permuted = _statistic(sums[0], items if sizes is None else sums[1])
    p = _p_value(float(_statistic(observed, items)), permuted, is_pair=len(counts) == 2, is_exact=is_exact)
    return p, f"{'All ' if is_exact else ''}{len(permuted):,} permutations"


def _within_clusters(
    values: np.ndarray, groups: np.ndarray, clusters: np.ndarray, generator: np.random.Generator
) -> float:
    counts = np.bincount(groups)
    permuted = _statistic(_shuffled_sums(values[None], groups, list(_by_size(clusters)), generator)[0], counts)
    observed = float(_statistic(np.bincount(groups, values), counts))
    return _p_value(observed, permuted, is_pair=len(counts) == 2, is_exact=False)


def _by_size(clusters: np.ndarray) -> Iterator[np.ndarray]:
    """For each size of cluster, the items' indices with one cluster in each row."""
    order = np.argsort(clusters, kind="stable")
    sizes = np.bincount(clusters)[clusters[order]]
    for size in np.unique(sizes):
        yield order[sizes == size].reshape(-1, size)


def _shuffled_sums(
    weights: np.ndarray, groups: np.ndarray, blocks: list[np.ndarray], generator: np.random.Generator
) -> np.ndarray:
    """The sum of each kind of weight, by permutation and group. Units move only within a block's row."""
    count = int(groups.max()) + 1
    sums = np.zeros((len(weights), _OF_VALUES, _OF_GROUPS, count))
    for block in blocks:
        shuffled = weights[:, _shuffles(block, _OF_VALUES, generator)]
        for start in range(0, _OF_GROUPS, _AT_ONCE):
            labels = groups[_shuffles(block, _AT_ONCE, generator)]
            for group in range(1, count):
                sums[:, :, start : start + _AT_ONCE, group] += shuffled @ (labels == group).astype(float).T
    sums[..., 0] = weights.sum(axis=1)[:, None, None] - sums.sum(axis=-1)
    return sums.reshape(len(weights), PERMUTATIONS, count)


def _shuffles(block: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    copies = np.tile(block, (count, 1))
    return generator.permuted(copies, axis=1, out=copies).reshape(count, -1)


def _statistic(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The difference of two means, or the sum of squares between more."""
    means = sums / counts
    return means[..., 1] - means[..., 0] if sums.shape[-1] == 2 else (means * sums).sum(axis=-1)


def _p_value(observed: float, permuted: np.ndarray, *, is_pair: bool, is_exact: bool) -> float:
    """As SciPy's: twice the smaller tail, and among random permutations the observed one counts too."""
    # Sums in another order differ in their last digits, and a tie must still count as one.
    slack, own = 1e-12 + 1e-9 * abs(observed), int(not is_exact)
    above, below = np.sum(permuted >= observed - slack), np.sum(permuted <= observed + slack)
    extreme = 2 * (min(above, below) + own) if is_pair else above + own
    return min(1.0, float(extreme) / (len(permuted) + own))
