"""The percentile bootstrap over items.

A measure is computed on a matrix of weights with a column for each pattern of answers. Row 0 says how many items
really have each pattern and every other row is one resample, so a value and its interval come from the same code.
NaN marks a row on which the measure is undefined; `estimates` is where it stops.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .estimate import Estimate

TAIL = 0.025
MOST_RESAMPLES = 1000
FEWEST_RESAMPLES = 200
# Terms to sum over all resamples, beyond which fewer are drawn.
WORK_BUDGET = 10_000_000
# From this many items the drawing counts as work too, at so many terms per pattern.
LARGE, DRAW_COST = 10_000, 50
BATCH_CELLS = 500_000


def resample(counts: np.ndarray, *, work: int, seed: int) -> np.ndarray:
    """Weights for patterns that occur `counts` times, for a measure that sums `work` terms per row."""
    generator = np.random.default_rng(seed)
    items = int(counts.sum())
    if items >= LARGE:
        work += DRAW_COST * len(counts)
    resamples = min(MOST_RESAMPLES, max(FEWEST_RESAMPLES, WORK_BUDGET // work))
    # Both ways draw from the same distribution. A multinomial costs about as much per pattern as eight drawn items.
    if len(counts) <= max(items // 8, 64):
        return np.vstack([counts, generator.multinomial(items, counts / items, size=resamples)])
    pattern_of_item = np.repeat(np.arange(len(counts)), counts)
    rows = [_narrow(counts)]
    for _ in range(resamples):
        drawn = pattern_of_item[generator.integers(items, size=items)]
        rows.append(_narrow(np.bincount(drawn, minlength=len(counts))))
    return np.stack(rows)


def _narrow(counts: np.ndarray) -> np.ndarray:
    # Where patterns are many their counts are small, and a byte each is usually enough.
    return counts.astype(np.min_scalar_type(counts.max()))


def batches(rows: int, width: int) -> Iterator[slice]:
    """Slices of `rows` short enough that a temporary array `width` wide stays small."""
    step = max(1, BATCH_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.full(numerator.shape, np.nan), where=denominator > 0)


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
    """One measure's figure for each row of weights."""

    figures: np.ndarray
    n: int
    reason: str  # for when it is undefined

    def estimate(self) -> Estimate:
        return estimate(self.figures, n=self.n, reason=self.reason)

    def less(self, other: "Draws") -> Estimate:
        """The difference from the same measure on other items, which were resampled with another seed."""
        rows = min(len(self.figures), len(other.figures))
        return estimate(self.figures[:rows] - other.figures[:rows], n=self.n + other.n, reason="It needs both figures.")
