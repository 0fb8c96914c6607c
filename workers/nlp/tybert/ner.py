"""The `ner` tagger: a token-classification model as it is, or an encoder fine-tuned on finals."""

from workers.nlp.contract import Trained, Training
from workers.nlp.tybert.fine_tuning import fine_tune
from workers.nlp.tybert.frozen import use_unchanged
from workers.nlp.tybert.tagging import load

__all__ = ["load", "train"]


def train(training: Training) -> Trained:
    if training.version.settings.get("epochs") == 0 or not training.finals:
        return use_unchanged(training)
    return fine_tune(training, recipe=None)
