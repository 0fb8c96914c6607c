"""Table 1 of Prabhakaran et al. (2023) on a labelled file, with rows for the `address` tagger.

The figures in the docs are for mentions derived from UD English-EWT (Silveira et al. 2014) and Universal NER
(Mayhew et al. 2024).
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.tables import print_table
from workers.nlp.address import probe, slot_fill
from workers.nlp.address.answers import ADDRESS, REFERENCE, usable
from workers.nlp.contract import Answer, Example, ModelError, Training, VersionSpec
from workers.nlp.devices import VARIABLE, choose_device

BERT = "google-bert/bert-base-uncased"
DISTILBERT = "distilbert/distilbert-base-uncased"
MOST_FINALS = 5000  # as many as a project's tagger learns from
SEED = 0
COLUMNS = ["Tagger", "Address P", "R", "F", "Reference P", "R", "F", "Accuracy", "95% interval", "Seconds"]


def read_finals(path: Path) -> list[Example]:
    finals = []
    with path.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                item = json.loads(line)
                finals.append(Example(item["text"], (item["mention"]["start"], item["mention"]["end"]), item["final"]))
            except (ValueError, KeyError, TypeError) as error:
                raise ValueError(f"Line {number} is not an item with a text, a mention and a final.") from error
    if not (finals := usable(finals)):
        raise ValueError("The file has no item labelled address or reference.")
    return finals


def runs(finals: Sequence[Example], base: str, folder: Path) -> Iterator[tuple[str, list[Answer]]]:
    """Each tagger's name and its answers on the finals."""
    labels = [ADDRESS, REFERENCE]
    questions = [Example(final.text, final.mention) for final in finals]
    chance = random.Random(SEED)
    yield "Random", [{"label": chance.choice(labels)} for _ in finals]

    for name, model in ("BERT", BERT), ("DistilBERT", DISTILBERT):
        for words in slot_fill.WORD_SETS:
            guesses = slot_fill.load(VersionSpec(model, {"words": words}, folder)).predict(questions)
            yield f"`slot-fill` {words}, {name}", [guess.answer for guess in guesses]

    version = VersionSpec(base, {}, folder)
    probe.train(Training(version, SEED, labels, [], folder, lambda *step: None))
    yield "`address`, no labels", [guess.answer for guess in probe.load(version).predict(questions)]
    trained = probe.train(Training(version, SEED, labels, finals, folder, lambda *step: None))
    yield "`address`, cross-validated", [predicted for _, predicted in trained.held_out]


def scores(finals: Sequence[Example], answers: Sequence[Answer]) -> list[str]:
    gold = [(final.answer or {})["label"] for final in finals]
    said = [answer["label"] for answer in answers]
    measures = precision_recall_fscore_support(gold, said, labels=[ADDRESS, REFERENCE], zero_division=0)[:3]
    right = sum(one == other for one, other in zip(gold, said, strict=True))
    low, high = binomtest(right, len(gold)).proportion_ci(method="wilson")
    shares = [measure[label] for label in (0, 1) for measure in measures] + [right / len(gold)]
    return [*(f"{100 * share:.1f}" for share in shares), f"{100 * low:.1f} to {100 * high:.1f}"]


def timed_rows(finals: Sequence[Example], base: str, folder: Path) -> Iterator[list[str]]:
    started = time.perf_counter()
    for name, answers in runs(finals, base, folder):
        seconds = f"{time.perf_counter() - started:.0f}"
        yield [name, *scores(finals, answers), seconds]
        started = time.perf_counter()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.address", description=__doc__)
    parser.add_argument("path", type=Path, help="native JSON Lines, with a mention and a final on every item")
    parser.add_argument("--device", help="cpu, cuda or mps (default: the best there is)")
    parser.add_argument("--base", default=BERT, help="the base model of the `address` rows (default: %(default)s)")
    options = parser.parse_args()
    if options.device:
        os.environ[VARIABLE] = options.device
    try:
        finals = read_finals(options.path)
    except (OSError, ValueError) as error:
        sys.exit(f"{options.path}: {error}")
    if len(finals) > MOST_FINALS:
        finals = random.Random(SEED).sample(finals, MOST_FINALS)

    try:
        print(f"{len(finals)} mentions, on {choose_device()}")
        with tempfile.TemporaryDirectory() as folder:
            print_table(COLUMNS, timed_rows(finals, options.base, Path(folder)))
    except ModelError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
