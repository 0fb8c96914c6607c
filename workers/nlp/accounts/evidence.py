"""Whether an account's own posts justify a proposal, and the evidence that a moderator is shown."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from workers.nlp import topics
from workers.nlp.accounts import features
from workers.nlp.accounts.features import NO_TOPIC, Follows, PostTopics
from workers.nlp.accounts.regression import Regression, Scorer
from workers.nlp.accounts.signal import Signal
from workers.nlp.batching import BatchProgress
from workers.nlp.contract import ModelError

TELLING = 0.5  # a post on the topic with a higher signal counts against its author
LEAST_TEXT_SCORE = 0.5  # so that follows can add to a case, and never make one
MOST_CITED, MOST_CONTRARY = 5, 3
THIN_POSTS, THIN_ON_TOPIC = 20, 5
NAMED_FOLLOWS = 8
OTHER_TOPICS, WORDS_PER_TOPIC = 3, 6
# In the order of `features.text_features`: each in plain words, and by name. Usual is the training accounts' mean.
_TEXT_WORDS = (
    ("Its posts touch on the topic {} than usual", "Mean topic posterior"),
    ("Its most on-topic post is {} clearly on the topic than usual", "Highest topic posterior"),
    ("It posts on the topic {} often than usual", "Share of posts in the topic"),
    ("Its posts on the topic read {} like the rhetoric than usual", "Mean signal inside the topic"),
    ("Its other posts read {} like the rhetoric than usual", "Mean signal outside the topic"),
    ("Its most telling post reads {} like the rhetoric than usual", "Highest signal"),
)


@dataclass(frozen=True)
class ScoredAccount:
    """One account's scores and evidence. Posts are given as indices into its latest posts."""

    scorer: Scorer
    post_topics: PostTopics
    signal: np.ndarray
    follows: Follows
    left_out: frozenset[int] = frozenset()

    def without(self, posts: Collection[int]) -> "ScoredAccount":
        """As if it had not written these telling posts."""
        return replace(self, left_out=frozenset(posts))

    @cached_property
    def features(self) -> np.ndarray:
        if not (kept := [post for post in range(len(self.signal)) if post not in self.left_out]):
            return np.zeros(len(_TEXT_WORDS))
        return features.text_features(self.post_topics.select(kept), self.signal[kept])

    @cached_property
    def score(self) -> float:
        return self.scorer.score(self.features, self.follows)

    @cached_property
    def text_score(self) -> float:
        return self.scorer.text.score(self.features)

    @cached_property
    def telling(self) -> list[int]:
        """Posts with a high signal, strongest first. Only on the topic: a high signal elsewhere may be just style."""
        order = (int(post) for post in np.argsort(-self.signal, kind="stable") if post not in self.left_out)
        return [post for post in order if self.post_topics.inside[post] and self.signal[post] > TELLING]

    @cached_property
    def contrary(self) -> list[int]:
        """Posts on the topic with a low signal, lowest first."""
        order = np.argsort(self.signal, kind="stable")
        return [int(post) for post in order if self.post_topics.inside[post] and self.signal[post] <= TELLING]

    @property
    def is_outnumbered(self) -> bool:
        """A rebuttal quotes what it answers, so a few telling posts among many others on the topic say little."""
        return len(self.telling) < len(self.contrary)

    @property
    def rests_on_follows(self) -> bool:
        return self.text_score < LEAST_TEXT_SCORE

    def explanation(self) -> dict[str, Any]:
        regression = self.scorer.regression(self.follows)
        parts = regression.contributions(self.features, self.follows)
        text: list[dict[str, Any]] = [
            _contribution("text", words.format("more" if value > usual else "less"), weight)
            | {"feature": f"{name}: {value:.2f}, against a mean of {usual:.2f}"}
            for (words, name), value, usual, weight in zip(
                _TEXT_WORDS, self.features, regression.means, parts, strict=False
            )
        ]
        text.sort(key=lambda each: -each["weight"])
        follows = _follow_contributions(regression, parts[len(_TEXT_WORDS) :], self.follows)
        return {"baseline": regression.baseline, "contributions": text + follows, "text_score": self.text_score}

    def cautions(self, threshold: float) -> list[str]:
        cautions = thin_data(len(self.signal))
        on_topic = int(self.post_topics.inside.sum())
        if on_topic < THIN_ON_TOPIC:
            cautions.append(f"Only {on_topic} of its posts are on the topic.")
        if self.contrary:
            cautions.append(
                f"The model finds nothing telling in {len(self.contrary)} of its {on_topic} posts on the topic."
            )
        if self.follows is None:
            cautions.append("Whom it follows is not known, so the model went by its posts alone.")
        elif self.text_score < threshold:
            cautions.append("Its posts alone were not enough for a proposal. Whom it follows tipped the balance.")
        return cautions


