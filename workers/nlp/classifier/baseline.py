"""The paper's lexical baseline: a logistic regression on unigrams and bigrams, with no least frequency."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

# Chinese and Japanese have no spaces, so each of their characters is a token.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
TOKEN = rf"[^\W{_UNSPACED}]+|\S"


def ngram_probabilities(texts: Sequence[str], wanted: np.ndarray, unseen: Sequence[str], multiple: bool) -> np.ndarray:
    """Unseen texts by classes, learned from `wanted`, which is texts by classes."""
    counter = CountVectorizer(ngram_range=(1, 2), token_pattern=TOKEN)
    counts, unseen_counts = counter.fit_transform(texts), counter.transform(unseen)
    if multiple:
        return np.column_stack([_regress(counts, column.astype(int), unseen_counts, 2)[:, 1] for column in wanted.T])
    return _regress(counts, wanted.argmax(1), unseen_counts, wanted.shape[1])


def _regress(counts: Any, answers: np.ndarray, unseen: Any, classes: int) -> np.ndarray:
    probabilities = np.zeros((unseen.shape[0], classes))
    if len(seen := np.unique(answers)) == 1:
        probabilities[:, seen] = 1
    else:
        probabilities[:, seen] = LogisticRegression(max_iter=1000).fit(counts, answers).predict_proba(unseen)
    return probabilities
