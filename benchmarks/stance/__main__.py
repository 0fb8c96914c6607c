"""Flags by the plain and the guarded recipe: on HateCheck, cross-validated by template, and on prose unlike it.

HateCheck is by Röttger et al. (2021), under CC BY 4.0. The posts beside this file are model-written and model-labelled.
"""

import argparse
import csv
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from statistics import mean
from typing import Any

from scipy.stats import binomtest
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.classifier import HATEFUL, LABELS, MINILM, TEMPLATE, read_cases
from benchmarks.tables import print_table
from workers.nlp.classifier import tagger
from workers.nlp.contract import Example, ModelError, Training, VersionSpec

COUNTER, RECLAIMED = "HateCheck: counter-speech", "HateCheck: reclaimed slurs"
INOFFENSIVE = 1.5  # a mean rating, from 1 to 5


def kind_of(case: Example) -> str:
    if case.meta["functionality"].startswith("counter_"):
        return COUNTER
    if case.meta["functionality"] == "slur_reclaimed_nh":
        return RECLAIMED
    return "HateCheck: hateful" if case.answer == {"label": HATEFUL} else "HateCheck: other non-hateful"


def written_posts(part: str) -> dict[str, list[str]]:
    posts: dict[str, list[str]] = {}
    for line in files(__package__).joinpath(f"{part}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = posts[f"Model-written, {part}: {line[1:-1]}"] = []
        elif not line.startswith("#"):
            kind.append(line)
    return posts


def inoffensive_comments(path: Path) -> list[str]:
    ratings = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            ratings[row["text"]].append(float(row["offensiveness"]))
    return [text for text, given in ratings.items() if mean(given) < INOFFENSIVE]


def share(flags: Sequence[bool]) -> str:
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{sum(flags)} of {len(flags)}, {mean(flags):.0%} ({low:.0%} to {high:.0%})"


def run(options: argparse.Namespace) -> None:
    cases, chance, prose = read_cases(options.file), random.Random(options.seed), written_posts(options.posts)

    def some(given: list[Any], most: int) -> list[Any]:
        return chance.sample(given, min(most, len(given)))

    if options.popquorn:
        prose["POPQUORN: inoffensive comments"] = some(inoffensive_comments(options.popquorn), options.sample)
    kinds, templates = [*map(kind_of, cases)], [case.meta[TEMPLATE] for case in cases]
    folds = StratifiedGroupKFold(options.folds, shuffle=True, random_state=options.seed).split(kinds, kinds, templates)
    flags: dict[str, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for number, (learned, held) in enumerate(folds, 1):
        unseen = {kind: [cases[n].text for n in held if kinds[n] == kind] for kind in sorted(set(kinds))}
        for kind in unseen.keys() - {COUNTER, RECLAIMED}:
            unseen[kind] = unseen[kind][:: max(1, len(unseen[kind]) // options.sample)]
        # Each post is read by one fold's model, as each case is.
        unseen |= {kind: texts[number - 1 :: options.folds] for kind, texts in prose.items()}
        finals, started = some([cases[n] for n in learned], options.finals), time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            settings = {"group": TEMPLATE, "epochs": options.epochs, "recipe": "guarded"}
            version = VersionSpec(options.base, settings, Path(folder))
            trained = tagger.train(Training(version, options.seed, LABELS, finals, Path(folder), lambda *step: None))
            guarded = tagger.load(version)
        print(f"Fold {number}, {time.process_time() - started:.0f} processor seconds. {trained.method}", flush=True)
        for kind, texts in unseen.items():
            for found, model in zip(flags[kind], (replace(guarded, guard=None), guarded), strict=True):
                found += [each.answer["label"] == HATEFUL for each in model.predict([*map(Example, texts)])]
    print_table(["Flagged", "Plain recipe", "Guarded"], ([kind, *map(share, both)] for kind, both in flags.items()))
    print("\nThe 95% intervals take cases as independent. Those of one template are not, so theirs are too narrow.")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stance", description=__doc__)
    parser.add_argument("file", type=Path, help="HateCheck's test_suite_cases.csv")
    parser.add_argument("--popquorn", type=Path, help="POPQUORN's ratings of offensiveness (Pei and Jurgens 2023)")
    parser.add_argument("--posts", choices=("dev", "test"), default="dev", help="which model-written posts")
    parser.add_argument("--base", default=MINILM)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--finals", type=int, default=600, help="cases that each fold is given")
    parser.add_argument("--sample", type=int, default=80, help="about how many of each other kind a fold is scored on")
    parser.add_argument("--seed", type=int, default=0)
    try:
        run(parser.parse_args(arguments))
    except (OSError, UnicodeDecodeError, ModelError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
