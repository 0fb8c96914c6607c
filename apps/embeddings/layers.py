"""The learner's weights: a linear layer for each fold, which learned from the other folds and answers only its own.

Plain NumPy, so that the web process can have every item's answer without a worker.
"""

import json
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

FILE = "layers.npz"


def activate(logits: np.ndarray, multiple: bool) -> np.ndarray:
    """Probabilities: of each label by itself if a text can have several, and else shared among the labels."""
    if multiple:
        return 0.5 + 0.5 * np.tanh(logits / 2)
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Layers:
    weights: np.ndarray  # folds by dimensions by labels
    biases: np.ndarray  # folds by labels
    labels: list[str]  # as they were named at the training
    multiple: bool

    def save(self, folder: Path) -> None:
        labels = json.dumps(self.labels)
        np.savez(folder / FILE, weights=self.weights, biases=self.biases, labels=labels, multiple=self.multiple)

    @classmethod
    def load(cls, folder: Path) -> "Layers":
        with (folder / FILE).open("rb") as file:
            saved = np.load(file)
            return cls(saved["weights"], saved["biases"], json.loads(str(saved["labels"])), bool(saved["multiple"]))

    def probabilities(self, rows: np.ndarray, folds: np.ndarray) -> np.ndarray:
        logits = np.zeros((len(rows), len(self.labels)))
        for fold, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            logits[folds == fold] = rows[folds == fold] @ weights + bias
        return activate(logits, self.multiple)

    def scores(self, probabilities: np.ndarray) -> np.ndarray:
        """That of a set of labels is that of its least certain yes or no."""
        if self.multiple:
            return np.maximum(probabilities, 1 - probabilities).min(axis=1)
        return probabilities.max(axis=1)

    def answers(self, probabilities: np.ndarray) -> list[dict[str, Any]]:
        if self.multiple:
            return [{"labels": sorted(compress(self.labels, row))} for row in (probabilities > 0.5).tolist()]
        return [{"label": self.labels[place]} for place in probabilities.argmax(axis=1).tolist()]
