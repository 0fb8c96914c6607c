"""Collapsed Gibbs sampling of the mixture, after Yin and Wang's GSDMM."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from workers.nlp.topics.corpus import PackedPosts

ALPHA = 0.1
BETA = 0.1
UNASSIGNED = -1
# Products are much cheaper than sums of logarithms. This many factors, each within 0.1 to 1e10, stay inside a double.
_BLOCK = 24


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    # Without NumPy's error model, the check for a zero divisor keeps the loops over topics from being vectorised.
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # a read-only installation has nowhere to cache
        return numba.njit(function, nogil=True, error_model="numpy")


@_compiled
def _weigh(post: np.ndarray, counts: np.ndarray, totals: np.ndarray, sizes: np.ndarray, work: np.ndarray) -> None:
    """Leave in `work[0]` numbers proportional to each topic's probability, given all other posts."""
    topics = len(sizes)
    smoothing = len(counts) * BETA
    for topic in range(topics):
        work[0, topic] = sizes[topic] + ALPHA
        work[1, topic] = 1.0
        work[2, topic] = 0.0
    repeats = 0
    for place in range(len(post)):
        if place and place % _BLOCK == 0:
            for topic in range(topics):
                work[2, topic] += np.log(work[0, topic] / work[1, topic])
                work[0, topic] = work[1, topic] = 1.0
        word = post[place]
        repeats = repeats + 1 if place and word == post[place - 1] else 0
        above, below = BETA + repeats, smoothing + place
        for topic in range(topics):
            work[0, topic] *= counts[word, topic] + above
            work[1, topic] *= totals[topic] + below
    for topic in range(topics):
        work[0, topic] /= work[1, topic]
    if len(post) > _BLOCK:
        highest = -np.inf
        for topic in range(topics):
            work[2, topic] += np.log(work[0, topic])
            highest = max(highest, work[2, topic])
        for topic in range(topics):
            work[0, topic] = np.exp(work[2, topic] - highest)


@_compiled
def _count(post: np.ndarray, topic: int, by: int, counts: np.ndarray, totals: np.ndarray, sizes: np.ndarray) -> None:
    sizes[topic] += by
    totals[topic] += by * len(post)
    for word in post:
        counts[word, topic] += by


@_compiled
def _count_all(
    words: np.ndarray, starts: np.ndarray, labels: np.ndarray, counts: np.ndarray, totals: np.ndarray, sizes: np.ndarray
) -> None:
    for index in range(len(labels)):
        if labels[index] != UNASSIGNED:
            _count(words[starts[index] : starts[index + 1]], labels[index], 1, counts, totals, sizes)


@_compiled
def _resample(
    words: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    sizes: np.ndarray,
    draws: np.ndarray,
    keep_topics: bool,
) -> None:
    work = np.empty((3, len(sizes)))
    for index in range(len(labels)):
        post = words[starts[index] : starts[index + 1]]
        if labels[index] != UNASSIGNED:
            if keep_topics and sizes[labels[index]] == 1:
                continue
            _count(post, labels[index], -1, counts, totals, sizes)
        _weigh(post, counts, totals, sizes, work)
        for topic in range(1, len(sizes)):
            work[0, topic] += work[0, topic - 1]
        target = draws[index] * work[0, -1]
        topic = 0
        while topic < len(sizes) - 1 and work[0, topic] <= target:
            topic += 1
        labels[index] = topic
        _count(post, topic, 1, counts, totals, sizes)


@_compiled
def _weigh_all(
    words: np.ndarray, starts: np.ndarray, counts: np.ndarray, totals: np.ndarray, sizes: np.ndarray, out: np.ndarray
) -> None:
    work = np.empty((3, len(sizes)))
    for index in range(len(out)):
        if starts[index] < starts[index + 1]:
            _weigh(words[starts[index] : starts[index + 1]], counts, totals, sizes, work)
            total = work[0].sum()
            for topic in range(len(sizes)):
                out[index, topic] = work[0, topic] / total


def posteriors(posts: PackedPosts, counts: np.ndarray, totals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Posts by topics, each post taken as the only new one. An empty post gets zeros."""
    out = np.zeros((len(posts), len(sizes)))
    _weigh_all(posts.words, posts.starts, counts, totals, sizes, out)
    return out


class Chain:
    """A topic for each post, and the counts that follow from that."""

    def __init__(self, posts: PackedPosts, labels: np.ndarray, *, topics: int, vocabulary_size: int) -> None:
        self.posts = posts
        self.labels = labels.astype(np.int32)
        self.counts = np.zeros((vocabulary_size, topics), np.int32)  # a word's row is what the inner loop reads
        self.totals = np.zeros(topics)
        self.sizes = np.zeros(topics, np.int64)
        _count_all(posts.words, posts.starts, self.labels, self.counts, self.totals, self.sizes)

    def step(self, rng: np.random.Generator, *, keep_topics: bool) -> None:
        """Draw every post's topic again. With `keep_topics`, the last post of a topic stays in it."""
        draws = rng.random(len(self.posts))
        _resample(
            self.posts.words, self.posts.starts, self.labels, self.counts, self.totals, self.sizes, draws, keep_topics
        )
