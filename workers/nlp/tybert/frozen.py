"""A stock NER model left unchanged: as it is, or with an adapter that learns from unlabelled text."""

import math
import random
from collections.abc import Sequence

import torch

from apps.core.entity_types import spelt_as
from workers.nlp.contract import ModelError, Trained, Training
from workers.nlp.fitting import Schedule, seeded
from workers.nlp.holdout import sample
from workers.nlp.storing import trained_weights
from workers.nlp.tybert.lessons import Lesson, lessons_of, teach
from workers.nlp.tybert.network import Design, Network, load_encoder
from workers.nlp.tybert.passages import read_passages
from workers.nlp.tybert.recipes import HeldOutRecipe, Hinting, Tagged
from workers.nlp.tybert.scoring import predict_finals
from workers.nlp.tybert.settings import Settings
from workers.nlp.tybert.stock import StockTags, finds_names
from workers.nlp.tybert.tags import OUTSIDE, to_spans

MOST_SCORED = 300
# Short rows and a fixed amount of text keep the time the same for any project.
ROW_TOKENS, MOST_TOKENS = 64, 12_000
TOKENS_TAUGHT, MOST_EPOCHS = 24_000, 8
BATCH_SIZE, RATE = 8, 0.01


def as_it_is(training: Training) -> Trained:
    return _finish(_stock_network(training, adapter=False), training)


def train_adapter(training: Training, settings: Settings) -> Trained:
    chance = random.Random(training.seed)
    with seeded(training.seed, torch.device("cpu")):
        network = _stock_network(training, adapter=True)
        corpus, readings = _self_tagged(network, training, chance)
        types = network.design.types
        person = spelt_as(types, "person")
        recipe = HeldOutRecipe(corpus, types, 1.0, chance, types.index(person) if person in types else None)

        def epoch() -> list[Lesson]:
            return [
                lesson
                for text, hinting, reading in zip(corpus, recipe.draw(), readings, strict=True)
                for lesson in lessons_of(text, hinting, _corrected(text, hinting, reading), network.window)
            ]

        epochs = min(MOST_EPOCHS, math.ceil(TOKENS_TAUGHT / sum(len(text.passage) for text in corpus)))
        weights = [weight for name, weight in trained_weights(network).items() if name.startswith("adapter.")]
        rates = [(weights, settings.learning_rate or RATE)]
        teach(network, training, Schedule(settings.epochs or epochs, settings.batch_size or BATCH_SIZE, rates), epoch)
    return _finish(network, training)


def _stock_network(training: Training, *, adapter: bool) -> Network:
    name = training.version.base
    training.progress(0, 0, "Loading the base model")
    base = load_encoder(name)
    if not finds_names(name):
        raise ModelError(
            f'The model "{name}" was not trained to find names, so it has to be trained on finals with spans. Label '
            "some items and train it on those, or choose a model that was, such as dslim/bert-base-NER."
        )
    types = [spelt_as(training.labels, kind) for kind in StockTags(base).types]
    return Network(base, Design(types, stock=True, adapter=adapter, gate=adapter))


def _self_tagged(
    network: Network, training: Training, chance: random.Random
) -> tuple[list[Tagged], list[torch.Tensor]]:
    """A sample of the project's text with the stock model's spans, and its probabilities for each word."""
    texts = sorted({*training.texts, *(final.text for final in training.finals)})
    rows: list[str] = []
    tokens = 0
    for text in chance.sample(texts, len(texts)):
        (passage,) = read_passages(network.base, [text], ROW_TOKENS)
        windows = passage.windows(ROW_TOKENS)
        for words, _ in chance.sample(windows, min(len(windows), 1 + MOST_TOKENS // ROW_TOKENS // len(texts))):
            rows.append(text[passage.places[words.start][0] : passage.places[words.stop - 1][1]])
            tokens += len(passage.cut(words))
        if tokens >= MOST_TOKENS:
            break
    if not rows:
        raise ModelError("The project has no text for the adapter to learn from. Import some items first.")
    passages = read_passages(network.base, rows, network.window)
    readings = network.read(passages, lambda done, total: training.progress(done, total, "Reading the texts"))
    corpus = [
        Tagged(row, passage, to_spans(reading.scores.argmax(-1).tolist()))
        for row, passage, reading in zip(rows, passages, readings, strict=True)
    ]
    return corpus, [reading.scores.softmax(-1) for reading in readings]


def _corrected(text: Tagged, hinting: Hinting, probabilities: torch.Tensor) -> torch.Tensor:
    """Every other word keeps the stock model's very probabilities, so that spilling onto a neighbour is a loss."""
    targets = probabilities.clone()
    certain = torch.eye(targets.shape[1])
    for span in text.spans:
        if any(span.overlaps(other) for other in hinting.invented):
            targets[span.first : span.stop] = certain[OUTSIDE]
    for span in hinting.invented:
        targets[span.first : span.stop] = certain[span.tags()]
    return targets


def _finish(network: Network, training: Training) -> Trained:
    network.save(training.version.folder)
    finals = [*training.finals, *training.test]
    pairs = predict_finals(network, training, sample(finals, MOST_SCORED))
    return Trained(_method(len(pairs), finals), 0, pairs, network.design.types)


def _method(scored: int, finals: Sequence[object]) -> str:
    if not scored:
        return "The stock model's weights are unchanged, and there were no finals to score against."
    which = "all of them" if scored == len(finals) else f"{scored} of them, chosen by a hash of their text,"
    return f"No final's spans were learned from, and {which} were tagged without the gazetteer."
