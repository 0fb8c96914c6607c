"""What can be set when the signal classifier is trained. A default of None means automatic."""

from collections.abc import Mapping
from typing import Any

from apps.core.errors import Refused
from apps.taggers.catalogue import BERT, MINILM, SEED, Setting

BASES = (BERT, MINILM)  # the first is the paper's, and the default
SETTINGS = {
    "epochs": Setting("Epochs", None, "4, and more for a small corpus.", bounds=(1, 1000)),
    "batch_size": Setting("Batch size", None, "32, and less for a small corpus.", bounds=(1, 4096)),
    "learning_rate": Setting(
        "Learning rate", None, "2e-5, and more for a small model or corpus.", number=float, bounds=(1e-08, 1)
    ),
    "max_posts": Setting("Most training posts", 20_000, "Beyond it, a random sample is taken.", bounds=(20, 10**8)),
    "folds": Setting("Folds", 3, "Of the cross-fitting. Each costs one more training.", bounds=(2, 10)),
    "seed": SEED,
}


def parse(given: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := given.keys() - SETTINGS.keys():
        raise Refused(f"The account model has no setting “{min(unknown)}”. It has: {', '.join(SETTINGS)}.")
    return {key: each.parse(key, given[key]) if key in given else each.default for key, each in SETTINGS.items()}
