"""Which topic each fitted post was counted in, so that an account's posts can be taken out of the counts again."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from workers.nlp.topics.corpus import PackedPosts
from workers.nlp.topics.gibbs import UNASSIGNED


@dataclass(frozen=True)
class Assignments:
    """A post is known by a hash of its words, which outlasts its row: posts expire and are imported again."""

    hashes: np.ndarray  # sorted
    topics: np.ndarray

    @classmethod
    def of(cls, posts: PackedPosts, topics: np.ndarray) -> "Assignments":
        hashes = _hashes(posts)
        order = np.argsort(hashes, kind="stable")
        return cls(hashes[order], topics[order])

    def find(self, posts: PackedPosts) -> np.ndarray:
        """Each post's topic, or UNASSIGNED if it was not fitted on. A repeated one is found as often as it was."""
        hashes, found, seen = _hashes(posts), np.full(len(posts), UNASSIGNED), Counter[int]()
        firsts, ends = (np.searchsorted(self.hashes, hashes, side).tolist() for side in ("left", "right"))
        for post, (first, end) in enumerate(zip(firsts, ends, strict=True)):
            if first + seen[first] < end:
                found[post] = self.topics[first + seen[first]]
                seen[first] += 1
        return found


def _hashes(posts: PackedPosts) -> np.ndarray:
    """The sum of each post's word ids, scrambled by SplitMix64. It is stored, so it must never change."""
    mixed = posts.words.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    sums = np.concatenate((np.zeros(1, np.uint64), np.cumsum(mixed)))
    return np.diff(sums[posts.starts])
