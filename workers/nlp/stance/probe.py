"""A linear probe, and the matched pairs that teach it stance."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

INVERSE_PENALTY = 0.01  # there are more features than examples


@dataclass(frozen=True)
class Probe:
    weights: list[float]
    bias: float

    @classmethod
    def fit(cls, features: np.ndarray, truth: np.ndarray) -> "Probe":
        scaler = StandardScaler().fit(features)
        regression = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=1000)
        weights = regression.fit(scaler.transform(features), truth).coef_[0] / scaler.scale_
        return cls(weights.tolist(), float(regression.intercept_[0] - weights @ scaler.mean_))

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.bias

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return expit(self.log_odds(features))


def matched_pairs() -> tuple[list[str], np.ndarray]:
    """The texts, and whether each is hostile. Both sides share their subjects, so only the stance tells them apart."""
    lines = files(__package__).joinpath("pairs.txt").read_text(encoding="utf-8").splitlines()
    examples = [line for line in lines if line.startswith(("+", "-", "="))]
    return [line[2:] for line in examples], np.array([line[0] == "+" for line in examples])
