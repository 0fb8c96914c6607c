"""One training and its taggings, each kept on disk so that an interrupted benchmark goes on where it stopped."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from apps.gazetteer.matching import Matcher, Pattern
from benchmarks.tybert.measures import Found, entries, gold_of, spans_of, with_several_types
from workers.nlp.contract import Example, Training, VersionSpec

SEED = 0
UNSET = {"epochs": None, "batch_size": None, "learning_rate": None}


@dataclass(frozen=True)
class Corpus:
    finals: Sequence[Example]
    texts: Sequence[str]
    dev: Sequence[Example]  # only harvested, as in the paper
    test: Sequence[Example]

    def harvested(self) -> set[Pattern]:
        known = [*self.finals, *self.dev]
        return entries(gold_of(known), known, by_person=False)

    def updated(self) -> set[Pattern]:
        return self.harvested() | entries(gold_of(self.test), self.test, by_person=True)


class Run:
    def __init__(self, module: ModuleType, base: str, settings: dict[str, Any], corpus: Corpus, folder: Path) -> None:
        self.module, self.corpus, self.folder = module, corpus, folder
        self.version = VersionSpec(base, UNSET | settings, folder / "version")
        if not (folder / "training.json").exists():
            self._train()
        self.training = json.loads((folder / "training.json").read_bytes())

    def before(self) -> set[Found]:
        return self._tag("before", self.corpus.harvested())

    def updated(self) -> set[Found]:
        return self._tag("updated", self.corpus.updated())

    def repaired(self, *, gate: bool = True) -> set[Found]:
        """With an entry for each missed span whose name has one type, all entered at once."""
        test = self.corpus.test
        missed = gold_of(test) - self.before() - with_several_types(test)
        lines = self.corpus.harvested() | entries(missed, test, by_person=True)
        return self._tag("repaired" if gate else "repaired-without-gate", lines, gate=gate)

    def _train(self) -> None:
        self.version.folder.mkdir(parents=True, exist_ok=True)
        labels = sorted({span.label for span in gold_of(self.corpus.test) | gold_of(self.corpus.finals)})
        losses: list[float] = []

        def progress(done: int, total: int, message: str) -> None:
            if done % 20 == 0:
                print(f"{self.folder.name}: {message} {done}/{total}", file=sys.stderr)

        finals, texts = self.corpus.finals, self.corpus.texts
        wall, cpu = time.perf_counter(), time.process_time()
        self.module.train(Training(self.version, SEED, labels, finals, self.folder, progress, texts, losses.append))
        cost = {
            "wall": time.perf_counter() - wall,
            "cpu": time.process_time() - cpu,
            "threads": torch.get_num_threads(),
        }
        (self.folder / "training.json").write_text(json.dumps({**cost, "losses": losses}))

    def _tag(self, name: str, lines: set[Pattern], *, gate: bool = True) -> set[Found]:
        file = self.folder / f"{name}.json"
        if not file.exists():
            matcher = Matcher(lines)
            examples = [Example(example.text, matches=matcher.find(example.text)) for example in self.corpus.test]
            tagger = self.module.load(self.version)
            if not gate:
                tagger.network.gate = None
            guesses = tagger.predict(examples)
            file.write_text(json.dumps([guess.answer for guess in guesses]))
        return spans_of(json.loads(file.read_bytes()))
