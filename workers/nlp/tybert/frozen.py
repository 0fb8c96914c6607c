"""Taggers that leave a stock NER model's weights frozen: alone, or with an adapter trained on unlabelled text."""

import math
import random

import torch

from apps.core.entity_types import spelt_as
from workers.nlp.contract import ModelError, Trained, Training
from workers.nlp.fitting import Schedule
from workers.nlp.holdout import sample
from workers.nlp.storing import trained_weights
from workers.nlp.tybert.network import Architecture, Network, load_encoder
from workers.nlp.tybert.passages import read_passages
from workers.nlp.tybert.recipes import HeldOutRecipe, TaggedText, TrainingHints
from workers.nlp.tybert.stock import StockTags, finds_names
from workers.nlp.tybert.tags import OUTSIDE, to_spans
from workers.nlp.tybert.training import TrainingWindow, save_and_score, train_network, training_windows

MOST_SCORED = 300
# Short rows and a fixed amount of text keep the time the same for any project.
ROW_TOKENS, MOST_TOKENS = 64, 12_000
TOKENS_TO_TRAIN_ON, MOST_EPOCHS = 24_000, 8
BATCH_SIZE, RATE = 8, 0.01


def use_unchanged(training: Training) -> Trained:
    return _finish(_stock_network(training, adapter=False), training)


def train_adapter(training: Training) -> Trained:
    rng = random.Random(training.seed)
    torch.manual_seed(training.seed)
    network = _stock_network(training, adapter=True)
    corpus, outputs = _self_tagged(network, training, rng)
    types = network.architecture.types
    person = spelt_as(types, "person")
    recipe = HeldOutRecipe(corpus, types, 1.0, rng, types.index(person) if person in types else None)

    def epoch() -> list[TrainingWindow]:
        drawn = recipe.draw()
        return training_windows(corpus, drawn, map(_corrected, corpus, drawn, outputs), network.window)

    epochs = min(MOST_EPOCHS, math.ceil(TOKENS_TO_TRAIN_ON / sum(len(text.passage) for text in corpus)))
    schedule = Schedule(epochs, BATCH_SIZE, RATE).adjusted(training.version.settings, rows=len(corpus), fewest_steps=0)
    weights = [weight for name, weight in trained_weights(network).items() if name.startswith("adapter.")]
    train_network(network, epoch, schedule, [(weights, schedule.learning_rate)], training.context)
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
    return Network(base, Architecture(types, stock=True, adapter=adapter, gate=adapter))


def _self_tagged(
    network: Network, training: Training, rng: random.Random
) -> tuple[list[TaggedText], list[torch.Tensor]]:
    """A sample of the project's text with the stock model's spans, and its probabilities for each word."""
    texts = sorted({*training.texts, *(final.text for final in training.finals)})
    rows: list[str] = []
    tokens = 0
    for text in rng.sample(texts, len(texts)):
        (passage,) = read_passages(network.base, [text], ROW_TOKENS)
        windows = passage.windows(ROW_TOKENS)
        for words, _ in rng.sample(windows, min(len(windows), 1 + MOST_TOKENS // ROW_TOKENS // len(texts))):
            rows.append(text[passage.places[words.start][0] : passage.places[words.stop - 1][1]])
            tokens += len(passage.cut(words))
        if tokens >= MOST_TOKENS:
            break
    if not rows:
        raise ModelError("The project has no text for the adapter to learn from. Import some items first.")
    passages = read_passages(network.base, rows, network.window)
    outputs = network.predict(passages, lambda done, total: training.progress(done, total, "Reading the texts"))
    corpus = [
        TaggedText(row, passage, to_spans(output.scores.argmax(-1).tolist()))
        for row, passage, output in zip(rows, passages, outputs, strict=True)
    ]
    return corpus, [output.scores.softmax(-1) for output in outputs]


def _corrected(text: TaggedText, drawn: TrainingHints, probabilities: torch.Tensor) -> torch.Tensor:
    """Training targets: the made-up corrections, and elsewhere the stock model's own probabilities."""
    targets = probabilities.clone()
    certain = torch.eye(targets.shape[1])
    for span in text.spans:
        if any(span.overlaps(other) for other in drawn.invented):
            targets[span.first : span.stop] = certain[OUTSIDE]
    for span in drawn.invented:
        targets[span.first : span.stop] = certain[span.tags()]
    return targets


def _finish(network: Network, training: Training) -> Trained:
    finals = [*training.finals, *training.test]
    pairs = save_and_score(network, training, sample(finals, MOST_SCORED))
    which = "all of them" if len(pairs) == len(finals) else f"{len(pairs)} of them, chosen by a hash of their text,"
    method = f"No final's spans were learned from, and {which} were tagged without the gazetteer."
    if not pairs:
        method = "The stock model's weights are unchanged, and there were no finals to score against."
    return Trained(method, 0, pairs, network.architecture.types)
