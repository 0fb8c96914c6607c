"""The `tybert` tagger: an encoder that reads the gazetteer's hints, so that an entry corrects it with no training."""

from workers.nlp.contract import ModelError, Trained, Training
from workers.nlp.tybert.fine_tuning import fine_tune
from workers.nlp.tybert.frozen import train_adapter
from workers.nlp.tybert.recipes import AUTO, FROZEN, HELD_OUT
from workers.nlp.tybert.stock import finds_names
from workers.nlp.tybert.tagging import load

__all__ = ["load", "train"]

FINALS_TO_FINE_TUNE = 200  # with fewer, a stock NER model is left as it is


def train(training: Training) -> Trained:
    settings = training.version.settings
    if settings.get("epochs") == 0:
        raise ModelError(
            "TyBERT needs at least one epoch to learn to read the gazetteer. Leave “Epochs” empty, or use the ner "
            "tagger to run a model as it is."
        )
    recipe = settings.get("recipe", AUTO)
    if recipe == AUTO:
        few = len(training.finals) + len(training.test) < FINALS_TO_FINE_TUNE
        recipe = FROZEN if few and finds_names(training.version.base) else HELD_OUT
    return train_adapter(training) if recipe == FROZEN else fine_tune(training, recipe)
