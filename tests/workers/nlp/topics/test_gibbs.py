from collections import Counter
from itertools import product
from math import lgamma

import numpy as np
import pytest

from workers.nlp.topics import Model
from workers.nlp.topics.corpus import PackedPosts
from workers.nlp.topics.gibbs import ALPHA, BETA, Chain

VOCABULARY = ["apple", "brick", "cloud", "drum"]
POSTS = [[0, 0, 1], [0, 1], [2, 3, 3], [1, 2]]


def log_joint(posts, labels, topics):
    """The collapsed joint probability from its definition, up to a constant."""
    total = 0.0
    for topic in range(topics):
        words = [word for post, label in zip(posts, labels, strict=True) if label == topic for word in post]
        total += lgamma(labels.count(topic) + ALPHA) - lgamma(len(words) + len(VOCABULARY) * BETA)
        total += sum(lgamma(words.count(word) + BETA) for word in range(len(VOCABULARY)))
    return total


def normalised(logs):
    weights = np.exp(np.array(logs) - max(logs))
    return weights / weights.sum()


@pytest.mark.parametrize("post", [[3], [1, 0, 1, 2, 1], [0, 3] * 12, [0, 3] * 12 + [1], [0, 1, 2, 3] * 1000])
def test_a_posterior_is_the_ratio_of_joint_probabilities(post):
    labels = [0, 0, 1, 2]
    chain = Chain(PackedPosts.pack(POSTS), np.array(labels), topics=3, vocabulary_size=4)
    [found] = Model(VOCABULARY, chain.counts, chain.sizes).posteriors([" ".join(VOCABULARY[word] for word in post)])
    expected = normalised([log_joint([*POSTS, post], [*labels, topic], 3) for topic in range(3)])
    np.testing.assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize("keep_topics", [False, True])
def test_the_chain_visits_each_assignment_as_often_as_enumeration_says(keep_topics):
    # With the first post's topic called 0, mirror images count as one.
    states = [[0, *rest] for rest in product(range(2), repeat=3) if any(rest) or not keep_topics]
    chain = Chain(PackedPosts.pack(POSTS), np.array([0, 1, 0, 1]), topics=2, vocabulary_size=4)
    chance, steps, visits = np.random.default_rng(0), 20_000, Counter()
    for _ in range(steps):
        chain.step(chance, keep_topics=keep_topics)
        visits[tuple(chain.labels ^ chain.labels[0])] += 1
    expected = normalised([log_joint(POSTS, state, 2) for state in states])
    np.testing.assert_allclose([visits[tuple(state)] / steps for state in states], expected, atol=0.015)