def thin_data(posts: int) -> list[str]:
    return [f"There are only {posts} posts to go on."] if posts < THIN_POSTS else []


def other_topics(model: topics.Model, chosen: Sequence[int], account: ScoredAccount) -> list[dict[str, Any]]:
    """What else the account posts about. Topics close to a chosen one are left out."""
    subject = {word for topic in chosen for word in model.words(topic)}
    core = {word for topic in chosen for word in model.words(topic, WORDS_PER_TOPIC)}
    likeliest = account.post_topics.topics[: len(account.signal)]
    found = []
    for other, posts in Counter(int(each) for each in likeliest if each not in (NO_TOPIC, *chosen)).most_common():
        words = model.words(other)
        is_alike = set(words[:WORDS_PER_TOPIC]) & subject or set(words) & core
        if not is_alike and account.signal[likeliest == other].mean() <= TELLING:
            found.append({"words": list(words[:WORDS_PER_TOPIC]), "posts": posts})
    return found[:OTHER_TOPICS]


def _contribution(kind: str, words: str, weight: float, account: str | None = None) -> dict[str, Any]:
    return {"kind": kind, "words": words, "weight": float(weight), "account": account}


def _follow_contributions(regression: Regression, parts: np.ndarray, follows: Follows) -> list[dict[str, Any]]:
    """Follows that lower the score are summed and never named: their names would hint at who is trans-friendly."""
    followed = set(follows or ())
    pairs = sorted(zip(parts.tolist(), regression.targets, strict=True), reverse=True)
    raising = [(weight, target) for weight, target in pairs if target in followed and weight > 0]
    sums = {
        "Other accounts that it follows ({:,})": [weight for weight, _ in raising[NAMED_FOLLOWS:]],
        "Follows that count in its favour ({:,})": [w for w, target in pairs if target in followed and w <= 0],
        "Popular accounts that it does not follow ({:,})": [w for w, to in pairs if to not in followed],
    }
    return [
        *(_contribution("follows", f"Follows {target}", weight, target) for weight, target in raising[:NAMED_FOLLOWS]),
        *(_contribution("follows", words.format(len(each)), sum(each)) for words, each in sums.items() if each),
    ]


@dataclass(frozen=True)
class AccountScorer:
    topic_model: topics.Model
    chosen: Sequence[int]
    signal: Signal
    scorer: Scorer

    @classmethod
    def load(cls, topic_model: topics.Model, chosen: Sequence[int], base: str, folder: Path) -> "AccountScorer":
        try:
            return cls(topic_model, chosen, Signal.load(base, folder), Scorer.load(folder))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError("The account model's files are missing or damaged. Train it again.") from error

    def read(
        self, timelines: Sequence[Sequence[str]], follows: Sequence[Follows], report: BatchProgress | None = None
    ) -> list[ScoredAccount]:
        """A timeline is an account's latest posts, at least one."""
        return [
            ScoredAccount(self.scorer, features.place(self.topic_model, self.chosen, texts), signal, followed)
            for texts, signal, followed in zip(
                timelines, self.signal.read_each(timelines, report), follows, strict=True
            )
        ]

    def are_telling(self, texts: Sequence[str], report: BatchProgress | None = None) -> np.ndarray:
        telling = features.place(self.topic_model, self.chosen, texts).inside
        telling[telling] = self.signal.read(list(compress(texts, telling)), report) > TELLING
        return telling
