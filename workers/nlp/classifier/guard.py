"""The guarded recipe: the fine-tuned classifier's score, joined with a probe for the author's stance.

The classifier knows the project's own line, but on text unlike its finals it goes by the subject, and takes a reply
for what it answers. So the probe always has a say, and the classifier as far as a text resembles the finals.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import compress, islice
from pathlib import Path

import numpy as np
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from workers.nlp import stance, storing
from workers.nlp.classifier import pooling
from workers.nlp.classifier.network import Classifier, Targets
from workers.nlp.contract import ModelError, Progress, Training
from workers.nlp.stance.probe import Probe
from workers.nlp.stance.reader import Reader, can_read, load_reader

FILE = "guard.json"
MOST_OF_A_SIDE, FEWEST_OF_A_SIDE = 150, 3  # of the finals that the probe learns from
LEAST_AUC = 0.6  # of the pairs' probe on the finals. Below it, their labels are about something else
# Of the classifier's log-odds, which are overconfident. Its flag counts for less than its doubt.
WEIGHT_FOR, WEIGHT_AGAINST = 0.3, 0.6
# Added to the probe's log-odds. On benchmarks/stance/dev.txt it finds 4 more of 60 claims, and flags 1 more reply.
LEANING = 0.5
PASSAGES_READ = 3  # of a long text: with each one more, some passage would be flagged by chance

_HATE = re.compile(r"(\b|_)(hate|terf)|phob(ic|ia)|racis|sexis[mt]|misogyn|bigot|antisemit|essentialis|^rhetoric$")
_AGAINST_HATE = re.compile(r"(no[nt]?|anti)[\W_]?(hate|racis|sexis)|counter|quot|in.group|reclaim|support")


class Unguarded(Exception):
    """Why a version of a project about hate has the plain recipe. The message ends a sentence."""


def hostile_labels(training: Training) -> list[bool] | None:
    """For each label, whether it means hostility. None if the guard is not for this training."""
    recipe, names = training.version.settings.get("recipe", "auto"), [label.casefold() for label in training.labels]
    harmless = [pooling.background_by_name([name]) == 0 or bool(_AGAINST_HATE.match(name)) for name in names]
    hostile = [not each for each in harmless]
    named = [each and bool(_HATE.search(name)) for each, name in zip(hostile, names, strict=True)]
    if any(named) and not (training.subject and any(harmless)):
        hostile = named
    elif recipe == "auto" and not training.subject:
        return None
    if recipe == "guarded" and (training.multi_label or all(hostile) or not any(hostile)):
        raise ModelError('The guarded recipe needs one label a text, and a label such as "none" beside the others.')
    return None if recipe == "paper" or training.multi_label else hostile


@dataclass(frozen=True)
class Plan:
    """All that can fail, done before the long training."""

    reader: Reader
    hostile: list[bool]
    texts: list[str]
    truth: np.ndarray
    is_asked_for: bool

    @classmethod
    def make(cls, training: Training, hostile: list[bool], texts: Sequence[str], targets: Targets) -> "Plan":
        """The training's lessons are the last of `texts`, and are taken first."""
        if (name := stance.model_name()) is None:
            raise Unguarded(f"{stance.VARIABLE} is off")
        if all(hostile) or not any(hostile):
            raise Unguarded('it needs a label such as "none" beside the others')
        finals = len(texts) - len(training.lessons)
        order = [*range(finals, len(texts)), *random.Random(training.seed).sample(range(finals), finals)]
        sides = []
        for side in True, False:
            places = (place for place in order if any(hostile[label] for label in targets[place]) == side)
            sides.append([*islice(filter(can_read, (texts[place] for place in places)), MOST_OF_A_SIDE)])
        if min(map(len, sides)) < FEWEST_OF_A_SIDE:
            raise Unguarded(f"it needs {FEWEST_OF_A_SIDE} hostile and {FEWEST_OF_A_SIDE} harmless finals in English")
        training.progress(0, 0, f"Loading {name}, which is downloaded on first use")
        truth = np.repeat([True, False], [len(side) for side in sides])
        is_asked_for = training.version.settings.get("recipe") == "guarded"
        return cls(load_reader(name), hostile, sides[0] + sides[1], truth, is_asked_for)

    def fit(self, classifier: Classifier, progress: Progress) -> "Guard":
        reader = self.reader
        pairs, truth_of_pairs = reader.pairs(progress)
        passages = [_likeliest(reader, classifier, self.hostile, text)[0] for text in self.texts]
        own = reader.features(passages, progress)
        auc = roc_auc_score(self.truth, reader.probe.log_odds(own))
        if auc < LEAST_AUC and not self.is_asked_for:
            raise Unguarded(f"the stance model does not tell the labels apart (AUC {auc:.2f} on {len(own)} texts)")
        features = np.concatenate([pairs, own])
        hostility = Probe.fit(features, np.concatenate([truth_of_pairs, self.truth]))
        return Guard(reader, self.hostile, hostility, Probe.fit(features, np.arange(len(features)) >= len(pairs)))


