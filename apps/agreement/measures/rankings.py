"""Agreement on rankings of an item's parts.

A ranking is a unit vector with an entry for each pair of ids that it ranks, signed by which comes first. The product of
two is Kendall's tau (tau-b, if one leaves parts out), and (1 - tau) / 2 is the normalised Kendall distance.

Alpha's chance term sets rankings of different items against each other. With no pair of ids in common they are 1/2
apart, as two random orders are. Where ids recur, such as "a" and "b" or the names of models, a habit of putting one
first counts as chance, just as a common label does. Mean tau makes no such allowance, and ignores what ids are called.
"""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import cast

import numpy as np

from .bootstrap import Draws, batches, bounds, ratio, resample
from .cohen import by_annotator
from .estimate import Estimate
from .grouped_sum import GroupedSum
from .pair_list import PairBlock, PairList
from .patterns import ReadingPatterns, numbered
from .pool import PooledAnswers
from .ragged import entries, equal_keys, pairs_within
from .summary import NOTHING_SHARED, Summary

MEASURES = ("alpha", "kendall_tau", "observed")
NEVER_VARIES = "Everyone gave one and the same order of ids on every item, so agreement cannot be told from chance."
_DIGITS = 12  # square roots leave rounding error, which must not make equal rankings differ


class Vectors:
    """The rankings' entries, stored end to end."""

    def __init__(self, rankings: Sequence[Sequence[str]]) -> None:
        lengths = np.array([len(each) for each in rankings], dtype=np.int64)
        ids, flat = numbered(list(chain.from_iterable(rankings)))
        above, below = (flat[at] for at in pairs_within(lengths))
        pairs, self.pair = np.unique(
            np.minimum(above, below) * len(ids) + np.maximum(above, below), return_inverse=True
        )
        self.width, self.sizes = len(pairs), lengths * (lengths - 1) // 2
        self.amount = np.sign(below - above) / np.sqrt(np.repeat(self.sizes, self.sizes))

    def tau(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Between the rankings at these indices."""
        distinct, back = np.unique(first * len(self.sizes) + second, return_inverse=True)
        (row, ours), (other_row, theirs) = (entries(self.sizes, side) for side in np.divmod(distinct, len(self.sizes)))
        order = np.argsort(keys := other_row * self.width + self.pair[theirs])
        own, other = equal_keys(row * self.width + self.pair[ours], keys[order])
        products = self.amount[ours[own]] * self.amount[theirs[order[other]]]
        return np.bincount(row[own], products, len(distinct)).round(_DIGITS)[back]


class RankingSubsets:
    def __init__(self, readings: ReadingPatterns) -> None:
        self._answers, self.vectors = readings.answers, Vectors(cast(list[Sequence[str]], readings.answers))
        self._patterns, self._pattern_of_item = readings.anonymous()

    def draws(self, items: np.ndarray, names: Collection[str], seed: int = 0) -> dict[str, Draws]:
        counts = np.bincount(self._pattern_of_item[items], minlength=len(self._patterns.counts))
        pool, vectors = PooledAnswers(self._answers, self._patterns.recounted(counts), seed), self.vectors
        # Over m unit vectors, the distances of all ordered pairs sum to (m² - |Σv|²) / 2.
        entry, at = entries(vectors.sizes, pool.answer)
        cells, cell = np.unique(pool.pattern[entry] * vectors.width + vectors.pair[at], return_inverse=True)
        (pattern, pair), sums = (
            np.divmod(cells, vectors.width),
            np.bincount(cell, pool.votes[entry] * vectors.amount[at]),
        )
        sizes = pool.sizes.astype(float)
        mean_distance = ((1 - np.bincount(pattern, sums**2) / sizes**2) * sizes / (sizes - 1) / 2).round(_DIGITS)
        readings = pool.total(sizes)
        between = (1 - _squared_total(pool, pattern, pair, sums) / readings**2).round(_DIGITS) * readings**2 / 2
        found = {
            "alpha": (1 - ratio(pool.total(mean_distance * sizes) * (readings - 1), between), NEVER_VARIES),
            "kendall_tau": (1 - 2 * pool.total(mean_distance) / pool.items, NOTHING_SHARED),
            "observed": (pool.observed, NOTHING_SHARED),
        }
        return {name: Draws(figures, pool.items, reason) for name, (figures, reason) in found.items() if name in names}


def _squared_total(pool: PooledAnswers, pattern: np.ndarray, pair: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """|Σv|² over all readings, for each row of weights."""
    # Where each item has ids of its own, nearly every pair is in one pattern alone, and needs no column.
    is_shared = np.bincount(pair)[pair] > 1
    alone = np.bincount(pattern[~is_shared], sums[~is_shared] ** 2, len(pool.sizes))
    shared, column = np.unique(pair[is_shared], return_inverse=True)
    by_pair = GroupedSum(pattern[is_shared], column, amounts=sums[is_shared], shape=(len(pool.sizes), len(shared)))
    blocks = (pool.weights[rows].astype(float) for rows in batches(len(pool.weights), len(pool.sizes) + len(shared)))
    return np.concatenate([np.square(each) @ alone + np.square(by_pair.sums(each)).sum(axis=1) for each in blocks])


def summarise(readings: ReadingPatterns) -> Summary:
    items, annotators = readings.patterns.items, len(readings.annotators)
    if not items:
        return Summary(0, annotators, dict.fromkeys(MEASURES, Estimate.undefined(NOTHING_SHARED, 0)))
    subsets = RankingSubsets(readings)
    measures = {name: draws.estimate() for name, draws in subsets.draws(np.arange(items), MEASURES).items()}
    return Summary(items, annotators, measures, _pairs(readings, subsets.vectors))


def _pairs(readings: ReadingPatterns, vectors: Vectors) -> PairList:
    patterns, blocks = readings.patterns, []
    weights = resample(patterns.counts, work=int((patterns.sizes * (patterns.sizes - 1)).sum()) // 2, seed=0)
    by_pattern = np.ascontiguousarray(weights.T)
    for each in by_annotator(patterns, len(readings.answers)):
        drawn = by_pattern[each.patterns].T.astype(float)
        shared = each.sums(drawn)
        amounts = each.own_answer == each.their_answer, vectors.tau(each.own_answer, each.their_answer)
        who = np.array([np.full(len(each.partners), each.first), each.partners, shared[0]])
        blocks.append(PairBlock(who, np.array([bounds(ratio(each.sums(drawn, one), shared)) for one in amounts])))
    return PairList(readings.annotators, dict.fromkeys(("observed", "kendall_tau"), "These two share no item."), blocks)
