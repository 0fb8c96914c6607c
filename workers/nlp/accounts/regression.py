"""Logistic regressions, stored as plain numbers and written so that each feature's part in a score is exact."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from workers.nlp.accounts.features import Follows, Seed, follow_features, most_followed

# Scaling a nearly constant feature by its own spread would turn noise into a large contribution.
LEAST_SPREAD = 0.05
FEWEST_WITH_FOLLOWS = 5  # on either side
FILE = "regression.json"


@dataclass(frozen=True)
class Regression:
    """Log-odds are `baseline + weights · (features - means)`: the text features, then one for each of `targets`."""

    baseline: float
    weights: list[float]
    means: list[float]
    targets: list[str]

    @classmethod
    def fit(
        cls, text: np.ndarray, listed: np.ndarray, follows: Sequence[Follows] = (), targets: Sequence[str] = ()
    ) -> "Regression":
        marks = follow_features(follows or [None] * len(text), targets)
        spread = np.maximum(text.std(0), LEAST_SPREAD)
        inputs = sparse.hstack([sparse.csr_array((text - text.mean(0)) / spread), marks], format="csr")
        fitted = LogisticRegression(max_iter=1000).fit(inputs, listed)
        weights = fitted.coef_[0] / np.concatenate([spread, np.ones(len(targets))])
        means = np.concatenate([text.mean(0), marks.mean(0)])
        baseline = fitted.decision_function(inputs).mean()
        return cls(float(baseline), weights.tolist(), means.tolist(), list(targets))

    def contributions(self, text: np.ndarray, follows: Follows = None) -> np.ndarray:
        followed = set(follows or ())
        features = np.concatenate([text, [target in followed for target in self.targets]])
        return np.array(self.weights) * (features - self.means)

    def score(self, text: np.ndarray, follows: Follows = None) -> float:
        return float(expit(self.baseline + self.contributions(text, follows).sum()))


def fit_with_follows(text: np.ndarray, training: Sequence[Seed]) -> Regression | None:
    """On the accounts whose follows are known, or else it would learn whose follows the operator collected."""
    places = [place for place, seed in enumerate(training) if seed.follows is not None]
    known = [training[place] for place in places]
    listed = np.array([seed.listed for seed in known], dtype=bool)
    if min(listed.sum(), (~listed).sum()) < FEWEST_WITH_FOLLOWS or not (targets := most_followed(known)):
        return None
    return Regression.fit(text[places], listed, [seed.follows for seed in known], targets)


@dataclass(frozen=True)
class Scorer:
    text: Regression
    combined: Regression | None

    def regression(self, follows: Follows) -> Regression:
        return self.combined if self.combined and follows is not None else self.text

    def score(self, text: np.ndarray, follows: Follows) -> float:
        return self.regression(follows).score(text, follows)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Scorer":
        saved = json.loads((folder / FILE).read_bytes())
        return cls(Regression(**saved["text"]), Regression(**saved["combined"]) if saved["combined"] else None)
