"""Krippendorff's alpha, one minus observed over expected disagreement, on each scale.

A scale gives two sums of distances over ordered pairs of readings, for each row of weights: `within` for pairs on one
item, each divided by that item's readings minus one, and `between` for all pairs wherever they lie.
"""

import math
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from apps.core.numbers import as_number

from .bootstrap import Draws, batches, ratio
from .grouped_sum import GroupedSum
from .masi import LabelSets
from .pool import PooledAnswers

Sums = tuple[np.ndarray, np.ndarray]

UNORDERED = "Weighted kappa needs one label per item, on an ordinal or interval scale."
NO_ORDER = "The order of the labels has not been confirmed."


class OffScaleError(Exception):
    """An answer has no place on the scale. The message is shown as the reason."""


def alpha(pool: PooledAnswers, *, scale: str, order: Sequence[str], reason: str) -> Draws:
    """`reason` is what to say if the answers do not vary."""
    totals = pool.by_answer(pool.votes).sums(pool.weights)
    try:
        within, between = SCALES[scale](pool, totals, order)
    except OffScaleError as error:
        return Draws(np.full(len(totals), np.nan), pool.items, str(error))
    return Draws(1 - ratio(within * (totals.sum(axis=1) - 1), between), pool.items, reason)


def positions_on(scale: str, answers: Sequence[Hashable], order: Sequence[str]) -> np.ndarray:
    """Each answer's rank in the order of an ordinal scale, or its number on an interval one."""
    if scale == "interval":
        numbers = np.array([_number(answer) for answer in answers])
        # The measures have no unit. Scaling by a power of two is exact, and keeps the squares from overflowing.
        return np.ldexp(numbers, -math.frexp(np.abs(numbers).max())[1])
    if scale != "ordinal":
        raise OffScaleError(UNORDERED)
    if not order:
        raise OffScaleError(NO_ORDER)
    rank: dict[Hashable, int] = {label: index for index, label in enumerate(order)}
    for answer in answers:
        if answer not in rank:
            raise OffScaleError(f"The label “{answer}” has no place in the order of the labels.")
    return np.array([rank[answer] for answer in answers], dtype=float)


def _nominal(pool: PooledAnswers, totals: np.ndarray, order: Sequence[str]) -> Sums:
    within = pool.total(pool.disagreeing_pairs() / (pool.sizes - 1))
    return within, totals.sum(axis=1) ** 2 - np.square(totals).sum(axis=1)


def _ordinal(pool: PooledAnswers, totals: np.ndarray, order: Sequence[str]) -> Sums:
    ascending = np.argsort(positions_on("ordinal", pool.answers, order))
    # The ordinal distance is the squared difference of mid-ranks, which move with each resample.
    midranks = np.empty_like(totals)
    midranks[:, ascending] = totals[:, ascending].cumsum(axis=1) - totals[:, ascending] / 2
    return _squared_differences(pool, totals, midranks)


def _interval(pool: PooledAnswers, totals: np.ndarray, order: Sequence[str]) -> Sums:
    numbers = positions_on("interval", pool.answers, order)
    return _squared_differences(pool, totals, np.broadcast_to(numbers, totals.shape))


def _number(answer: Hashable) -> float:
    if (number := as_number(str(answer))) is None:
        raise OffScaleError(f"The label “{answer}” is not a number, and an interval scale needs numbers.")
    return number


def _squared_differences(pool: PooledAnswers, totals: np.ndarray, positions: np.ndarray) -> Sums:
    """Over m values, the squared differences sum to 2(m Σx² - (Σx)²), so no table of distances is needed."""
    # Measuring from the commonest answer limits cancellation, and gives exactly zero when nothing varies.
    positions = positions - np.take_along_axis(positions, totals.argmax(axis=1, keepdims=True), axis=1)
    squares = np.square(positions)
    between = totals.sum(axis=1) * (totals * squares).sum(axis=1) - (totals * positions).sum(axis=1) ** 2

    # Unanimous patterns add nothing but rounding error.
    votes = pool.votes * (pool.votes < pool.sizes[pool.pattern])
    by_pattern = GroupedSum(pool.answer, pool.pattern, amounts=votes, shape=(len(pool.answers), len(pool.sizes)))
    within = np.empty(len(totals))
    for rows in batches(*pool.weights.shape):
        spread = pool.sizes * by_pattern.sums(squares[rows]) - by_pattern.sums(positions[rows]) ** 2
        within[rows] = (pool.weights[rows] * np.maximum(spread, 0)) @ (1 / (pool.sizes - 1))
    return 2 * within, 2 * between


def _masi(pool: PooledAnswers, totals: np.ndarray, order: Sequence[str]) -> Sums:
    sets = LabelSets(pool.answers)
    distances = np.zeros(len(pool.sizes))
    # A pattern's entries are adjacent, so pairing each with the one `gap` further on reaches every pair once.
    for gap in range(1, np.bincount(pool.pattern).max()):
        first = np.flatnonzero(pool.pattern[:-gap] == pool.pattern[gap:])
        second = first + gap
        terms = pool.votes[first] * pool.votes[second] * sets.distance(pool.answer[first], pool.answer[second])
        distances += np.bincount(pool.pattern[first], terms, len(distances))

    every = np.arange(len(pool.answers))
    between = np.zeros(len(totals))
    for block in batches(len(every), len(every)):
        table = sets.distance(every[:, np.newaxis], every[block])
        between += ((totals @ table) * totals[:, block]).sum(axis=1)
    return pool.total(2 * distances / (pool.sizes - 1)), between


SCALES: dict[str, Callable[[PooledAnswers, np.ndarray, Sequence[str]], Sums]] = {
    "nominal": _nominal,
    "ordinal": _ordinal,
    "interval": _interval,
    "masi": _masi,
}
