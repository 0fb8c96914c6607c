"""Training the encoder on finals: plain, or with the adapter by the held-out recipe or the paper's."""

import math
import random
from collections.abc import Sequence

import torch

from apps.core.spans import Span, from_json
from workers.nlp.contract import Example, ModelError, Trained, Training
from workers.nlp.fitting import Schedule
from workers.nlp.holdout import MOST_TEXTS, hold_out, sample
from workers.nlp.tybert.network import Architecture, Network, load_encoder
from workers.nlp.tybert.passages import read_passages
from workers.nlp.tybert.recipes import HELD_OUT, PAPER, HeldOutRecipe, TaggedText, TrainingHints, harvest, paper_hints
from workers.nlp.tybert.stock import finds_names
from workers.nlp.tybert.tags import WordRun, to_tags, without_overlaps, words_under
from workers.nlp.tybert.training import TrainingWindow, save_and_score, train_network, training_windows

# (widest hidden size, learning rate, epochs). A small corpus gets more epochs.
SIZES = [(512, 3e-4, 4), (768, 8e-5, 3), (math.inf, 3e-5, 3)]
NEW_LAYERS_RATE = 3e-3
SMALL_BATCH, LARGE_BATCH, ROWS_FOR_LARGE_BATCH = 8, 16, 2_000
FEWEST_STEPS = 150
PAPER_NOISE = 0.05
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
    torch.manual_seed(training.seed)
    network = Network(base, Architecture(types, stock=False, adapter=recipe is not None, gate=recipe == HELD_OUT))
    corpus = _tagged(network, learning)
    if not any(text.spans for text in corpus):
        raise no_spans
    _train(network, training, recipe, corpus)
    pairs = save_and_score(network, training, held, harvest(corpus, types))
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
    rng, types, settings = random.Random(training.seed), network.architecture.types, training.version.settings
    held_out = HeldOutRecipe(corpus, types, INVENTING, rng) if recipe == HELD_OUT else None
    # The encoder always learns the finals as they are. Only the gate learns to follow made-up corrections.
    targets = [torch.tensor(to_tags(text.spans, len(text.passage.places))) for text in corpus]

    def epoch() -> list[TrainingWindow]:
        if recipe == PAPER:
            drawn = paper_hints(corpus, types, settings.get("lambda", PAPER_NOISE), rng)
        else:
            drawn = held_out.draw() if held_out else [TrainingHints({})] * len(corpus)
        return training_windows(corpus, drawn, targets, network.window)

    rows = sum(len(text.passage.windows(network.window)) for text in corpus)
    rate, epochs = next((rate, epochs) for widest, rate, epochs in SIZES if network.base.width <= widest)
    usual = Schedule(epochs, LARGE_BATCH if rows >= ROWS_FOR_LARGE_BATCH else SMALL_BATCH, rate)
    # A model that already finds names has less to learn, and more to forget.
    steps = FEWEST_STEPS // 2 if finds_names(network.base.name) else FEWEST_STEPS
    schedule = usual.adjusted(settings, rows=rows, fewest_steps=steps)
    new = [*network.head.parameters(), *(network.adapter.parameters() if network.adapter else ())]
    rates = [(list(network.later.parameters()), schedule.learning_rate), (new, NEW_LAYERS_RATE)]
    train_network(network, epoch, schedule, rates, training.context)


def _method(held: int, test: int, recipe: str | None) -> str:
    if not held:
        return "There were too few finals to hold out any for a score."
    entries = ", and tagged with entries harvested only from the other finals" if recipe else ""
    if test:
        which = "The test split’s finals" if held == test else f"{held:,} test finals, chosen by a hash of their text,"
        return f"{which} were scored on{entries}."
    return f"{held:,} finals, chosen by a hash of their text, were kept out of training{entries}."
