"""Posts as flat arrays of word ids, so that a million of them take tens of megabytes."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from apps.core.tokens import tokenize
from workers.nlp.contract import ModelError, Progress

MIN_TOKENS = 4
# The paper drops words in fewer than 10 posts. A few hundred short posts have hardly any other, so the floor steps
# down when it leaves too few posts to fit.
FLOORS = (10, 5, 3, 2)


@dataclass(frozen=True)
class PackedPosts:
    words: np.ndarray  # sorted within each post, so that repeats are neighbours
    starts: np.ndarray  # post `i` is `words[starts[i] : starts[i + 1]]`

    @classmethod
    def pack(cls, posts: Iterable[Iterable[int]]) -> "PackedPosts":
        words, starts = array("i"), array("q", [0])
        for post in posts:
            words.extend(sorted(post))
            starts.append(len(words))
        return cls(np.frombuffer(words, np.int32), np.frombuffer(starts, np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def select(self, chosen: np.ndarray) -> "PackedPosts":
        """The posts that a mask marks."""
        starts = np.concatenate(([0], np.cumsum(self.lengths[chosen])))
        return PackedPosts(self.words[np.repeat(chosen, self.lengths)], starts)

    def restrict(self, kept: np.ndarray) -> "PackedPosts":
        """The same posts with only the words that a mask over the vocabulary marks, renumbered in order."""
        survives = kept[self.words]
        renumbered = (np.cumsum(kept) - 1).astype(np.int32)
        starts = np.concatenate(([0], np.cumsum(survives)))[self.starts]
        return PackedPosts(renumbered[self.words[survives]], starts)

    def frequencies(self, vocabulary_size: int) -> np.ndarray:
        """In how many posts each word occurs."""
        first = np.ones(len(self.words) + 1, bool)
        first[1:-1] = self.words[1:] != self.words[:-1]
        first[self.starts] = True
        return np.bincount(self.words[first[:-1]], minlength=vocabulary_size)


def prepare(texts: Iterable[str], *, needed: int, progress: Progress) -> tuple[PackedPosts, list[str]]:
    """The posts to fit on, at least `needed` of them, and their vocabulary. Reads `texts` once."""
    ids: defaultdict[str, int] = defaultdict(count().__next__)

    def numbered() -> Iterable[Iterable[int]]:
        for done, text in enumerate(texts):
            if done % 10_000 == 0:
                progress(done, 0, "Reading posts")
            yield map(ids.__getitem__, tokenize(text))

    posts = PackedPosts.pack(numbered())
    frequencies = posts.frequencies(len(ids))
    for floor in FLOORS:
        kept = (frequencies >= floor) & (2 * frequencies <= len(posts))
        usable = posts.restrict(kept)
        usable = usable.select(usable.lengths >= MIN_TOKENS)
        if len(usable) >= needed:
            # A word seen only in posts too short to fit on has no topic, and must not count as known.
            seen = np.bincount(usable.words, minlength=kept.sum()) > 0
            tokens = list(ids)
            return usable.restrict(seen), [tokens[word] for word in np.flatnonzero(kept)[seen]]
    raise ModelError(
        f"Too few posts to find topics: at least {needed:,} usable posts are needed, and {len(usable):,} of the "
        f"{len(posts):,} given are usable. A usable post has {MIN_TOKENS} or more words that recur in other posts, not "
        "counting links, stop words and words in more than half of all posts. Import more posts."
    )
