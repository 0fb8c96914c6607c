"""The encoder with its output layer and, for TyBERT, the type adapter; and how they are stored."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import nn

from workers.nlp import storing
from workers.nlp.bases import TRAINED_WINDOW, Base, Head, load_base
from workers.nlp.batching import Report, pad, run_batched, token_budget
from workers.nlp.contract import ModelError, Version
from workers.nlp.devices import inference, uses_int8
from workers.nlp.packed import PackedEncoder
from workers.nlp.tybert.adapter import TypeAdapter
from workers.nlp.tybert.gate import CopyGate
from workers.nlp.tybert.passages import Passage
from workers.nlp.tybert.reading import word_states
from workers.nlp.tybert.stock import StockTags, finds_names

DESIGN_FILE, WEIGHTS_FILE = "network.json", "weights.safetensors"


@dataclass(frozen=True)
class Design:
    types: list[str]
    stock: bool  # the base's own layers and output layer, unchanged
    adapter: bool = False
    gate: bool = False


class Reading(NamedTuple):
    """A row for each word."""

    scores: torch.Tensor
    states: torch.Tensor


def load_encoder(name: str) -> Base:
    base = load_base(name, Head.TOKENS if finds_names(name) else Head.NONE)
    # The model is shared, and a frozen training sends its gradient through it.
    base.model.requires_grad_(False)
    return base


class Network(nn.Module):
    """The embeddings and the first layer are always the base's own: freezing them saves time and loses little."""

    def __init__(self, base: Base, design: Design) -> None:
        super().__init__()
        self.base, self.design = base, design
        self.window = base.window if design.stock else min(base.window, TRAINED_WINDOW)
        self.stock_tags = StockTags(base) if design.stock else None
        self.adapter = TypeAdapter(len(design.types), base.width).to(base.device) if design.adapter else None
        self.gate = CopyGate(base.width) if design.gate else None  # on the CPU, with the decoder
        # A model of another family can only be run whole, as it is.
        self.by_layer = base.is_bert_like or design.adapter or not design.stock
        if self.by_layer:
            layers = base.layers()
            self.embeddings, self.first = base.model.base_model.embeddings, layers[0]
            self.later = layers[1:] if design.stock else copy.deepcopy(layers[1:]).requires_grad_(True)
            self.head = base.model.classifier if design.stock else _new_head(base, design.types)
            self.packed = PackedEncoder(base, [self.first, *self.later])
        # In training too: the encoder's dropout is slow on a CPU.
        self.eval()

    def forward(self, passages: Sequence[Passage]) -> Reading:
        """The words of passages that each fit the window, one after another. A word is read at its first token."""
        inputs = pad(self._rows(passages), self.base.tokenizer.pad_token_id, self.base.device)
        firsts = [
            token
            for row, passage in enumerate(passages)
            for token in accumulate(map(len, passage.pieces[:-1]), initial=row * inputs["input_ids"].shape[1] + 1)
        ]
        if self.by_layer:
            states = self._encode(inputs, passages).flatten(0, 1)[firsts]
            scores = self.head(states).float()
        else:
            output = self.base.model(**inputs, output_hidden_states=True)
            scores, states = output.logits.flatten(0, 1)[firsts].float(), output.hidden_states[-1].flatten(0, 1)[firsts]
        return Reading(self.stock_tags.convert(scores) if self.stock_tags else scores, states)

    def _rows(self, passages: Sequence[Passage]) -> list[list[int]]:
        return [self.base.framed([token for word in passage.pieces for token in word]) for passage in passages]

    def _answer(self, passages: Sequence[Passage]) -> Reading:
        """As `forward`, but quicker, with no gradients, and heeding the passages' edits."""
        if not self.by_layer:
            return self(passages)
        states = word_states(self.packed, self.adapter, self._rows(passages), passages)
        scores = self.head(states).float()
        return Reading(self.stock_tags.convert(scores) if self.stock_tags else scores, states)

    def finish(self) -> None:
        """For when the weights will change no more: from here on, `read` uses int8 where that is quicker."""
        if self.by_layer and uses_int8(self.base.device):
            self.packed = PackedEncoder(self.base, [self.first, *self.later], int8=True)

    def _encode(self, inputs: dict[str, torch.Tensor], passages: Sequence[Passage]) -> torch.Tensor:
        mask = inputs["attention_mask"].bool()[:, None, None, :]
        states = self.first(self.embeddings(input_ids=inputs["input_ids"]), mask)
        if self.adapter:
            states = self.adapter(states, passages)
        for layer in self.later:
            states = layer(states, mask)
        return states

    def read(self, passages: Sequence[Passage], report: Report | None = None) -> list[Reading]:
        """Passages of any length, without gradients. The results are on the CPU."""
        windows = [(index, window) for index, passage in enumerate(passages) for window in passage.windows(self.window)]
        parts = [passages[index].cut(window.read) for index, window in windows]

        def run(batch: list[int]) -> list[Reading]:
            with inference(self.base.device):
                scores, states = self._answer([parts[index] for index in batch])
            lengths = [len(parts[index].pieces) for index in batch]
            return list(map(Reading, scores.cpu().split(lengths), states.float().cpu().split(lengths)))

        tags, width = 1 + 2 * len(self.design.types), self.base.width
        whole = [Reading(torch.empty(len(p.pieces), tags), torch.empty(len(p.pieces), width)) for p in passages]
        outputs = run_batched(parts, run, budget=token_budget(self.base.device), report=report)
        for (index, (read, keep)), output in zip(windows, outputs, strict=True):
            for target, source in zip(whole[index], output, strict=True):
                target[keep.start : keep.stop] = source[keep.start - read.start : keep.stop - read.start]
        return whole

    def save(self, folder: Path) -> None:
        storing.save_weights(self, folder / WEIGHTS_FILE)
        storing.save_json(asdict(self.design), folder / DESIGN_FILE)


def load_network(version: Version) -> Network:
    with storing.reading_files():
        design = Design(**storing.load_json(version.folder / DESIGN_FILE))
        saved = load_file(version.folder / WEIGHTS_FILE) if design.adapter or not design.stock else {}
    base = load_encoder(version.base)
    if design.stock and not (finds_names(base.name) and len(StockTags(base).types) == len(design.types)):
        raise ModelError(storing.BASE_CHANGED)
    network = Network(base, design)
    storing.restore_weights(network, saved)
    network.finish()
    return network


def _new_head(base: Base, types: Sequence[str]) -> nn.Module:
    head = nn.Linear(base.width, 1 + 2 * len(types), device=base.device)
    nn.init.normal_(head.weight, std=0.02)
    # Most words are no name. Saying so from the start keeps the first, largest gradients out of the encoder.
    nn.init.constant_(head.bias, -4.0)
    nn.init.zeros_(head.bias[:1])
    if finds_names(base.name):
        StockTags(base).copy_rows(base.model.classifier, head, types)
    return head
