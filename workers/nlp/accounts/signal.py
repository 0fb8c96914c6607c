"""The signal classifier (section 4.2): does a post read like the listed accounts' posts on the topic?"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from workers.nlp.accounts.features import PostTopics, Seed
from workers.nlp.bases import Head, load_base
from workers.nlp.batching import BatchProgress
from workers.nlp.classifier import network
from workers.nlp.contract import Context, ModelError
from workers.nlp.fitting import Schedule
from workers.nlp.storing import load_json, save_json

EPOCHS, BATCH_SIZE, LEARNING_RATE = 4, 32, 2e-5  # the paper's, for a million posts
# (narrowest hidden size, learning rate, fewest steps). A narrow encoder needs more of both.
SIZES = ((768, LEARNING_RATE, 80), (256, 1e-4, 80), (0, 2e-3, 300))
FEWEST_POSITIVE, FEWEST_ORDINARY = 5, 100
POSTS_FOR_CALIBRATION = 250  # of each class
LESSON_REPEATS = 3  # two moderators' word on a post is surer than a label inherited from its author
NO_SEED = -1  # the author of a lesson by an account that is on no list
SCALE_FILE = "signal.json"
CLASSES = ("other", "listed")  # "other" is the background class: see `classifier.pooling`


@dataclass(frozen=True)
class Settings:
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    max_posts: int = 20_000
    folds: int = 3
    seed: int = 0


@dataclass(frozen=True)
class TrainingPost:
    author: int  # an index into the training accounts
    text: str
    positive: bool


@dataclass(frozen=True)
class Signal:
    """The classifier, with the slope and intercept that turn its log odds into a calibrated probability."""

    classifier: network.Classifier
    slope: float
    intercept: float

    def read(self, texts: Sequence[str], report: BatchProgress | None = None) -> np.ndarray:
        return expit(self.log_odds(texts, report))

    def log_odds(self, texts: Sequence[str], report: BatchProgress | None = None) -> np.ndarray:
        return self.slope * _log_odds(self.classifier, texts, report) + self.intercept

    def read_each(self, timelines: Sequence[Sequence[str]], report: BatchProgress | None = None) -> list[np.ndarray]:
        """Several accounts in one pass, which fills the batches better."""
        values = self.read([text for texts in timelines for text in texts], report)
        return np.split(values, np.cumsum([len(texts) for texts in timelines]))[:-1]

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)
        save_json({"slope": self.slope, "intercept": self.intercept}, folder / SCALE_FILE)

    @classmethod
    def load(cls, base: str, folder: Path) -> "Signal":
        return cls(network.Classifier.load(base, folder, CLASSES), **load_json(folder / SCALE_FILE))


def weak_labels(training: Sequence[Seed], post_topics: Sequence[PostTopics], settings: Settings) -> list[TrainingPost]:
    """The topic's posts by listed accounts, against everyone else's on the topic and a sample of their others."""
    positive: list[TrainingPost] = []
    on_topic: list[TrainingPost] = []
    ordinary: list[TrainingPost] = []
    for author, (seed, where) in enumerate(zip(training, post_topics, strict=True)):
        for text, inside in zip(seed.texts, where.inside, strict=True):
            if not seed.listed:
                (on_topic if inside else ordinary).append(TrainingPost(author, text, False))
            elif inside:
                positive.append(TrainingPost(author, text, True))
    rng = random.Random(settings.seed)
    ordinary = rng.sample(ordinary, min(len(ordinary), max(len(positive), FEWEST_ORDINARY)))
    posts: list[TrainingPost] = []
    # The cap is shared evenly, and what a scarce kind leaves over goes to the others.
    for done, kind in enumerate(sorted((positive, on_topic, ordinary), key=len)):
        posts += rng.sample(kind, min(len(kind), (settings.max_posts - len(posts)) // (3 - done)))
    authors = {post.author for post in posts if post.positive}
    if len(positive) < FEWEST_POSITIVE or len(authors) < 2:
        raise ModelError(
            f"The signal classifier needs at least {FEWEST_POSITIVE} posts in the topic, by two or more listed "
            f"training accounts, and has {len(positive)} by {len(authors)}. Pick more topics or import more posts."
        )
    return posts


def with_lessons(posts: Sequence[TrainingPost], lessons: Sequence[TrainingPost]) -> list[TrainingPost]:
    """What moderators agreed of a text replaces its weak label, and is never dropped for the cap on posts."""
    judged = {lesson.text for lesson in lessons}
    return [*(post for post in posts if post.text not in judged), *list(lessons) * LESSON_REPEATS]


def folds(training: Sequence[Seed], posts: Sequence[TrainingPost], count: int) -> list[list[int]]:
    """Whole accounts, dealt out so that each fold has its share of every list and of the training posts."""
    posts_by = Counter(post.author for post in posts)
    order = sorted(range(len(training)), key=lambda author: (training[author].group, -posts_by[author]))
    return [order[fold::count] for fold in range(count)]


def schedule(settings: Settings, posts: int, width: int) -> Schedule:
    """The paper's would give a small corpus too few steps to learn in."""
    batch_size = BATCH_SIZE if posts >= 2000 else 16 if posts >= 500 else 8
    rate, steps = next((rate, steps) for least, rate, steps in SIZES if width >= least)
    return Schedule(EPOCHS, batch_size, rate).adjusted(asdict(settings), rows=posts, fewest_steps=steps)


def train(base: str, posts: list[TrainingPost], settings: Settings, context: Context) -> Signal:
    if len({post.positive for post in posts}) < 2:
        raise ModelError(
            "Too few accounts supply the training posts. Allow more training posts, or import more accounts."
        )
    encoder = load_base(base, Head.NONE)
    texts, targets = [post.text for post in posts], [[int(post.positive)] for post in posts]
    chosen = schedule(settings, len(posts), encoder.width)
    classifier = network.fine_tune(encoder, texts, targets, labels=CLASSES, schedule=chosen, context=context)
    return _calibrated(classifier, posts, settings.seed, lambda *step: context.progress(0, 0, "Scaling"))


def _calibrated(classifier: network.Classifier, posts: list[TrainingPost], seed: int, report: BatchProgress) -> Signal:
    """Platt's scaling with both classes weighed alike.

    It makes 0.5 mean the same whatever the lists' sizes, and the folds' classifiers comparable with the final one.
    """
    rng, sample = random.Random(seed), []
    for positive in (True, False):
        kind = [post for post in posts if post.positive == positive]
        sample += rng.sample(kind, min(len(kind), POSTS_FOR_CALIBRATION))
    odds = _log_odds(classifier, [post.text for post in sample], report)
    centre, spread = odds.mean(), max(odds.std(), 1e-3)
    fitted = LogisticRegression(class_weight="balanced")
    fitted.fit(((odds - centre) / spread)[:, None], [post.positive for post in sample])
    slope = float(fitted.coef_[0, 0] / spread)
    return Signal(classifier, slope, float(fitted.intercept_[0] - slope * centre))


def _log_odds(classifier: network.Classifier, texts: Sequence[str], report: BatchProgress | None) -> np.ndarray:
    scores = classifier.scores(texts, report).double().numpy()
    return scores[:, 1] - scores[:, 0]
