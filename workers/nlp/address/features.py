"""The probe's features for a mention, and a cache of those of the built-in examples."""

import hashlib
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

from workers.nlp.address.slots import Slot, read_slots
from workers.nlp.bases import Base
from workers.nlp.batching import BatchProgress

ADDRESS_WORDS = ("sir", "dude", "buddy", "honey", "guys", "dear", "hey", "hi", "please")
REFERENCE_WORDS = ("he", "him", "his", "she", "her")
# A mask could be any word, such as "well". So each slot is also run with this name in it, the same for everybody.
STAND_IN = "Sam"
DEPTHS = (2 / 3, 5 / 6, 1)  # layers 8, 10 and 12 of BERT's 12
WINDOW = 96  # tokens; the distinction is a matter of local syntax
# Raise this when the features change meaning: it invalidates cached features and saved probes.
FEATURES_VERSION = 1


def read_features(base: Base, slots: Sequence[Slot], report: BatchProgress | None = None) -> np.ndarray:
    """One row per slot: the log odds of the address words against the reference words, then the hidden states."""
    layers = sorted({round(depth * base.model.config.num_hidden_layers) for depth in DEPTHS})

    def half(before: int) -> BatchProgress | None:
        return (lambda done, total: report((before + done) // 2, total)) if report else None

    words = [*ADDRESS_WORDS, *REFERENCE_WORDS]
    masked = read_slots(base, slots, words, layers=layers, window=WINDOW, report=half(0))
    named = read_slots(base, slots, [], layers=layers, window=WINDOW, stand_in=STAND_IN, report=half(len(slots)))
    rows = np.empty((len(slots), 1 + 2 * len(layers) * base.width), dtype=np.float32)
    split = len(ADDRESS_WORDS)
    for row, mask, name in zip(rows, masked, named, strict=True):
        row[0] = logsumexp(mask.words[:split]) - logsumexp(mask.words[split:])
        row[1:] = np.concatenate([mask.states, name.states], axis=None)
    return rows


def cached_features(base: Base, slots: Sequence[Slot], cache: Path, report: BatchProgress) -> np.ndarray:
    key = hashlib.sha256(repr((FEATURES_VERSION, base.fingerprint, list(slots))).encode()).hexdigest()
    path = cache / f"address-{key[:32]}.npz"
    # A file that is missing, damaged or still being written by another worker fails its checksum, and is made again.
    with suppress(OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile), path.open("rb") as file:
        return np.load(file)["rows"]
    rows = read_features(base, slots, report)
    with suppress(OSError):  # a cache that cannot be written costs only time
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, rows=rows)
    return rows
