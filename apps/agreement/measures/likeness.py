"""How alike two answers are, by which a tagger and a person are scored against the other people."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from apps.core.numbers import as_number

from .alpha import positions_on
from .masi import LabelSets
from .patterns import numbered
from .rankings import Vectors


@dataclass(frozen=True)
class Measure:
    name: str  # in JSON
    title: str
    definition: str  # completes "scored by"
    is_share: bool = False
    is_distance: bool = False  # lower is better


SAME_ANSWER = Measure("observed", "Same answer", "the share who gave the same answer", is_share=True)
RMSE = Measure("rmse", "Distance (RMSE)", "the root mean squared difference on the scale", is_distance=True)
MASI = Measure("masi", "Overlap (MASI)", "the mean MASI similarity of the sets of labels")
SPAN_F1 = Measure("span_f1", "Span F1", "the mean F1 of exact spans, which is 1 where neither side marked any")
SAME_ORDER = Measure("pair_order", "Pairs in the same order", "the share of pairs put in the same order", is_share=True)


@dataclass(frozen=True)
class Likeness:
    """Its functions take indices into a list of answers, and give scores of which the higher is the more alike."""

    measure: Measure
    between: Callable[[np.ndarray, np.ndarray], np.ndarray]
    worst: Callable[[np.ndarray], np.ndarray] = np.zeros_like  # the lowest score that there can be against an answer
    shown: Callable[[np.ndarray], np.ndarray] = np.asarray  # from a mean score to the measure


def by_equality(values: Sequence[Hashable]) -> Likeness:
    value = numbered(values)[1]
    return Likeness(SAME_ANSWER, lambda first, second: 1.0 * (value[first] == value[second]))


def on_scale(values: Sequence[Hashable], scale: str, order: Sequence[str]) -> Likeness:
    """Minus the squared difference, whose mean ranks two answers as minus the RMSE does. Raises OffScaleError."""
    positions, unit = positions_on(scale, values, order), 1.0
    if scale == "interval":  # whose positions are scaled down
        farthest = int(np.abs(positions).argmax())
        unit = (as_number(str(values[farthest])) or 1.0) / (positions[farthest] or 1.0)
    low, high = positions.min(), positions.max()
    return Likeness(
        RMSE,
        lambda first, second: -np.square(positions[first] - positions[second]),
        lambda given: -np.square(np.maximum(positions[given] - low, high - positions[given])),
        lambda mean: np.sqrt(np.abs(mean)) * math.fabs(unit),
    )


def of_label_sets(sets: Sequence[Hashable]) -> Likeness:
    distance = LabelSets(sets).distance
    return Likeness(MASI, lambda first, second: 1 - distance(first, second))


def of_spans(spans: Sequence[frozenset[Hashable]]) -> Likeness:
    sizes = np.array([len(each) for each in spans])

    def f1(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        shared, differ = sizes[first], np.flatnonzero(first != second)
        pairs = zip(first[differ].tolist(), second[differ].tolist(), strict=True)
        shared[differ] = [len(spans[one] & spans[other]) for one, other in pairs]
        marked = sizes[first] + sizes[second]
        return np.where(marked > 0, 2 * shared / np.maximum(marked, 1), 1.0)

    return Likeness(SPAN_F1, f1)


def of_rankings(rankings: Sequence[Sequence[str]]) -> Likeness:
    """Kendall's tau, moved to run from 0 to 1."""
    tau = Vectors(rankings).tau
    return Likeness(SAME_ORDER, lambda first, second: (1 + tau(first, second)) / 2)
