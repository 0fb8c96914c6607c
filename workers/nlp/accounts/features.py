"""The features of one account's posts and follows (the paper's section 4.3)."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from workers.nlp import topics

LATEST = 100
MOST_FOLLOWED = 1000
NO_TOPIC = -1
TOPIC_FEATURES, SIGNAL_FEATURES = slice(0, 3), slice(3, 6)

Follows = Collection[str] | None  # None: not known, which is not the same as following nobody


@dataclass(frozen=True)
class Seed:
    """An account on a seed list. Only `listed` is ever a target; `group` serves the aggregate error rates."""

    group: str
    texts: Sequence[str]  # the newest first
    follows: Follows

    @property
    def listed(self) -> bool:
        return self.group == "listed"


@dataclass(frozen=True)
class PostTopics:
    """For each post: its likeliest topic, whether that is a chosen one, and the chosen ones' posterior together."""

    topics: np.ndarray
    inside: np.ndarray
    posterior: np.ndarray

    @classmethod
    def of(cls, posteriors: np.ndarray, chosen: Sequence[int]) -> "PostTopics":
        best = likeliest(posteriors)
        return cls(best, np.isin(best, chosen), posteriors[:, list(chosen)].sum(1))

    def select(self, posts: Sequence[int]) -> "PostTopics":
        return PostTopics(*(values[list(posts)] for values in (self.topics, self.inside, self.posterior)))


def likeliest(posteriors: np.ndarray) -> np.ndarray:
    return np.where(posteriors.any(1), posteriors.argmax(1), NO_TOPIC)


def place(model: topics.Model, chosen: Sequence[int], texts: Sequence[str]) -> PostTopics:
    return PostTopics.of(model.posteriors(texts), chosen)


def place_held_out(model: topics.Model, chosen: Sequence[int], seed: Seed) -> PostTopics:
    """A training account, placed as a stranger would be.

    The mixture was fitted on the listed accounts, so their own counts would pull their posts into its topics, and the
    regression would learn a difference that no new account shows.
    """
    return PostTopics.of(model.held_out_posteriors(seed.texts, presumed_fitted=seed.listed), chosen)


def text_features(post_topics: PostTopics, signal: np.ndarray) -> np.ndarray:
    """The paper's six, over the latest posts, of which `signal` has one value each."""
    posterior, inside = post_topics.posterior[: len(signal)], post_topics.inside[: len(signal)]
    means = [part.mean() if len(part) else 0.0 for part in (signal[inside], signal[~inside])]
    return np.array([posterior.mean(), posterior.max(), inside.mean(), *means, signal.max()])


def most_followed(training: Sequence[Seed]) -> list[str]:
    overall = Counter(target for seed in training for target in seed.follows or ())
    by_listed = Counter(target for seed in training if seed.listed for target in seed.follows or ())
    chosen = {
        target
        for counts in (overall, by_listed)
        for target, _ in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:MOST_FOLLOWED]
    }
    # With one follower, a target would stand for that single training account.
    return sorted(target for target in chosen if overall[target] > 1)


def follow_features(follows: Sequence[Follows], targets: Sequence[str]) -> sparse.csr_array:
    columns = {target: column for column, target in enumerate(targets)}
    rows = [sorted(columns[target] for target in each or () if target in columns) for each in follows]
    marked = np.array([column for row in rows for column in row], dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(marked)), marked, starts), shape=(len(rows), len(targets)))
