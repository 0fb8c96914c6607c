"""Tagging texts with a trained network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from workers.nlp.contract import Example, Guess, Version
from workers.nlp.tybert.decoding import decode
from workers.nlp.tybert.network import Network, load_network
from workers.nlp.tybert.passages import hints_from, read_passages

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
            passages = [
                replace(passage, hints=hints_from(example.matches, passage.places, design.types))
                for example, passage in zip(examples, passages, strict=True)
            ]
        guesses = []
        for example, passage, reading in zip(examples, passages, network.read(passages), strict=True):
            probabilities = reading.scores.softmax(-1)
            if network.gate and passage.hints:
                probabilities = network.gate.mix(probabilities, reading.states, passage.hints)
            # A stock model may have been taught to begin a span with I-.
            strict = not design.stock
            guesses.append(decode(probabilities.numpy(), passage.places, design.types, example.matches, strict=strict))
        return guesses


def load(version: Version) -> SpanTagger:
    return SpanTagger(load_network(version))
