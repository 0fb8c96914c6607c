"""Trying a network on finals that it did not learn from."""

from collections.abc import Iterable, Sequence

from apps.gazetteer.matching import Matcher, Pattern
from workers.nlp.contract import Answer, Example, Training
from workers.nlp.tybert.network import Network
from workers.nlp.tybert.tagging import SpanTagger

TEXTS_PER_REPORT = 32


def predict_finals(
    network: Network, training: Training, finals: Sequence[Example], gazetteer: Iterable[Pattern] = ()
) -> list[tuple[Answer, Answer]]:
    """(final, predicted). Matches that came with a final are not used: they may have been harvested from it."""
    if finals:
        network.quantize()
    tagger, matcher = SpanTagger(network), Matcher(gazetteer)
    finals = sorted(finals, key=lambda final: len(final.text))
    pairs = []
    for start in range(0, len(finals), TEXTS_PER_REPORT):
        training.progress(start, len(finals), "Scoring on held-out finals")
        part = finals[start : start + TEXTS_PER_REPORT]
        answers = tagger.predict([Example(final.text, matches=matcher.find(final.text)) for final in part])
        pairs += [(final.answer or {"spans": []}, scored.answer) for final, scored in zip(part, answers, strict=True)]
    return pairs
