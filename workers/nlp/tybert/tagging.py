"""Tagging texts with a trained network."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import torch

from apps.gazetteer.matching import Match
from workers.nlp.contract import Example, Guess, Version
from workers.nlp.tybert.decoding import decode
from workers.nlp.tybert.network import Network, Reading, load_network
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
        if network.gate:
            self._confine(examples, passages, readings)
        guesses = []
        for example, passage, reading in zip(examples, passages, readings, strict=True):
            probabilities = reading.scores.softmax(-1)
            if network.gate and passage.hints:
                probabilities = network.gate.mix(probabilities, reading.states, passage.hints)
            # A stock model may have been taught to begin a span with I-.
            strict = not design.stock
            guesses.append(decode(probabilities.numpy(), passage.places, design.types, example.matches, strict=strict))
        return guesses

    def _hinted(self, passage: Passage, matches: Iterable[Match]) -> Passage:
        return replace(passage, hints=hints_from(matches, passage.places, self.network.design.types))

    def _confine(self, examples: Sequence[Example], passages: Sequence[Passage], readings: Sequence[Reading]) -> None:
        """Words away from an edit are read as if it had not been made, so that it tips no close call elsewhere.

        An edit is a person's entry or, on a stock model, any entry.
        """
        edited, unedited = [], []
        for example, passage, reading in zip(examples, passages, readings, strict=True):
            usual = [] if self.network.design.stock else [m for m in example.matches if not m.line.by_person]
            without = self._hinted(passage, usual)
            if edits := passage.hints.items() - without.hints.items():
                away = torch.ones(len(passage.places), dtype=torch.bool)
                for span, _ in edits:
                    away[span.first : span.stop] = False
                edited.append((reading, away))
                unedited.append(without)
        for (reading, away), other in zip(edited, self.network.read(unedited), strict=True):
            reading.scores[away] = other.scores[away]


def load(version: Version) -> SpanTagger:
    return SpanTagger(load_network(version))
