"""Predictions measured against finals."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from apps.corpus.answers.kind import Kind
from apps.formats.records import Answer

_Z = 1.959964


def wilson_interval(hits: int, n: int) -> tuple[float, float]:
    """The 95% interval of a share; it stays within 0 and 1 for small n."""
    centre = (hits + _Z**2 / 2) / (n + _Z**2)
    half = _Z * math.sqrt(hits * (n - hits) / n + _Z**2 / 4) / (n + _Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def _figures(right: float, predicted: float, gold: float) -> dict[str, float | None]:
    return {
        "precision": right / predicted if predicted else None,
        "recall": right / gold if gold else None,
        "f1": 2 * right / (predicted + gold) if predicted + gold else None,
    }


def score(kind: Kind, labels: Sequence[str], pairs: Iterable[tuple[Answer, Answer]]) -> dict[str, Any] | None:
    """From (final, predicted) pairs. The baseline is what a uniformly random answer would score on average."""
    right, predicted, gold = Counter[str](), Counter[str](), Counter[str]()
    n = exact = 0
    for final, guess in pairs:
        wanted, got = kind.units(final), kind.units(guess)
        right.update(label for label, _ in wanted & got)
        predicted.update(label for label, _ in got)
        gold.update(label for label, _ in wanted)
        n += 1
        exact += wanted == got
    if not n:
        return None
    chance = 1 / len(labels) if kind.key == "label" else 0.5
    return {
        "n": n,
        "accuracy": exact / n,
        "accuracy_ci": wilson_interval(exact, n),
        "random_accuracy": chance if kind.key == "label" else chance ** len(labels),
        "labels": [
            {
                "label": label,
                "finals": gold[label],
                **_figures(right[label], predicted[label], gold[label]),
                "random": _figures(gold[label] * chance, n * chance, gold[label]),
            }
            for label in labels
        ],
    }
