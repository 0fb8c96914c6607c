"""Which words of a text weigh most with a classifier: those without which its log odds fall furthest."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from apps.core.words import split_words

MOST_TRIALS = 64  # per text. A longer one loses several words at a time, so that the work grows with its length alone
MOST_KEPT = 5
LEAST_WEIGHT = 0.25
LEAST_FALL = 1e-3  # below it, a fall may be the rounding that comes with another batch

Weighed = tuple[int, int, float]  # start, end, and weight as a share of the strongest


def weightiest(text: str, log_odds: Callable[[Sequence[str]], np.ndarray]) -> list[Weighed]:
    """In the text's order, with offsets in code points. Empty if no word speaks for the flag."""
    words = [(start, end) for start, end in split_words(text) if text[start].isalnum()]
    size = max(1, math.ceil(len(words) / MOST_TRIALS))
    spans = [(words[at][0], words[at : at + size][-1][1]) for at in range(0, len(words), size)]
    if not spans:
        return []
    whole, *without = log_odds([text, *(text[:start] + text[end:] for start, end in spans)])
    falls = whole - np.array(without)
    least = max(LEAST_FALL, LEAST_WEIGHT * falls.max())
    kept = [at for at in np.argsort(-falls, kind="stable")[:MOST_KEPT] if falls[at] >= least]
    return [(spans[at][0], spans[at][1], round(float(falls[at] / falls.max()), 2)) for at in sorted(kept)]
