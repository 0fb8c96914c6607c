"""Coherence as the normalised pointwise mutual information (NPMI) of each topic's top words, within posts."""

import numpy as np

from workers.nlp.topics.corpus import PackedPosts

TOP_WORDS = 10


def top_words(counts: np.ndarray, limit: int) -> np.ndarray:
    """The ids of one topic's most frequent words, from its count of each word."""
    used = np.flatnonzero(counts)
    return used[np.argsort(-counts[used], kind="stable")[:limit]]


class Coherence:
    def __init__(self, posts: PackedPosts, vocabulary_size: int) -> None:
        self._total = len(posts)
        owners = np.repeat(np.arange(len(posts), dtype=np.int32), posts.lengths)
        ends = np.cumsum(np.bincount(posts.words, minlength=vocabulary_size))
        self._posts_with = np.split(owners[np.argsort(posts.words, kind="stable")], ends[:-1])

    def of_words(self, words: np.ndarray) -> float:
        """The mean over pairs: -1 for words that never share a post, 0 at chance, 1 for words never apart."""
        if len(words) < 2:
            return 0.0
        present = np.zeros((len(words), self._total), bool)
        for row, word in enumerate(words):
            present[row, self._posts_with[word]] = True
        present = present[:, present.any(axis=0)].astype(np.float64)
        shares = present @ present.T / self._total
        first, second = np.triu_indices(len(words), 1)
        joint = shares[first, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(joint / (shares[first, first] * shares[second, second])) / -np.log(joint)
        return float(np.select([joint == 0, joint == 1], [-1.0, 1.0], npmi).mean())

    def of_topics(self, counts: np.ndarray, sizes: np.ndarray) -> float:
        """Weighted by posts: the words of a one-post topic always occur together, and would reward splinters."""
        used = np.flatnonzero(sizes)
        scores = [self.of_words(top_words(counts[:, topic], TOP_WORDS)) for topic in used]
        return float(np.average(scores, weights=sizes[used]))
