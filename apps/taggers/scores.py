"""Predictions measured against finals."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from apps.core.intervals import wilson
from apps.formats.records import Answer
from apps.questions.kinds.kind import Kind


def _figures(right: float, predicted: float, gold: float) -> dict[str, float | None]:
    return {
        "precision": right / predicted if predicted else None,
        "recall": right / gold if gold else None,
        "f1": 2 * right / (predicted + gold) if predicted + gold else None,
    }


def _f1_interval(counts: list[tuple[int, int]]) -> tuple[float, float]:
    """A seeded bootstrap over items, from each one's (right, predicted + gold) counts."""
    patterns, weights = np.unique(np.array(counts), axis=0, return_counts=True)
    right, both = (np.random.default_rng(0).multinomial(len(counts), weights / len(counts), 1000) @ patterns).T
    low, high = np.quantile(2 * right / np.maximum(both, 1), [0.025, 0.975])
    return float(low), float(high)


def score(kind: Kind, labels: Sequence[str], pairs: Iterable[tuple[Answer, Answer]]) -> dict[str, Any] | None:
    """From (final, predicted) pairs. A choice among labels is set beside the mean score of a random answer."""
    right, predicted, gold = Counter[str](), Counter[str](), Counter[str]()
    counts, exact = [], 0
    for final, prediction in pairs:
        wanted, got = (
            kind.units(final),
            {unit for unit in kind.units(prediction) if unit[0] in labels or not kind.has_labels},
        )
        right.update(label for label, _ in wanted & got)
        predicted.update(label for label, _ in got)
        gold.update(label for label, _ in wanted)
        counts.append((len(wanted & got), len(wanted) + len(got)))
        exact += wanted == got
    if not (n := len(counts)):
        return None
    rows: list[dict[str, Any]] = [
        {"label": label, "finals": gold[label], **_figures(right[label], predicted[label], gold[label])}
        for label in labels
    ]
    if kind.marks_text:
        overall = _figures(right.total(), predicted.total(), gold.total())
        f1 = {"measure": "F1", "value": overall["f1"], "ci": _f1_interval(counts)}
        return {"n": n, **f1, **overall, "spans": gold.total(), "labels": rows}
    headline = {"n": n, "measure": "accuracy", "value": exact / n, "ci": wilson(exact / n, n), "labels": rows}
    if not labels:
        return headline
    chance = 1 / len(labels) if kind.is_single else 0.5
    for row in rows:
        row["random"] = _figures(row["finals"] * chance, n * chance, row["finals"])
    return {**headline, "random": chance if kind.is_single else chance ** len(labels)}
