"""The percentile bootstrap over items.

A measure is computed on a matrix of weights with a column for each pattern of answers. Row 0 says how many items
really have each pattern and every other row is one resample, so a value and its interval come from the same code.
NaN marks a row on which the measure is undefined; `estimates` turns it into a reason in words.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .estimate import Estimate

TAIL = 0.025
MOST_RESAMPLES = 1000
FEWEST_RESAMPLES = 200
# Fewer resamples are drawn where all of them together would mean summing more terms than this.
WORK_BUDGET = 10_000_000
# From LARGE items on, drawing the resamples counts against the budget too, as DRAW_COST terms per pattern.
LARGE, DRAW_COST = 10_000, 50
BATCH_CELLS = 500_000
CACHED_CELLS = 50_000  # few enough to stay in the processor's cache
FEW_PATTERNS = 64
# From this many items on, a pattern is quicker to draw from a multinomial than item by item.
COMMON = 12


def resample(counts: np.ndarray, *, work: int, seed: int) -> np.ndarray:
    """Weights for patterns that occur `counts` times, for a measure that sums `work` terms per row."""
    generator = np.random.default_rng(seed)
    items = int(counts.sum())
    if items >= LARGE:
        work += DRAW_COST * len(counts)
    resamples = min(MOST_RESAMPLES, max(FEWEST_RESAMPLES, WORK_BUDGET // work))
    if len(counts) <= FEW_PATTERNS:
        return np.vstack([counts, generator.multinomial(items, counts / items, size=resamples)])
    # The same distribution in two steps: how many draws fall on each common pattern and on the rare ones together,
    # then which item each of the latter is.
    common = np.flatnonzero(counts >= COMMON)
    rare = np.repeat(np.arange(len(counts)), counts * (counts < COMMON))
    shares = np.append(counts[common], [len(rare)] if len(rare) else []) / items
    drawn = generator.multinomial(items, shares, size=resamples)
    rows, step = [_narrow(counts[np.newaxis])], max(1, CACHED_CELLS // (len(rare) + len(counts)))
    for start in range(0, resamples, step):
        some = drawn[start : start + step]
        rest = some[:, len(common) :].sum(axis=1)
        cells = generator.integers(len(rare), size=rest.sum()) if len(rare) else rare
        if len(rare) != len(counts) or len(common):
            cells = rare.take(cells)
        if len(some) > 1:
            cells += np.repeat(np.arange(len(some)) * len(counts), rest)
        block = np.bincount(cells, minlength=len(some) * len(counts)).reshape(len(some), -1)
        block[:, common] = some[:, : len(common)]
        rows.append(_narrow(block))
    return np.concatenate(rows)


def _narrow(counts: np.ndarray) -> np.ndarray:
    # Where patterns are many their counts are small, and a byte each is usually enough.
    return counts.astype(np.min_scalar_type(counts.max()))


def batches(rows: int, width: int) -> Iterator[slice]:
    """Slices of `rows` short enough that a temporary array `width` wide stays small."""
    step = max(1, BATCH_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    # Dividing by NaN is quicker than a masked division, and as silent.
    return numerator / np.where(denominator > 0, denominator, np.nan)


def bounds(figures: np.ndarray) -> np.ndarray:
    """The value, low end and high end for each column of `figures`, whose rows follow those of the weights."""
    values = figures[0]
    ranked = figures[1:].T.copy()
    last = np.maximum(ranked.shape[1] - 1 - np.isnan(ranked).sum(axis=1), 0)
    ranked.sort()  # NaN sorts last
    tail = (last * TAIL).astype(int)
    columns = np.arange(len(values))
    # On very little data the resamples can all fall to one side of the value.
    return np.array([values, np.fmin(ranked[columns, tail], values), np.fmax(ranked[columns, last - tail], values)])


def from_bounds(found: Sequence[float], *, n: int, reason: str) -> Estimate:
    value, low, high = found
    return Estimate(value, (low, high), None, n) if math.isfinite(value) else Estimate.undefined(reason, n)


def estimates(figures: np.ndarray, *, n: Sequence[int], reason: str) -> list[Estimate]:
    return [
        from_bounds(each, n=items, reason=reason) for each, items in zip(bounds(figures).T.tolist(), n, strict=True)
    ]


def estimate(figures: np.ndarray, *, n: int, reason: str) -> Estimate:
    return estimates(figures[:, np.newaxis], n=[n], reason=reason)[0]


class Draws(NamedTuple):
    """One measure's value, followed by its figure in each resample."""

    figures: np.ndarray
    n: int
    reason: str  # for when it is undefined

    def estimate(self) -> Estimate:
        return estimate(self.figures, n=self.n, reason=self.reason)

    def minus(self, other: "Draws") -> Estimate:
        """The difference from the same measure on other items, which were resampled with another seed."""
        rows = min(len(self.figures), len(other.figures))
        return estimate(self.figures[:rows] - other.figures[:rows], n=self.n + other.n, reason="It needs both figures.")
