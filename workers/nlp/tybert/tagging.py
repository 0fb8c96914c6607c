"""Tagging texts with a trained network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from apps.gazetteer.matching import Match
from workers.nlp.contract import Example, Guess, Version
from workers.nlp.tybert.decoding import decode
from workers.nlp.tybert.network import Network, load_network
from workers.nlp.tybert.passages import Passage, hints_from, read_passages

TEXTS_AT_ONCE = 256  # every word's state is in memory until its text is decoded


@dataclass(frozen=True)
class SpanTagger:
    network: Network

    def predict(self, examples: Sequence[Example]) -> list[Guess]:
        starts = range(0, len(examples), TEXTS_AT_ONCE)
        return [guess for start in starts for guess in self._predict(examples[start : start + TEXTS_AT_ONCE])]

    @torch.no_grad()
    def _predict(self, examples: Sequence[Example]) -> list[Guess]:
        network, design = self.network, self.network.design
        passages = read_passages(network.base, [example.text for example in examples], network.window)
        if design.adapter:
            passages = [self._hinted(p, example.matches) for example, p in zip(examples, passages, strict=True)]
        readings = network.read(passages)
        guesses = []
        for example, passage, reading in zip(examples, passages, readings, strict=True):
            probabilities = reading.scores.softmax(-1)
            if network.gate and (hints := passage.hints | passage.edits):
                probabilities = network.gate.mix(probabilities, reading.states, hints)
            # A stock model may have been taught to begin a span with I-.
            strict = not design.stock
            guesses.append(decode(probabilities.numpy(), passage.places, design.types, example.matches, strict=strict))
        return guesses

    def _hinted(self, passage: Passage, matches: Sequence[Match]) -> Passage:
        """An edit is a person's entry or, on a stock model, any entry. The paper's recipe knows no edits."""
        design = self.network.design
        hints = hints_from(matches, passage.places, design.types)
        if not self.network.gate:
            return replace(passage, hints=hints)
        harvested = [] if design.stock else [match for match in matches if not match.line.by_person]
        usual = hints_from(harvested, passage.places, design.types)
        edits = {span: by_person for span, by_person in hints.items() if usual.get(span) != by_person}
        return replace(passage, hints=usual, edits=edits)


def load(version: Version) -> SpanTagger:
    return SpanTagger(load_network(version))
