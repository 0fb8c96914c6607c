"""The paper's Table 3: the classifier beside its baselines, on the test split."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from workers.nlp.classifier.network import chosen
from workers.nlp.contract import BaselineTable

RANDOM, NGRAMS, CLASSIFIER = "Random", "Logistic regression", "Classifier"
PLAIN = "Paper’s plain recipe"  # a guarded classifier without its guard
CUT = 0.5
RESAMPLES = 1000


def negative_class(labels: Sequence[str], multiple: bool) -> int | None:
    """The label that all others are set against: "none", or of two the one that denies, or else the second."""
    names = [label.casefold() for label in labels]
    if multiple:
        return None
    if "none" in names:
        return names.index("none")
    if len(names) != 2:
        return None
    return 0 if re.match(r"(no|non|not)(\b|_)", names[0]) else 1


def tables(
    labels: Sequence[str],
    multiple: bool,
    wanted: np.ndarray,
    models: Mapping[str, np.ndarray],
    columns: Mapping[str, np.ndarray],
    clusters: np.ndarray,
    subject: str = "",
) -> list[BaselineTable]:
    """`wanted` and each model's probabilities are texts by classes. A column has one score a text, or NaN."""
    negative, result = negative_class(labels, multiple), []
    if negative is not None:
        truth = ~wanted[:, negative]
        scores = {**columns, **{name: 1 - probabilities[:, negative] for name, probabilities in models.items()}}
        rows = [_row(name, truth, score, score >= CUT, clusters) for name, score in scores.items()]
        positive = labels[1 - negative] if len(labels) == 2 else subject or "any category"
        result.append(_table(f"{positive} against {labels[negative]}", truth, 0.5, rows))
        if len(labels) == 2:
            return result
    for place, label in enumerate(labels):
        if place != negative:
            truth = wanted[:, place]
            rows = [
                _row(name, truth, probabilities[:, place], chosen(probabilities, multiple)[:, place], clusters)
                for name, probabilities in models.items()
            ]
            result.append(_table(f"{label} against the rest", truth, 0.5 if multiple else 1 / len(labels), rows))
    return result


def _table(title: str, truth: np.ndarray, chance: float, rows: list[dict[str, Any]]) -> BaselineTable:
    """The random row is the average over all uniformly random answers, not one draw."""
    n, positives = len(truth), int(truth.sum())
    figures = _figures(positives * chance, n * chance, positives)
    random = {"model": RANDOM, "n": n, "auc": 0.5 if 0 < positives < n else None, **figures, "ci": None}
    return {"title": title, "n": n, "positives": positives, "rows": [random, *rows]}


def _row(model: str, truth: np.ndarray, score: np.ndarray, said: np.ndarray, clusters: np.ndarray) -> dict[str, Any]:
    known = ~np.isnan(score)
    truth, score, said, clusters = truth[known], score[known], said[known], clusters[known]
    return {
        "model": model,
        "n": len(truth),
        "auc": float(roc_auc_score(truth, score)) if 0 < truth.sum() < len(truth) else None,
        **_figures(int((truth & said).sum()), int(said.sum()), int(truth.sum())),
        "ci": _f1_interval(truth, said, clusters) if truth.any() else None,
    }


def _figures(right: float, predicted: float, gold: float) -> dict[str, float | None]:
    return {
        "precision": right / predicted if predicted else None,
        "recall": right / gold if gold else None,
        "f1": 2 * right / (predicted + gold) if gold else None,
    }


def _f1_interval(truth: np.ndarray, said: np.ndarray, clusters: np.ndarray) -> list[float]:
    """A seeded bootstrap over clusters, since the cases of one template are right or wrong together."""
    _, places = np.unique(clusters, return_inverse=True)
    counts = np.column_stack([np.bincount(places, truth & said), np.bincount(places, truth.astype(int) + said)])
    patterns, weights = np.unique(counts, axis=0, return_counts=True)
    right, both = (np.random.default_rng(0).multinomial(len(counts), weights / len(counts), RESAMPLES) @ patterns).T
    return np.quantile(2 * right[both > 0] / both[both > 0], [0.025, 0.975]).tolist()
