"""From seed accounts to a saved model and its evaluation. Test accounts are read only once all is fitted."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from workers.nlp import topics
from workers.nlp.accounts import evaluation, features, signal
from workers.nlp.accounts.features import LATEST, SIGNAL_FEATURES, TOPIC_FEATURES, PostTopics, Seed
from workers.nlp.accounts.regression import FEWEST_WITH_FOLLOWS, Regression, Scorer, fit_with_follows
from workers.nlp.checkpoint import NO_CHECKPOINT, Checkpoint
from workers.nlp.contract import Context, ModelError, Progress

ACCOUNTS_READ_TOGETHER = 32
NARROW_FROM = 100  # test accounts per list
FEW_ON_TOPIC = 20
WEAK_AUC = 0.7
MOST_NGRAMS = 200_000


def train(
    training: Sequence[Seed],
    test: Sequence[Seed],
    *,
    topic_model: topics.Model,
    chosen: Sequence[int],
    base: str,
    settings: signal.Settings,
    folder: Path,
    progress: Progress,
    lessons: Sequence[signal.TrainingPost] = (),
    record_loss: Callable[[float], None] = lambda loss: None,
    checkpoint: Checkpoint = NO_CHECKPOINT,
) -> dict[str, Any]:
    """Fill the folder, and return the evaluation. `chosen` are topics, which together are the paper's one."""
    for side, seeds in (("training", training), ("test", test)):
        if len({seed.listed for seed in seeds}) < 2:
            raise ModelError(f"The {side} accounts with posts must include listed ones and others. Import more.")
    post_topics = _assign_topics(training, lambda seed: features.place_held_out(topic_model, chosen, seed), progress)
    posts = signal.with_lessons(signal.weak_labels(training, post_topics, settings), lessons)
    progress(0, 0, f"Loading {base}, which is downloaded on first use")
    text = _cross_fitted(training, post_topics, posts, base, settings, progress, checkpoint)
    context = Context(settings.seed, _named(progress, "Final training"), record_loss, checkpoint)
    classifier = signal.train(base, posts, settings, context)
    classifier.save(folder)
    progress(0, 0, "Weighing posts and follows")
    listed = np.array([seed.listed for seed in training])
    scorer = Scorer(Regression.fit(text, listed), fit_with_follows(text, training))
    scorer.save(folder)

    reading = _named(progress, "Reading the test accounts")
    test_topics = _assign_topics(test, lambda seed: features.place(topic_model, chosen, seed.texts), reading)
    test_text = _text_features(classifier, test, test_topics, reading)
    progress(0, 0, "Testing")
    scores = _scores(scorer, training, text, test, test_text, settings.seed)
    return {
        "accounts": {"test": len(test), "listed": sum(seed.listed for seed in test)},
        **evaluation.evaluate(scores, [seed.group for seed in test]),
        "warnings": _warnings(scorer, training, post_topics, text, test),
    }


def _named(progress: Progress, name: str) -> Progress:
    return lambda done, total, message: progress(done, total, name)


def _assign_topics(seeds: Sequence[Seed], place: Callable[[Seed], PostTopics], progress: Progress) -> list[PostTopics]:
    post_topics = []
    for done, seed in enumerate(seeds):
        progress(done, len(seeds), "Finding the topic's posts")
        post_topics.append(place(seed))
    return post_topics


def _text_features(
    classifier: signal.Signal, seeds: Sequence[Seed], post_topics: Sequence[PostTopics], progress: Progress
) -> np.ndarray:
    rows: list[np.ndarray] = []
    for start in range(0, len(seeds), ACCOUNTS_READ_TOGETHER):
        timelines = [seed.texts[:LATEST] for seed in seeds[start : start + ACCOUNTS_READ_TOGETHER]]
        for values in classifier.read_each(timelines, lambda *step: progress(len(rows), len(seeds), "Reading")):
            rows.append(features.text_features(post_topics[len(rows)], values))
    return np.array(rows)


