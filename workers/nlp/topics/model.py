"""A fitted mixture: its words, its posteriors and its files."""

import json
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from apps.core.tokens import tokenize
from workers.nlp.contract import ModelError
from workers.nlp.topics import gibbs
from workers.nlp.topics.coherence import top_words
from workers.nlp.topics.corpus import PackedPosts

_COUNTS = "topics.npz"
_VOCABULARY = "topics.json"


class Model:
    def __init__(self, vocabulary: Sequence[str], counts: np.ndarray, sizes: np.ndarray) -> None:
        """`counts` is words by topics, and `sizes` the posts in each topic."""
        # The compiled loops check no bounds.
        if counts.shape != (len(vocabulary), len(sizes)):
            raise ValueError("The counts do not match the vocabulary and the topics.")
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
        posts = PackedPosts.pack([self._ids[token] for token in tokenize(text) if token in self._ids] for text in texts)
        return gibbs.posteriors(posts, self._counts, self._totals, self._sizes)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(folder / _COUNTS, counts=self._counts, sizes=self._sizes)
        (folder / _VOCABULARY).write_text(json.dumps({"vocabulary": self._vocabulary}), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Model":
        try:
            vocabulary = json.loads((folder / _VOCABULARY).read_text(encoding="utf-8"))["vocabulary"]
            with (folder / _COUNTS).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                return cls(vocabulary, arrays["counts"], arrays["sizes"])
        except (OSError, EOFError, ValueError, KeyError, BadZipFile) as error:
            raise ModelError("The topic model's files are missing or damaged. Find the topics again.") from error