@dataclass(frozen=True)
class Guard:
    reader: Reader
    hostile: list[bool]  # by label
    hostility: Probe
    familiarity: Probe  # whether a text is more like the finals than like the matched pairs

    def probabilities(
        self, classifier: Classifier, texts: Sequence[str], progress: Progress | None = None
    ) -> np.ndarray:
        """Texts by classes. The classifier alone chooses among the hostile labels, and judges other languages."""
        scores = classifier.scores(texts).double().numpy()
        margins = _margins(scores, self.hostile)
        places = [*compress(range(len(texts)), map(can_read, texts))]
        found = [(n, each) for n in places for each in _likeliest(self.reader, classifier, self.hostile, texts[n])]
        owners, features = [n for n, _ in found], self.reader.features([each for _, each in found], progress)
        weighted = margins * np.where(margins > 0, WEIGHT_FOR, WEIGHT_AGAINST)
        each = self.hostility.log_odds(features) + LEANING + self.familiarity.probabilities(features) * weighted[owners]
        joined = margins.copy()
        joined[places] = -np.inf
        np.maximum.at(joined, np.array(owners, dtype=int), each)
        return softmax(scores + np.outer(joined - margins, self.hostile), axis=1)

    def save(self, folder: Path) -> None:
        probes = [asdict(self.hostility), asdict(self.familiarity)]
        design = {"model": self.reader.base.name, "digest": self.reader.digest, "hostile": self.hostile}
        storing.save_json(design | {"probes": probes}, folder / FILE)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / FILE).exists()

    @classmethod
    def load(cls, folder: Path) -> "Guard":
        with storing.reading_files():
            design = storing.load_json(folder / FILE)
            name, digest, hostile = design["model"], design["digest"], design["hostile"]
            hostility, familiarity = (Probe(**each) for each in design["probes"])
        # A copy that an administrator names serves in place of the model that it was trained with.
        reader = load_reader(stance.model_name() or name)
        if reader.digest != digest:
            raise ModelError(
                f'This version was trained with the stance model "{name}", and "{reader.base.name}" has other weights. '
                f"Train it again, or name that model in {stance.VARIABLE}."
            )
        return cls(reader, hostile, hostility, familiarity)


def _margins(scores: np.ndarray, hostile: Sequence[bool]) -> np.ndarray:
    """By how much the best hostile label leads the best of the others."""
    among = np.array(hostile)
    return scores[:, among].max(1) - scores[:, ~among].max(1)


def _likeliest(reader: Reader, classifier: Classifier, hostile: Sequence[bool], text: str) -> list[str]:
    """The passages that the classifier finds most hostile, the worst first."""
    if len(passages := reader.passages(text)) == 1:
        return passages
    order = np.argsort(-_margins(classifier.scores(passages).numpy(), hostile), kind="stable")
    return [passages[place] for place in order[:PASSAGES_READ]]
