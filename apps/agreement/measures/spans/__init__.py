"""Agreement on answers that are spans."""

import numpy as np

from ..alpha import UNORDERED
from ..bootstrap import estimate, estimates, resample
from ..cohen import WEIGHTED
from ..estimate import Estimate
from ..summary import NOTHING_SHARED, LabelFigures, Summary
from .f1 import NO_SPANS, matches, pooled_f1
from .marked import MarkedSpans, Texts
from .pairs import compare_pairs
from .unitizing import unitizing_alpha

MEASURES = ("span_f1", "span_f1_overlap", "cohen_kappa", "unitizing_alpha")

NO_CATEGORIES = "Gwet’s AC1 needs a choice per item. Over words it would be near 1, since most lie in no span."
NO_ROOM = "The texts leave these spans no other place to lie, so agreement cannot be told from chance."


def summarise(marks: MarkedSpans, texts: Texts, *, annotators: int) -> Summary:
    """Every measure, with its interval. `annotators` also counts those who share no item."""
    size, labels = len(texts.lengths), marks.labels
    reasons = {"gwet_ac1": NO_CATEGORIES, **dict.fromkeys(WEIGHTED, UNORDERED)}
    further = {name: Estimate.undefined(reason, size) for name, reason in reasons.items()}
    if not size:
        return Summary(0, annotators, dict.fromkeys(MEASURES, Estimate.undefined(NOTHING_SHARED, 0)), further=further)

    uses, found = np.bincount(marks.spans.label).tolist(), matches(marks)
    # Stored item by item, which is how every sum reads them.
    weights = np.asfortranarray(resample(np.ones(size, dtype=np.int64), work=size + sum(uses), seed=0))
    kappa, pairs = compare_pairs(marks, texts, found, weights)
    if not labels:
        undefined = dict.fromkeys(MEASURES, Estimate.undefined(NO_SPANS, size))
        return Summary(size, annotators, undefined, pairs, further=further)

    exact, overlapping = pooled_f1(marks, found, weights)
    figures = {
        "span_f1": (exact, NO_SPANS),
        "span_f1_overlap": (overlapping, NO_SPANS),
        "unitizing_alpha": (unitizing_alpha(marks, texts.lengths, weights), NO_ROOM),
    }
    overall, by_label = {"cohen_kappa": kappa}, {}
    for name, (columns, reason) in figures.items():
        overall[name] = estimate(columns[:, -1], n=size, reason=reason)
        by_label[name] = estimates(columns[:, :-1], n=[size] * len(labels), reason=reason)
    per_label = [
        LabelFigures(label, uses[at], {name: each[at] for name, each in by_label.items()})
        for at, label in enumerate(labels)
    ]
    return Summary(size, annotators, {name: overall[name] for name in MEASURES}, pairs, per_label, further)
