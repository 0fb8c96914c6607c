"""Agreement on answers that are a choice: one label, or a set of labels."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from .alpha import SCALES, OffScaleError, alpha, positions_on
from .bootstrap import Draws
from .cohen import WEIGHTED, cohen_kappa
from .estimate import Estimate
from .patterns import ReadingPatterns
from .per_label import label_figures
from .pool import PooledAnswers
from .summary import NOTHING_SHARED, Summary

MEASURES = ("observed", "cohen_kappa", "fleiss_kappa", "alpha")
FURTHER = ("gwet_ac1", *WEIGHTED)
# With more annotators, pairs share so few items of a subset that the mean of their kappas runs low.
CROWD = 20

NEVER_VARIES = "Everyone gave one and the same answer on every item, so agreement cannot be told from chance."


def summarise(readings: ReadingPatterns, *, scale: str, order: Sequence[str] = (), by_label: bool = True) -> Summary:
    """Every measure, with its interval. `order` lists the labels of an ordinal scale from lowest to highest.

    Only alpha and weighted kappa look at `scale`; the other measures ask whether two answers are equal.
    """
    if scale not in SCALES:
        raise ValueError(f"Unknown scale {scale!r}: choose from {', '.join(SCALES)}.")
    items, annotators = readings.patterns.items, len(readings.annotators)
    if not items:
        nothing = Estimate.undefined(NOTHING_SHARED, 0)
        return Summary(0, annotators, dict.fromkeys(MEASURES, nothing), further=dict.fromkeys(FURTHER, nothing))

    found: dict[str, Estimate] = {}
    try:
        positions = positions_on(scale, readings.answers, order)
    except OffScaleError as error:
        positions, found = None, dict.fromkeys(WEIGHTED, Estimate.undefined(str(error), items))
    means, pairs = cohen_kappa(readings, positions=positions)
    if len(readings.answers) == 1:
        # The pairs' own reason is true too, but the measures should give the same one.
        means = {name: draws._replace(reason=NEVER_VARIES) for name, draws in means.items()}
    pool = PooledAnswers(readings.answers, readings.anonymous()[0])
    found |= {name: draws.estimate() for name, draws in (means | _pooled(pool, scale, order)).items()}
    measures, further = ({name: found[name] for name in names} for names in (MEASURES, FURTHER))
    return Summary(items, annotators, measures, pairs, label_figures(pool) if by_label else [], further)


def _pooled(pool: PooledAnswers, scale: str, order: Sequence[str]) -> dict[str, Draws]:
    return {
        "alpha": alpha(pool, scale=scale, order=order, reason=NEVER_VARIES),
        "fleiss_kappa": Draws(pool.fleiss_kappa(), pool.items, NEVER_VARIES),
        "gwet_ac1": Draws(pool.gwet_ac1(), pool.items, NOTHING_SHARED),
        "observed": Draws(pool.observed, pool.items, NOTHING_SHARED),
    }


class ChoiceSubsets:
    """Measures any selection of the compared items, without reading their answers again."""

    def __init__(self, readings: ReadingPatterns, *, scale: str, order: Sequence[str] = ()) -> None:
        self._readings, self._scale, self._order = readings, scale, order
        self._patterns, self._pattern_of_item = readings.anonymous()

    def draws(self, items: np.ndarray, names: Collection[str], seed: int = 0) -> dict[str, Draws]:
        """Those of the named measures that can be given for a subset."""
        readings = self._readings
        counts = np.bincount(self._pattern_of_item[items], minlength=len(self._patterns.counts))
        pool = PooledAnswers(readings.answers, self._patterns.recounted(counts), seed)
        found = _pooled(pool, self._scale, self._order)
        if "cohen_kappa" in names and len(readings.annotators) <= CROWD:
            counts = np.bincount(readings.pattern_of_item[items], minlength=len(readings.patterns.counts))
            found |= cohen_kappa(replace(readings, patterns=readings.patterns.recounted(counts)), seed)[0]
        return {name: found[name] for name in names if name in found}
