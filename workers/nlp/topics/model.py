"""A fitted mixture: its words, its posteriors and its files."""

import json
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from apps.core.tokens import tokenize
from workers.nlp.contract import ModelError
from workers.nlp.topics import gibbs
from workers.nlp.topics.assignments import Assignments
from workers.nlp.topics.coherence import top_words
from workers.nlp.topics.corpus import MIN_TOKENS, PackedPosts

_COUNTS = "topics.npz"
_VOCABULARY = "topics.json"
_ASSIGNMENTS = "assignments.npz"


class Model:
    def __init__(
        self, vocabulary: Sequence[str], counts: np.ndarray, sizes: np.ndarray, assignments: Assignments | None = None
    ) -> None:
        """`counts` is words by topics, and `sizes` the posts in each topic."""
        # The compiled loops check no bounds.
        if counts.shape != (len(vocabulary), len(sizes)):
            raise ValueError("The counts do not match the vocabulary and the topics.")
        if assignments and not np.isin(assignments.topics, range(len(sizes))).all():
            raise ValueError("The assignments do not match the topics.")
        self._assignments = assignments
        self._vocabulary = list(vocabulary)
        self._ids = {word: index for index, word in enumerate(vocabulary)}
        self._counts = np.ascontiguousarray(counts, np.int32)
        self._totals = counts.sum(axis=0, dtype=np.float64)
        self._sizes = sizes.astype(np.int64)

    def words(self, topic: int, count: int = 12) -> list[str]:
        """The topic's most frequent words; fewer than `count` if its posts have no more."""
        if not 0 <= topic < len(self._sizes):
            raise ModelError(f"There is no topic {topic}. Choose one from 0 to {len(self._sizes) - 1}.")
        return [self._vocabulary[word] for word in top_words(self._counts[:, topic], count)]

    def posteriors(self, texts: Sequence[str]) -> np.ndarray:
        """Texts by topics. A row sums to 1, or is all zeros for a text with no known word, which is in no topic."""
        return gibbs.posteriors(self._pack(texts), self._counts, self._totals, self._sizes)

    def held_out_posteriors(self, texts: Sequence[str], *, presumed_fitted: bool) -> np.ndarray:
        """As `posteriors`, by the mixture without these texts, which are all of one account's.

        `presumed_fitted` serves a model that was stored without its assignments. Each text that was long enough is
        then taken out of its likeliest topic.
        """
        posts = self._pack(texts)
        if self._assignments:
            labels = self._assignments.find(posts)
        else:
            likeliest = gibbs.posteriors(posts, self._counts, self._totals, self._sizes).argmax(1)
            labels = np.where(presumed_fitted & (posts.lengths >= MIN_TOKENS), likeliest, gibbs.UNASSIGNED)
        # Only the rows of the account's own words are copied, or each account would cost a whole table.
        used = np.bincount(posts.words, minlength=len(self._counts)) > 0
        rows = self._counts[used]
        own = gibbs.Chain(posts.restrict(used), labels, topics=len(self._sizes), vocabulary_size=len(rows))
        counts = np.maximum(rows - own.counts, 0)
        # The other rows' share of the smoothing, which the sampler takes from the table's length.
        totals = self._totals - (rows - counts).sum(0) + (len(self._counts) - len(rows)) * gibbs.BETA
        known = counts.any(1)  # a word that nobody else used would not be in the vocabulary
        sizes = np.maximum(self._sizes - own.sizes, 0)
        return gibbs.posteriors(own.posts.restrict(known), counts[known], totals, sizes)

    def _pack(self, texts: Sequence[str]) -> PackedPosts:
        return PackedPosts.pack([self._ids[token] for token in tokenize(text) if token in self._ids] for text in texts)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(folder / _COUNTS, counts=self._counts, sizes=self._sizes)
        if self._assignments:
            np.savez_compressed(folder / _ASSIGNMENTS, hashes=self._assignments.hashes, topics=self._assignments.topics)
        (folder / _VOCABULARY).write_text(json.dumps({"vocabulary": self._vocabulary}), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Model":
        try:
            vocabulary = json.loads((folder / _VOCABULARY).read_text(encoding="utf-8"))["vocabulary"]
            assignments = None
            if (folder / _ASSIGNMENTS).exists():
                assignments = Assignments(*_arrays(folder / _ASSIGNMENTS, "hashes", "topics"))
            counts, sizes = _arrays(folder / _COUNTS, "counts", "sizes")
            return cls(vocabulary, counts, sizes, assignments)
        except (OSError, EOFError, ValueError, KeyError, BadZipFile) as error:
            raise ModelError("The topic model's files are missing or damaged. Find the topics again.") from error


def _arrays(path: Path, *names: str) -> list[np.ndarray]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return [arrays[name] for name in names]
