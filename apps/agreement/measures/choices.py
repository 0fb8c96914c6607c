"""Agreement on answers that are a choice: one label, or a set of labels."""

from collections.abc import Iterable, Sequence

from .alpha import SCALES, alpha
from .bootstrap import estimate
from .cohen import cohen_kappa
from .estimate import Estimate
from .patterns import Reading, collapse
from .pool import Pool
from .summary import NOTHING_SHARED, Pair, Summary

__all__ = ["MEASURES", "Pair", "Reading", "Summary", "summarise"]

MEASURES = ("observed", "cohen_kappa", "fleiss_kappa", "alpha")

NEVER_VARIES = "Everyone gave one and the same answer on every item, so agreement cannot be told from chance."


def summarise(readings: Iterable[Reading], *, scale: str, order: Sequence[str] = (), seed: int = 0) -> Summary:
    """Every measure, with its interval, from (item, annotator, answer) triples: at most one per person and item.

    Only alpha looks at `scale`; the other measures ask whether two answers are equal. `order` lists the labels of an
    ordinal scale from lowest to highest. Items with one reading are left out.
    """
    if scale not in SCALES:
        raise ValueError(f"Unknown scale {scale!r}: choose from {', '.join(SCALES)}.")
    collapsed = collapse(readings)
    items, annotators = collapsed.patterns.items, len(collapsed.annotators)
    if not items:
        return Summary(0, annotators, dict.fromkeys(MEASURES, Estimate.undefined(NOTHING_SHARED, 0)), [])

    mean_kappa, pairs = cohen_kappa(collapsed, seed)
    if len(collapsed.answers) == 1:
        # The pairs' own reason is true too, but the three measures should give the same one.
        mean_kappa = Estimate.undefined(NEVER_VARIES, items)
    pool = Pool(collapsed, seed)
    measures = {
        "observed": estimate(pool.observed(), n=items, reason=NOTHING_SHARED),
        "cohen_kappa": mean_kappa,
        "fleiss_kappa": estimate(pool.fleiss_kappa(), n=items, reason=NEVER_VARIES),
        "alpha": alpha(pool, scale=scale, order=order, reason=NEVER_VARIES),
    }
    return Summary(items, annotators, measures, pairs)
