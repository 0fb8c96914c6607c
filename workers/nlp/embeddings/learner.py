"""The `learner` tagger: logistic regressions on embeddings that come with the examples, so it never loads torch."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from zipfile import BadZipFile

import numpy as np
from scipy.optimize import minimize

from apps.core.folds import FOLDS, fold_of
from apps.embeddings import vectors
from apps.embeddings.layers import Layers, activate
from workers.nlp.contract import Example, ModelError, ScoredAnswer, Trained, Training, VersionSpec

# Fixed, since choosing it on the finals would let every fold's labels into every layer.
INVERSE_PENALTY = 4.0
FEWEST_TEXTS = 4
FEWEST_TO_TEST_ON = 100  # with fewer in the test split, the score is on all finals, for a narrower interval
_MOST_STEPS = 200
_USUAL_VARIANCE = 0.1  # of a label, given its text. It sets only how quickly a fit ends


@dataclass(frozen=True)
class Learner:
    layers: Layers

    def predict(self, examples: Sequence[Example]) -> list[ScoredAnswer]:
        if not examples:
            return []
        layers = self.layers
        probabilities = layers.probabilities(*_inputs(examples))
        by_label = [dict(zip(layers.labels, row, strict=True)) for row in probabilities.round(4).tolist()]
        return list(map(ScoredAnswer, layers.answers(probabilities), layers.scores(probabilities).tolist(), by_label))


def load(version: VersionSpec) -> Learner:
    try:
        return Learner(Layers.load(version.folder))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise ModelError("This model's files are missing or damaged. Train it again.") from error


def train(training: Training) -> Trained:
    finals, labels, multiple = training.finals, list(training.labels), training.multi_label
    _require_enough(training)
    rows, folds = _inputs(finals)
    wanted = np.array([[label in given for label in labels] for given in map(_labels, finals)], np.float32)
    fitted = []
    for fold in range(FOLDS):
        training.progress(fold, FOLDS, "Fitting")
        fitted.append(fit(rows[folds != fold], wanted[folds != fold], multiple))
    weights, biases = map(np.stack, zip(*fitted, strict=True))
    layers = Layers(weights, biases, labels, multiple)
    layers.save(training.version.folder)

    is_tested = len(training.test) >= FEWEST_TO_TEST_ON
    scored = training.test if is_tested else [*finals, *training.test]
    answers = Learner(layers).predict(scored)
    commonest = max(Counter(json.dumps(_labels(final)) for final in scored).values()) / len(scored)
    method = (
        f"Each text is in one of {FOLDS} folds, and is answered by a layer that learned only from the other folds. "
        f"The score is on {'the project’s test split' if is_tested else 'all the finals, answered in that way'}, where "
        f"always giving the commonest answer would get {commonest:.1%}."
    )
    pairs = [(final.answer or {}, made.answer) for final, made in zip(scored, answers, strict=True)]
    return Trained(method, len(finals), pairs)


def fit(rows: np.ndarray, wanted: np.ndarray, multiple: bool) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases, from texts by dimensions and texts by labels.

    scikit-learn would refuse a label that these few texts all have or all lack, and fit several labels one at a time.
    """
    shape = (rows.shape[1] + 1, wanted.shape[1])
    if not len(rows):
        return np.zeros(shape, np.float32)[:-1], np.zeros(shape[1], np.float32)
    # Centred and scaled, so that one penalty suits every model, however close together it puts its texts.
    mean = rows.mean(axis=0)
    spread = max(float(np.linalg.norm(rows - mean)) / len(rows) ** 0.5, 1e-3)
    inputs = np.column_stack([(rows - mean) / spread, np.ones(len(rows), np.float32)])

    # The search runs in coordinates that undo the loss's rough curvature, where it needs far fewer steps.
    curvature = _USUAL_VARIANCE * (inputs.T @ inputs) + np.eye(shape[0]) / INVERSE_PENALTY
    basis = np.linalg.inv(np.linalg.cholesky(curvature)).T

    def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
        layer = basis @ flat.reshape(shape)
        logits = (inputs @ layer.astype(np.float32)).astype(float)
        totals = np.logaddexp(0, logits) if multiple else np.logaddexp.reduce(logits, axis=1)
        errors = (activate(logits, multiple) - wanted).astype(np.float32)
        loss = totals.sum() - (logits * wanted).sum() + (layer**2).sum() / (2 * INVERSE_PENALTY)
        return loss, (basis.T @ ((errors.T @ inputs).T + layer / INVERSE_PENALTY)).ravel()

    options = {"maxiter": _MOST_STEPS, "ftol": 1e-6}
    best = minimize(loss_and_slope, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options).x
    layer = (basis @ best.reshape(shape)).astype(np.float32)
    weights = layer[:-1] / spread
    return weights, layer[-1] - mean @ weights


def _inputs(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    return vectors.unpack([each.embedding for each in examples]), np.array([fold_of(each.text) for each in examples])


def _labels(final: Example) -> list[str]:
    assert final.answer
    return final.answer["labels"] if "labels" in final.answer else [final.answer["label"]]


def _require_enough(training: Training) -> None:
    if (count := len({final.text for final in (*training.finals, *training.test)})) < FEWEST_TEXTS:
        raise ModelError(
            f"The learner needs at least {FEWEST_TEXTS} finals with different texts, and the project has {count}. "
            f"Settle {FEWEST_TEXTS - count} more, or import items with their labels."
        )
    if len({tuple(_labels(final)) for final in training.finals}) < 2:
        outside = " outside the project’s test split" if training.test else ""
        raise ModelError(f"The learner needs finals with two different answers{outside}. Settle more items.")
