"""The paper's Table 2, McNemar's test, and the false alarms of each group at each threshold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

RANDOM, BASELINE, TOPIC, SIGNAL, TEXT, NETWORK, ALL = ROWS = (
    "Random",
    "Unigram and bigram baseline",
    "Topic features",
    "Signal features",
    "Topic and signal features",
    "Network features",
    "All features",
)
# The comparisons that the paper reports.
PAIRS = (
    *((ALL, other) for other in ROWS[:-1]),
    *((SIGNAL, BASELINE), (NETWORK, BASELINE), (TEXT, TOPIC), (TEXT, SIGNAL), (NETWORK, TEXT)),
)
CUT = 0.5
THRESHOLDS = (*(step / 20 for step in range(1, 20)), 0.99)


def evaluate(scores: Mapping[str, np.ndarray], groups: Sequence[str]) -> dict[str, Any]:
    group = np.array(groups)
    listed = group == "listed"
    right = {name: (each >= CUT) == listed for name, each in scores.items()}
    return {
        "rows": [_row(name, scores[name], listed) for name in ROWS],
        "mcnemar": [{"first": a, "second": b, "p": mcnemar(right[a], right[b])} for a, b in PAIRS],
        "curve": [_point(threshold, scores[ALL] >= threshold, group) for threshold in THRESHOLDS],
    }


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """The exact test, since few test accounts give few disagreements. Each array says who was classed rightly."""
    differing = int((first != second).sum())
    return float(binomtest(int((first & ~second).sum()), differing).pvalue) if differing else 1.0


def f1_interval(hits: int, errors: int) -> list[float]:
    """Wilson's 95% interval for J = hits / (hits + errors), carried over to F1 = 2J / (1 + J).

    A bootstrap would call five hits and no error certain.
    """
    ends = binomtest(hits, hits + errors).proportion_ci(method="wilson")
    return [round(float(2 * end / (1 + end)), 6) for end in ends]


def _row(name: str, scores: np.ndarray, listed: np.ndarray) -> dict[str, Any]:
    found = scores >= CUT
    hits, errors = int((found & listed).sum()), int((found != listed).sum())
    return {
        "name": name,
        "auc": float(roc_auc_score(listed, scores)),
        "precision": hits / int(found.sum()) if found.any() else None,
        "recall": hits / int(listed.sum()),
        "f1": 2 * hits / (2 * hits + errors),
        "f1_ci": f1_interval(hits, errors),
    }


def _point(threshold: float, found: np.ndarray, group: np.ndarray) -> dict[str, Any]:
    listed = found[group == "listed"]
    return {
        "threshold": threshold,
        "found": int(found.sum()),
        "precision": float(listed.sum() / found.sum()) if found.any() else None,
        "recall": float(listed.mean()),
        **{name: [int(found[group == name].sum()), int((group == name).sum())] for name in ("comparison", "control")},
    }
