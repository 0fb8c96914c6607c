"""Training the encoder on finals: plain, or with the adapter by the held-out recipe or the paper's."""

import math
import random
from collections.abc import Sequence
from typing import Any

import torch

from apps.core.spans import Span, from_json
from workers.nlp.contract import Example, ModelError, Trained, Training
from workers.nlp.fitting import Schedule, enough_epochs, seeded
from workers.nlp.holdout import MOST_TEXTS, hold_out, sample
from workers.nlp.tybert.network import Architecture, Network, load_encoder
from workers.nlp.tybert.passages import read_passages
from workers.nlp.tybert.recipes import (
    HELD_OUT,
    PAPER,
    PAPER_NOISE,
    HeldOutRecipe,
    PaperRecipe,
    TaggedText,
    TrainingHints,
    harvest,
)
from workers.nlp.tybert.scoring import predict_finals
from workers.nlp.tybert.stock import finds_names
from workers.nlp.tybert.tags import WordRun, to_tags, without_overlaps, words_under
from workers.nlp.tybert.training import TrainingWindow, train_network, training_windows

# (widest hidden size, learning rate, epochs). A small corpus gets more epochs.
SIZES = [(512, 3e-4, 4), (768, 8e-5, 3), (math.inf, 3e-5, 3)]
NEW_LAYERS_RATE = 3e-3
SMALL_BATCH, LARGE_BATCH, ROWS_FOR_LARGE_BATCH = 8, 16, 2_000
FEWEST_STEPS = 150
INVENTING = 0.4  # the chance of a made-up correction; see `HeldOutRecipe`


def fine_tune(training: Training, recipe: str | None) -> Trained:
    if training.test:
        learning, held = list(training.finals), sample(training.test, MOST_TEXTS)
    else:
        learning, held = hold_out(training.finals)
    types = sorted({span.label for final in learning for span in _spans(final)})
    no_spans = ModelError(
        f'There are no finals with spans to train "{training.version.base}" on. Label some items first, or start '
        "from a model that already finds names, such as dslim/bert-base-NER."
    )
    if not types:
        raise no_spans
    training.progress(0, 0, "Loading the base model")
    base = load_encoder(training.version.base)
    with seeded(training.seed, base.device):
        network = Network(base, Architecture(types, stock=False, adapter=recipe is not None, gate=recipe == HELD_OUT))
        corpus = _tagged(network, learning)
        if not any(text.spans for text in corpus):
            raise no_spans
        _train(network, training, recipe, corpus)
    network.save(training.version.folder)
    pairs = predict_finals(network, training, held, harvest(corpus, types))
    return Trained(_method(len(held), len(training.test), recipe), len(learning), pairs, types)


def _spans(final: Example) -> list[Span]:
    return from_json((final.answer or {}).get("spans", []))


def _tagged(network: Network, finals: Sequence[Example]) -> list[TaggedText]:
    passages = read_passages(network.base, [final.text for final in finals], network.window)
    numbers = {label: number for number, label in enumerate(network.architecture.types)}
    corpus = []
    for final, passage in zip(finals, passages, strict=True):
        spans = [WordRun(*words_under(passage.places, s.start, s.end), numbers[s.label]) for s in _spans(final)]
        corpus.append(TaggedText(final.text, passage, without_overlaps(spans)))
    return corpus


def _train(network: Network, training: Training, recipe: str | None, corpus: list[TaggedText]) -> None:
    rng, types = random.Random(training.seed), network.architecture.types
    source: HeldOutRecipe | PaperRecipe | None = None
    if recipe == PAPER:
        source = PaperRecipe(corpus, types, training.version.settings.get("lambda", PAPER_NOISE), rng)
    elif recipe:
        source = HeldOutRecipe(corpus, types, INVENTING, rng)
    # The encoder always learns the finals as they are. Only the gate learns to follow made-up corrections.
    targets = [torch.tensor(to_tags(text.spans, len(text.passage.places))) for text in corpus]

    def epoch() -> list[TrainingWindow]:
        all_drawn = source.draw() if source else [TrainingHints({})] * len(corpus)
        texts = zip(corpus, all_drawn, targets, strict=True)
        return [
            example for text, drawn, tags in texts for example in training_windows(text, drawn, tags, network.window)
        ]

    rows = sum(len(text.passage.windows(network.window)) for text in corpus)
    train_network(network, training, _schedule(network, training.version.settings, rows), epoch)


def _schedule(network: Network, settings: dict[str, Any], rows: int) -> Schedule:
    width = network.base.width
    rate, epochs = next((rate, epochs) for widest, rate, epochs in SIZES if width <= widest)
    batch_size = settings.get("batch_size") or (LARGE_BATCH if rows >= ROWS_FOR_LARGE_BATCH else SMALL_BATCH)
    # A model that already finds names has less to learn, and more to forget.
    steps = FEWEST_STEPS // 2 if finds_names(network.base.name) else FEWEST_STEPS
    epochs = enough_epochs(epochs, steps=steps, rows=rows, batch_size=batch_size)
    new = [*network.head.parameters(), *(network.adapter.parameters() if network.adapter else ())]
    rates = [(list(network.later.parameters()), settings.get("learning_rate") or rate), (new, NEW_LAYERS_RATE)]
    return Schedule(settings.get("epochs") or epochs, batch_size, rates)


def _method(held: int, test: int, recipe: str | None) -> str:
    if not held:
        return "There were too few finals to hold out any for a score."
    entries = ", and tagged with entries harvested only from the other finals" if recipe else ""
    if test:
        which = "The test split’s finals" if held == test else f"{held:,} test finals, chosen by a hash of their text,"
        return f"{which} were scored on{entries}."
    return f"{held:,} finals, chosen by a hash of their text, were kept out of training{entries}."
