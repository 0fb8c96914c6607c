"""Tagging texts with a trained network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from apps.gazetteer.matching import Match
from workers.nlp.contract import Example, ScoredAnswer, VersionSpec
from workers.nlp.tybert.decoding import decode
from workers.nlp.tybert.network import Network, load_network
from workers.nlp.tybert.passages import Passage, hints_from, read_passages

TEXTS_AT_ONCE = 256  # every word's state is in memory until its text is decoded


@dataclass(frozen=True)
class SpanTagger:
    network: Network

    def predict(self, examples: Sequence[Example]) -> list[ScoredAnswer]:
        starts = range(0, len(examples), TEXTS_AT_ONCE)
        return [scored for start in starts for scored in self._predict(examples[start : start + TEXTS_AT_ONCE])]

    @torch.no_grad()
    def _predict(self, examples: Sequence[Example]) -> list[ScoredAnswer]:
        network, architecture = self.network, self.network.architecture
        passages = read_passages(network.base, [example.text for example in examples], network.window)
        if architecture.adapter:
            passages = [self._hinted(p, example.matches) for example, p in zip(examples, passages, strict=True)]
        outputs = network.predict(passages)
        answers = []
        for example, passage, output in zip(examples, passages, outputs, strict=True):
            probabilities = output.scores.softmax(-1)
            if network.gate and (hints := passage.hints | passage.edits):
                probabilities = network.gate.mix(probabilities, output.states, hints)
            # A stock model may have been trained to begin a span with I-.
            strict = not architecture.stock
            answers.append(
                decode(probabilities.numpy(), passage.places, architecture.types, example.matches, strict=strict)
            )
        return answers

    def _hinted(self, passage: Passage, matches: Sequence[Match]) -> Passage:
        """With a gate, people's entries (on a stock model, all entries) become `edits`, and the rest plain hints."""
        architecture = self.network.architecture
        hints = hints_from(matches, passage.places, architecture.types)
        if not self.network.gate:
            return replace(passage, hints=hints)
        harvested = [] if architecture.stock else [match for match in matches if not match.pattern.by_person]
        usual = hints_from(harvested, passage.places, architecture.types)
        edits = {span: by_person for span, by_person in hints.items() if usual.get(span) != by_person}
        return replace(passage, hints=usual, edits=edits)


def load(version: VersionSpec) -> SpanTagger:
    return SpanTagger(load_network(version))
