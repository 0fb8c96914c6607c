import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from apps.formats.records import FormatError, ReadOptions, Record
from apps.formats.registry import read
from benchmarks import tybert
from benchmarks.tables import print_table
from benchmarks.tybert.measures import (
    Found,
    coarse,
    gold_of,
    looked_up,
    precision_recall_f1,
    share_found,
    with_several_types,
)
from benchmarks.tybert.runs import SEED, Corpus, Run
from workers.nlp.contract import Example, ModelError
from workers.nlp.tybert import ner, tagger

TAGGERS: dict[str, tuple[ModuleType, dict[str, Any]]] = {
    "ner": (ner, {}),
    "tybert": (tagger, {"recipe": "auto", "lambda": 0.05}),
    **{f"paper-{noise}": (tagger, {"recipe": "paper", "lambda": noise}) for noise in (0, 0.05, 0.1, 0.2)},
}


def read_conll(path: Path | None) -> list[Example]:
    examples = []
    for row in read(path, format="conll", options=ReadOptions(answer_key="spans"), notes=Counter()) if path else ():
        if not isinstance(row, Record):
            raise FormatError(f"{path}, {row}")
        examples.append(Example(row.text, answer=row.final.answer if row.final else None))
    return examples


def readings(name: str, run: Run) -> Iterator[tuple[str, set[Found]]]:
    if run.module is tagger:
        yield f"{name}, before updating", run.before()
        yield f"{name}, test names entered", run.updated()
        return
    yield name, run.before()
    rules = looked_up(run.corpus.updated(), run.corpus.test, random.Random(SEED))
    yield f"{name} + Intersect", run.before() & rules
    yield f"{name} + Union", run.before() | rules


def repairs(run: Run) -> list[str]:
    gold, several = gold_of(run.corpus.test), with_several_types(run.corpus.test)
    missed, found = gold - run.before(), gold & run.before()
    return [
        share_found(missed - several, run.repaired()),
        share_found(found - several, run.repaired()),
        precision_recall_f1(run.repaired(), gold)[2],
        share_found(missed & several, run.updated()),
        share_found(found & several, run.updated()),
        share_found(missed - several, run.repaired(gate=run.version.settings["recipe"] == "paper")),
    ]


def cost(run: Run) -> list[str]:
    spent = run.training
    return [f"{figure:.0f}" for figure in (len(spent["losses"]), spent["threads"], spent["wall"], spent["cpu"])]


def report(runs: dict[str, Run], gold: set[Found]) -> None:
    found = [reading for name, run in runs.items() for reading in readings(name, run)]
    print_table(["Tagger", "P", "R", "F1"], [[name, *precision_recall_f1(spans, gold)] for name, spans in found])
    if coarse(gold) != gold:
        rows = [[name, *precision_recall_f1(coarse(spans), coarse(gold))] for name, spans in found]
        print_table(["Types without their suffix", "P", "R", "F1"], rows)
    print_table(
        ["Tagger", "Fixed", "Kept", "F1 then", "Several types: fixed", "kept", "Fixed without the gate"],
        [[name, *repairs(run)] for name, run in runs.items() if run.module is tagger],
    )
    print_table(["Training", "Steps", "Threads", "Wall s", "CPU s"], [[name, *cost(run)] for name, run in runs.items()])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tybert", description=tybert.__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--train", type=Path, help="a CoNLL file of finals")
    source.add_argument("--unlabelled", type=Path, help="a CoNLL file of which only the text is used")
    parser.add_argument("--dev", type=Path, help="a CoNLL file whose names are harvested but not trained on")
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--base", required=True)
    parser.add_argument("--first", type=int, help="use only so many texts of --train or --unlabelled")
    parser.add_argument("--taggers", nargs="+", choices=TAGGERS, default=["ner", "tybert"])
    parser.add_argument("--keep", type=Path, required=True, help="a folder for these files and this base alone")
    options = parser.parse_args()
    try:
        texts = [example.text for example in read_conll(options.unlabelled)[: options.first]]
        finals = read_conll(options.train)[: options.first]
        corpus = Corpus(finals, texts, read_conll(options.dev), read_conll(options.test))
        runs = {}
        for name in options.taggers:
            module, settings = TAGGERS[name]
            runs[name] = Run(module, options.base, settings, corpus, options.keep / name)
        report(runs, gold_of(corpus.test))
    except (OSError, FormatError, ModelError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
