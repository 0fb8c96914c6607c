"""The `address` tagger: a logistic regression on a frozen model's hidden states, plus a wide set of slot words."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from workers.nlp.address.answers import ADDRESS, label_of, scored, usable
from workers.nlp.address.examples import written_examples
from workers.nlp.address.features import FEATURES_VERSION, cached_features, read_features
from workers.nlp.address.tidying import tidy_slot
from workers.nlp.bases import Head, load_base
from workers.nlp.contract import Example, ModelError, ScoredAnswer, Trained, Training, VersionSpec
from workers.nlp.storing import BASE_CHANGED, reading_files

WEIGHTS_FILE = "probe.npz"
INVERSE_PENALTY = 0.005
WORDS_WEIGHT = 0.3
FINAL_WEIGHT = 2.0  # a project's own text and conventions count for more than a written example
FOLDS = 5


@dataclass(frozen=True)
class Probe:
    weights: np.ndarray
    bias: float

    @classmethod
    def fit(cls, rows: np.ndarray, is_address: np.ndarray, importance: np.ndarray) -> "Probe":
        states = rows[:, 1:]
        mean, spread = states.mean(axis=0), states.std(axis=0) + 1e-6
        regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
        regression.fit((states - mean) / spread, is_address, sample_weight=importance)
        weights = regression.coef_[0] / spread
        # The first feature, the words' log odds, has a fixed weight. Fitted among thousands, it would get almost none.
        return cls(np.concatenate([[WORDS_WEIGHT], weights]), float(regression.intercept_[0] - weights @ mean))

    def answers(self, rows: np.ndarray) -> list[ScoredAnswer]:
        if rows.shape[1] != len(self.weights):
            raise ModelError(BASE_CHANGED)
        return [scored(probability) for probability in expit(rows @ self.weights + self.bias)]


class AddressTagger:
    def __init__(self, version: VersionSpec) -> None:
        with reading_files(), (version.folder / WEIGHTS_FILE).open("rb") as file:
            saved = np.load(file)
            features_version, self.probe = int(saved["recipe"]), Probe(saved["weights"], float(saved["bias"]))
        if features_version != FEATURES_VERSION:
            raise ModelError("This tagger version was made by another release of Doubleread. Train the tagger again.")
        self.base = load_base(version.base, Head.MASKED_LM)

    def predict(self, examples: Sequence[Example]) -> list[ScoredAnswer]:
        return self.probe.answers(read_features(self.base, [tidy_slot(example) for example in examples]))


load = AddressTagger


def train(training: Training) -> Trained:
    version, progress = training.version, training.progress
    rng = random.Random(training.seed)
    finals = usable(training.finals)
    examples = written_examples()
    example_slots, final_slots = [tidy_slot(e) for e in examples], [tidy_slot(final) for final in finals]

    progress(0, 0, "Loading the base model")
    base = load_base(version.base, Head.MASKED_LM)
    example_rows = cached_features(
        base, example_slots, training.cache, lambda done, total: progress(done, total, "Reading the examples")
    )
    final_rows = read_features(base, final_slots, lambda done, total: progress(done, total, "Reading the finals"))
    rows = np.concatenate([example_rows, final_rows])
    is_address = np.array([label_of(example) == ADDRESS for example in [*examples, *finals]])
    importance = np.array([1.0] * len(examples) + [FINAL_WEIGHT] * len(finals))

    # The examples are in every fit, so there are both classes however few or one-sided the finals are.
    folds = np.array([-1] * len(examples) + _folds(finals, rng))
    fold_count = int(folds.max()) + 1
    held_out: dict[int, ScoredAnswer] = {}
    for fold in range(fold_count):
        progress(fold, fold_count + 1, "Cross-validating")
        out = folds == fold
        answers = Probe.fit(rows[~out], is_address[~out], importance[~out]).answers(rows[out])
        held_out.update(zip(np.flatnonzero(out) - len(examples), answers, strict=True))
    progress(fold_count, fold_count + 1, "Fitting")
    probe = Probe.fit(rows, is_address, importance)
    np.savez(version.folder / WEIGHTS_FILE, recipe=FEATURES_VERSION, weights=probe.weights, bias=probe.bias)
    return Trained(
        method=_method(len(examples), fold_count),
        learned_from=len(finals),
        held_out=[({"label": label_of(final)}, held_out[i].answer) for i, final in enumerate(finals)],
    )


def _folds(finals: Sequence[Example], rng: random.Random) -> list[int]:
    """Finals with the same text share a fold, so that none is scored by a probe that was fitted on the same text."""
    texts = sorted({final.text for final in finals})
    rng.shuffle(texts)
    fold_of = {text: place % FOLDS for place, text in enumerate(texts)}
    return [fold_of[final.text] for final in finals]


def _method(examples: int, folds: int) -> str:
    if not folds:
        return f"Fitted on {examples} model-written examples; there were no finals to learn from or to score against."
    if folds == 1:
        return f"The probe that scored the finals was fitted on {examples} model-written examples alone."
    return (
        f"{folds}-fold cross-validation on the finals: each was predicted by a probe fitted on the other folds "
        f"and {examples} model-written examples."
    )