def _cross_fitted(
    training: Sequence[Seed],
    post_topics: Sequence[PostTopics],
    posts: Sequence[signal.TrainingPost],
    base: str,
    settings: signal.Settings,
    progress: Progress,
    checkpoint: Checkpoint,
) -> np.ndarray:
    """Each account's features, by a classifier that saw none of its posts.

    A classifier remembers its training posts, so a regression fitted on their scores would trust it too far.
    """
    text = np.empty((len(training), SIGNAL_FEATURES.stop))
    for number, fold in enumerate(signal.folds(training, posts, settings.folds), 1):
        name, apart = f"Trial {number} of {settings.folds}", set(fold)
        part = checkpoint.part(f"fold {number}")
        if saved := part.restore():
            text[fold] = saved["features"]
        else:
            others = [post for post in posts if post.author not in apart]
            context = Context(settings.seed, _named(progress, f"{name}, training"), checkpoint=part)
            classifier = signal.train(base, others, settings, context)
            seeds, where = [training[n] for n in fold], [post_topics[n] for n in fold]
            text[fold] = _text_features(classifier, seeds, where, _named(progress, f"{name}, reading"))
        part.finish({"features": text[fold]})
    return text


def _scores(
    scorer: Scorer, training: Sequence[Seed], text: np.ndarray, test: Sequence[Seed], test_text: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    listed = np.array([each.listed for each in training])
    network = fit_with_follows(text[:, :0], training)

    def ablated(columns: slice) -> np.ndarray:
        regression = Regression.fit(text[:, columns], listed)
        return np.array([regression.score(row) for row in test_text[:, columns]])

    def by_follows(each: Seed) -> float:
        return network.score(np.empty(0), each.follows) if network and each.follows is not None else listed.mean()

    return {
        evaluation.RANDOM: np.random.default_rng(seed).random(len(test)),
        evaluation.BASELINE: _ngram_scores(training, listed, test),
        evaluation.TOPIC: ablated(TOPIC_FEATURES),
        evaluation.SIGNAL: ablated(SIGNAL_FEATURES),
        evaluation.TEXT: np.array([scorer.text.score(row) for row in test_text]),
        evaluation.NETWORK: np.array([by_follows(each) for each in test]),
        evaluation.ALL: np.array([scorer.score(row, each.follows) for row, each in zip(test_text, test, strict=True)]),
    }


def _ngram_scores(training: Sequence[Seed], listed: np.ndarray, test: Sequence[Seed]) -> np.ndarray:
    counter = CountVectorizer(ngram_range=(1, 2), min_df=2, max_features=MOST_NGRAMS, binary=True)
    counts = counter.fit_transform("\n".join(seed.texts[:LATEST]) for seed in training)
    regression = LogisticRegression(max_iter=1000).fit(counts, listed)
    return regression.predict_proba(counter.transform("\n".join(seed.texts[:LATEST]) for seed in test))[:, 1]


def _warnings(
    scorer: Scorer, training: Sequence[Seed], post_topics: Sequence[PostTopics], text: np.ndarray, test: Sequence[Seed]
) -> list[str]:
    warnings = []
    fewest = min(sum(seed.group == group for seed in test) for group in ("listed", "comparison", "control"))
    if fewest < NARROW_FROM:
        warnings.append(
            f"The model was tested on only {len(test):,} accounts, as few as {fewest} from one list, so its figures "
            f"are rough. To notice a few false alarms in a hundred takes about {NARROW_FROM * 10:,} accounts per list."
        )
    on_topic = sum(
        int(at.inside.sum()) for seed, at in zip(training, post_topics, strict=True) if seed.group == "comparison"
    )
    if on_topic < FEW_ON_TOPIC:
        warnings.append(
            "The comparison list has too few posts in this topic to show the model how others talk "
            "about it. It may take any talk of the subject for the rhetoric."
        )
    listed = [seed.listed for seed in training]
    if max(roc_auc_score(listed, feature) for feature in text[:, SIGNAL_FEATURES].T) < WEAK_AUC:
        warnings.append(
            "The model hardly tells the listed accounts' posts from others. Try more topics, more posts, another "
            "base model or longer training."
        )
    if scorer.combined is None:
        warnings.append(
            f"The model reads posts alone. Using follows too takes the follows of at least "
            f"{FEWEST_WITH_FOLLOWS} listed and {FEWEST_WITH_FOLLOWS} other training accounts, with some in common."
        )
    return warnings
