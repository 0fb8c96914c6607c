"""Agreement across two groups of raters: alpha's ratio, over only those pairs of readings that have one from each."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from .alpha import OffScaleError, positions_on
from .bootstrap import Draws, batches, ratio
from .choices import NEVER_VARIES
from .estimate import Estimate
from .masi import LabelSets
from .patterns import find_patterns
from .pool import PooledAnswers
from .ragged import pairs_within

NONE_SHARED = "Fewer than two items were read both in this group and outside it."

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]


def across(
    item: np.ndarray,
    side: np.ndarray,
    answer: np.ndarray,
    answers: Sequence[Hashable],
    scale: str,
    order: Sequence[str],
) -> Estimate:
    """The arrays have an entry per reading. `item` counts from 0, `side` is 0 or 1, and `answer` indexes `answers`."""
    on_one_side, sizes = np.bincount(item, side), np.bincount(item)
    is_shared = (on_one_side > 0) & (on_one_side < sizes)
    if (items := int(is_shared.sum())) < 2:
        return Estimate.undefined(NONE_SHARED, items)
    kept, width = is_shared[item], len(answers)
    try:
        distance = _distance(scale, answers, order, np.bincount(answer[kept], minlength=width))
    except OffScaleError as error:
        return Estimate.undefined(str(error), items)
    patterns, _ = find_patterns((is_shared.cumsum() - 1)[item[kept]], side[kept] * width + answer[kept])
    pool = PooledAnswers(range(2 * width), patterns)
    sides, given = np.divmod(pool.answer, width)
    first, second = pairs_within(np.bincount(pool.pattern))
    pairs = pool.votes[first] * pool.votes[second] * (sides[first] != sides[second])
    apart = np.bincount(pool.pattern[first], pairs * distance(given[first], given[second]))
    # As in alpha, an item weighs as much as it has readings.
    observed = pool.total(apart / np.bincount(pool.pattern[first], pairs) * pool.sizes) / pool.total(pool.sizes * 1.0)
    totals, every = pool.by_answer(pool.votes).sums(pool.weights), np.arange(width)
    ours, theirs = (each / each.sum(axis=1, keepdims=True) for each in (totals[:, :width], totals[:, width:]))
    expected = np.zeros(len(totals))
    for block in batches(width, width):
        expected += ((ours @ distance(every[:, np.newaxis], every[block])) * theirs[:, block]).sum(axis=1)
    return Draws(1 - ratio(observed, expected), items, NEVER_VARIES).estimate()


def _distance(scale: str, answers: Sequence[Hashable], order: Sequence[str], uses: np.ndarray) -> Distance:
    if scale == "masi":
        return LabelSets(answers).distance
    if scale == "nominal":
        return np.not_equal
    positions = positions_on(scale, answers, order)
    if scale == "ordinal":  # mid-ranks, which are held fixed over the resamples
        ascending = np.argsort(positions)
        positions[ascending] = uses[ascending].cumsum() - uses[ascending] / 2
    return lambda first, second: np.square(positions[first] - positions[second])
