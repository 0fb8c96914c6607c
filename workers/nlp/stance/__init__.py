"""Whether a text asserts a hostile claim, or opposes, quotes or reports one. Importing this loads no model."""

import os
from collections.abc import Sequence

import numpy as np

from workers.nlp.contract import Progress

VARIABLE = "DOUBLEREAD_STANCE_MODEL"
DEFAULT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
CUT = 0.5  # from here up, a text is taken not to assert what it mentions


def model_name() -> str | None:
    """The entailment model, by its name or folder. None if an administrator has turned the guard off."""
    name = os.environ.get(VARIABLE, "").strip() or DEFAULT_MODEL
    return None if name.lower() == "off" else name


def defends(texts: Sequence[str], progress: Progress | None = None) -> np.ndarray:
    """For each text, the probability that it asserts no hostile claim of its own.

    It is 0 with the guard off, and for a text that is not in English. It is slow, so ask only about texts that
    something else has flagged.
    """
    if not texts or (name := model_name()) is None:
        return np.zeros(len(texts))
    from workers.nlp.stance.reader import load_reader

    return load_reader(name).defends(texts, progress)
