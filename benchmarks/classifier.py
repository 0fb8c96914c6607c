"""The TERF paper's Table 3 and plain recipe on HateCheck, split by template, with its flags on counter-speech.

HateCheck is by Röttger et al. (2021), under CC BY 4.0. It is overt, templated hate, and no evidence about subtle
rhetoric.
"""

import argparse
import csv
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from apps.taggers.tables import as_lines
from workers.nlp.classifier import tagger
from workers.nlp.classifier.baseline import ngram_probabilities
from workers.nlp.classifier.evaluation import CLASSIFIER, CUT, NGRAMS, tables
from workers.nlp.contract import Example, ModelError, Training, VersionSpec
from workers.nlp.devices import choose_device

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
HATEFUL, _ = LABELS = ("hateful", "non-hateful")
TEMPLATE = "templ_id"
# Cases on which a flag is a false positive, by the start of their functionality.
HARMLESS = {"counter-speech": "counter_", "all non-hateful cases": ""}


def read_cases(path: Path) -> list[Example]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    if not rows or not {"test_case", "label_gold", "functionality", TEMPLATE} <= rows[0].keys():
        sys.exit(f"{path} is not HateCheck's test_suite_cases.csv.")
    return [Example(row["test_case"].strip(), answer={"label": row["label_gold"]}, meta=row) for row in rows]


def is_hateful(cases: Sequence[Example]) -> np.ndarray:
    return np.array([case.answer == {"label": HATEFUL} for case in cases])


def false_positives(test: Sequence[Example], flags: dict[str, np.ndarray]) -> list[str]:
    lines = []
    for name, prefix in HARMLESS.items():
        among = ~is_hateful(test) & np.array([case.meta["functionality"].startswith(prefix) for case in test])
        templates = {case.meta[TEMPLATE] for case, counts in zip(test, among, strict=True) if counts}
        n, plural = int(among.sum()), "" if len(templates) == 1 else "s"
        lines.append(f"False positives on {name}, {n} cases of {len(templates)} template{plural}:")
        for model, flagged in flags.items() if n else ():
            wrong = int(flagged[among].sum())
            low, high = binomtest(wrong, n).proportion_ci(method="wilson")
            lines.append(f"  {model:<19}  {wrong} of {n}, {wrong / n:.1%}  (95% interval {low:.1%} to {high:.1%})")
    return [*lines, "These intervals take cases as independent. Those of one template are not, so they are too narrow."]


def run(cases: list[Example], base: str, epochs: int | None, most: int | None, seed: int) -> list[str]:
    parts = tagger.divide(cases, LABELS, TEMPLATE)
    test = [cases[place] for place in parts.test]
    if most:
        # A small project's finals, scored on the full test split, where its own would have a handful.
        cases = random.Random(seed).sample([cases[place] for place in parts.train], min(most, len(parts.train)))
        parts = tagger.divide(cases, LABELS, TEMPLATE)
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        version = VersionSpec(base, {"group": TEMPLATE, "epochs": epochs, "recipe": "paper"}, Path(folder))
        trained = tagger.train(Training(version, seed, LABELS, cases, Path(folder), lambda done, total, message: None))
        seconds = time.process_time() - started
        guesses = tagger.load(version).predict(test)
    learned = [cases[place] for place in parts.train]
    wanted = np.column_stack([is_hateful(learned), ~is_hateful(learned)])
    ngrams = ngram_probabilities([case.text for case in learned], wanted, [case.text for case in test], multiple=False)
    flags = {NGRAMS: ngrams[:, 0] >= CUT, CLASSIFIER: np.array([g.answer["label"] == HATEFUL for g in guesses])}
    scores = np.array([guess.score for guess in guesses])
    scores = np.where(flags[CLASSIFIER], scores, 1 - scores)
    models = {NGRAMS: ngrams, CLASSIFIER: np.column_stack([scores, 1 - scores])}
    truth = np.column_stack([is_hateful(test), ~is_hateful(test)])
    templates = np.array([case.meta[TEMPLATE] for case in test])
    return [
        f"{base} on {choose_device()}, trained in {seconds:.0f} processor seconds.",
        trained.method,
        *as_lines(tables(LABELS, False, truth, models, {}, templates)),
        *false_positives(test, flags),
    ]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.classifier", description=__doc__)
    parser.add_argument("file", type=Path, help="HateCheck's test_suite_cases.csv")
    parser.add_argument("--base", default=MINILM)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--finals", type=int, help="give the tagger only this many of the training cases")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    if any(number is not None and number < 1 for number in (options.epochs, options.finals)):
        parser.error("--epochs and --finals must be 1 or more")
    try:
        print(*run(read_cases(options.file), options.base, options.epochs, options.finals, options.seed), sep="\n")
    except (OSError, UnicodeDecodeError, ModelError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
