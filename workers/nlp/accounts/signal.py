"""The signal classifier (section 4.2): does a post read like the listed accounts' posts on the topic?"""

import json
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from workers.nlp.accounts.features import Placed, Seed
from workers.nlp.bases import Head, load_base
from workers.nlp.batching import Report
from workers.nlp.checkpoint import Checkpoint
from workers.nlp.classifier import network
from workers.nlp.contract import ModelError, Progress

EPOCHS, BATCH_SIZE, LEARNING_RATE = 4, 32, 2e-5  # the paper's, for a million posts
MOST_EPOCHS = 20
# By the encoder's least width: the learning rate and the fewest steps. A narrow encoder needs more of both.
PACES = ((768, LEARNING_RATE, 80), (256, 1e-4, 80), (0, 2e-3, 300))
FEWEST_POSITIVE, FEWEST_ORDINARY = 5, 100
LESSONS_FOR_SCALE = 250  # of each class
SCALE_FILE = "signal.json"
CLASSES = ("other", "listed")  # by its name the first is the background, so one telling window of a post is enough


@dataclass(frozen=True)
class Settings:
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    max_posts: int = 20_000
    folds: int = 3
    seed: int = 0


@dataclass(frozen=True)
class Lesson:
    author: int  # a place among the training accounts
    text: str
    positive: bool


@dataclass(frozen=True)
class Signal:
    classifier: network.Classifier
    slope: float
    intercept: float

    def read(self, texts: Sequence[str], report: Report | None = None) -> np.ndarray:
        return expit(self.slope * _log_odds(self.classifier, texts, report) + self.intercept)

    def read_each(self, timelines: Sequence[Sequence[str]], report: Report | None = None) -> list[np.ndarray]:
        """Several accounts in one pass, which fills the batches better."""
        values = self.read([text for texts in timelines for text in texts], report)
        return np.split(values, np.cumsum([len(texts) for texts in timelines]))[:-1]

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)
        scale = {"slope": self.slope, "intercept": self.intercept}
        (folder / SCALE_FILE).write_text(json.dumps(scale), encoding="utf-8")

    @classmethod
    def load(cls, base: str, folder: Path) -> "Signal":
        return cls(network.Classifier.load(base, folder, CLASSES), **json.loads((folder / SCALE_FILE).read_bytes()))


def weak_labels(training: Sequence[Seed], placed: Sequence[Placed], settings: Settings) -> list[Lesson]:
    """The topic's posts by listed accounts, against everyone else's on the topic and a sample of their others."""
    positive: list[Lesson] = []
    on_topic: list[Lesson] = []
    ordinary: list[Lesson] = []
    for author, (seed, where) in enumerate(zip(training, placed, strict=True)):
        for text, inside in zip(seed.texts, where.inside, strict=True):
            if not seed.listed:
                (on_topic if inside else ordinary).append(Lesson(author, text, False))
            elif inside:
                positive.append(Lesson(author, text, True))
    chance = random.Random(settings.seed)
    ordinary = chance.sample(ordinary, min(len(ordinary), max(len(positive), FEWEST_ORDINARY)))
    lessons: list[Lesson] = []
    # The cap is shared evenly, and what a scarce kind leaves over goes to the others.
    for done, kind in enumerate(sorted((positive, on_topic, ordinary), key=len)):
        lessons += chance.sample(kind, min(len(kind), (settings.max_posts - len(lessons)) // (3 - done)))
    authors = {lesson.author for lesson in lessons if lesson.positive}
    if len(positive) < FEWEST_POSITIVE or len(authors) < 2:
        raise ModelError(
            f"The signal classifier needs at least {FEWEST_POSITIVE} posts in the topic, by two or more listed "
            f"training accounts, and has {len(positive)} by {len(authors)}. Pick a larger topic or import more posts."
        )
    return lessons


def folds(training: Sequence[Seed], lessons: Sequence[Lesson], count: int) -> list[list[int]]:
    """Whole accounts, dealt out so that each fold has its share of every list and of the lessons."""
    taught = Counter(lesson.author for lesson in lessons)
    order = sorted(range(len(training)), key=lambda author: (training[author].group, -taught[author]))
    return [order[fold::count] for fold in range(count)]


def schedule(settings: Settings, lessons: int, width: int) -> tuple[int, int, float]:
    """Epochs, batch size and learning rate. The paper's would give a small corpus too few steps to learn in."""
    batch_size = settings.batch_size or (BATCH_SIZE if lessons >= 2000 else 16 if lessons >= 500 else 8)
    rate, steps = next((rate, steps) for least, rate, steps in PACES if width >= least)
    enough = math.ceil(steps / math.ceil(lessons / batch_size))
    return settings.epochs or min(MOST_EPOCHS, max(EPOCHS, enough)), batch_size, settings.learning_rate or rate


def train(
    base: str,
    lessons: Sequence[Lesson],
    settings: Settings,
    progress: Progress,
    record_loss: Callable[[float], None] = lambda loss: None,
    checkpoint: Checkpoint | None = None,
) -> Signal:
    positives = sum(lesson.positive for lesson in lessons)
    if not 0 < positives < len(lessons):
        raise ModelError(
            "Too few accounts supply the training posts. Allow more training posts, or import more accounts."
        )
    width = load_base(base, Head.NONE).model.config.hidden_size
    epochs, batch_size, learning_rate = schedule(settings, len(lessons), width)
    classifier = network.fine_tune(
        base,
        [lesson.text for lesson in lessons],
        [[int(lesson.positive)] for lesson in lessons],
        classes=2,
        labels=CLASSES,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=settings.seed,
        progress=progress,
        record_loss=record_loss,
        checkpoint=checkpoint,
    )
    return _scaled(classifier, lessons, settings.seed, lambda *step: progress(0, 0, "Scaling"))


def _scaled(classifier: network.Classifier, lessons: Sequence[Lesson], seed: int, report: Report) -> Signal:
    """Platt's scaling with both classes weighed alike.

    It makes 0.5 mean the same whatever the lists' sizes, and the folds' classifiers comparable with the final one.
    """
    chance, sample = random.Random(seed), []
    for positive in (True, False):
        kind = [lesson for lesson in lessons if lesson.positive == positive]
        sample += chance.sample(kind, min(len(kind), LESSONS_FOR_SCALE))
    odds = _log_odds(classifier, [lesson.text for lesson in sample], report)
    centre, spread = odds.mean(), max(odds.std(), 1e-3)
    fitted = LogisticRegression(class_weight="balanced")
    fitted.fit(((odds - centre) / spread)[:, None], [lesson.positive for lesson in sample])
    slope = float(fitted.coef_[0, 0] / spread)
    return Signal(classifier, slope, float(fitted.intercept_[0] - slope * centre))


def _log_odds(classifier: network.Classifier, texts: Sequence[str], report: Report | None) -> np.ndarray:
    scores = classifier.scores(texts, report).double().numpy()
    return scores[:, 1] - scores[:, 0]
