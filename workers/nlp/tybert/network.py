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
from workers.nlp.batching import BatchProgress, pad, run_batched, token_budget
from workers.nlp.contract import ModelError, VersionSpec
from workers.nlp.devices import inference, uses_int8
from workers.nlp.packed import PackedEncoder
from workers.nlp.tybert.adapter import TypeAdapter
from workers.nlp.tybert.gate import CopyGate
from workers.nlp.tybert.passages import Passage
from workers.nlp.tybert.stock import StockTags, finds_names
from workers.nlp.tybert.word_states import word_states

ARCHITECTURE_FILE, WEIGHTS_FILE = "network.json", "weights.safetensors"


@dataclass(frozen=True)
class Architecture:
    """What is stored beside the weights, to build the network again."""

    types: list[str]
    stock: bool  # a ready-made NER model: the base's own layers and output layer, unchanged
    adapter: bool = False
    gate: bool = False


class WordOutputs(NamedTuple):
    """A row for each word: its score for every tag, and its last hidden state."""

    scores: torch.Tensor
    states: torch.Tensor


def load_encoder(name: str) -> Base:
    base = load_base(name, Head.TOKENS if finds_names(name) else Head.NONE)
    # The model is shared, so it must not collect gradients when an adapter is trained through it.
    base.model.requires_grad_(False)
    return base


class Network(nn.Module):
    """The embeddings and the first layer are always the base's own: freezing them saves time and loses little."""

    def __init__(self, base: Base, architecture: Architecture) -> None:
        super().__init__()
        self.base, self.architecture = base, architecture
        self.window = base.window if architecture.stock else min(base.window, TRAINED_WINDOW)
        self.stock_tags = StockTags(base) if architecture.stock else None
        self.adapter = (
            TypeAdapter(len(architecture.types), base.width).to(base.device) if architecture.adapter else None
        )
        self.gate = CopyGate(base.width) if architecture.gate else None  # on the CPU, with the decoder
        # A model of another family can only be run whole, as it is.
        self.by_layer = base.is_bert_like or architecture.adapter or not architecture.stock
        if self.by_layer:
            layers = base.layers()
            self.embeddings, self.first = base.model.base_model.embeddings, layers[0]
            self.later = layers[1:] if architecture.stock else copy.deepcopy(layers[1:]).requires_grad_(True)
            self.head = base.model.classifier if architecture.stock else _new_head(base, architecture.types)
            self.packed = PackedEncoder(base, [self.first, *self.later])
        # Stays in eval mode while it trains too, since dropout is slow on a CPU.
        self.eval()

    def forward(self, passages: Sequence[Passage]) -> WordOutputs:
        """The words of passages that each fit the window, one after another. A word is read at its first token."""
        inputs = pad(self._rows(passages), self.base.tokenizer.pad_token_id, self.base.device)
        firsts = [
            token
            for row, passage in enumerate(passages)
            for token in accumulate(map(len, passage.pieces[:-1]), initial=row * inputs["input_ids"].shape[1] + 1)
        ]
        if self.by_layer:
            mask = inputs["attention_mask"].bool()[:, None, None, :]
            states = self.first(self.embeddings(input_ids=inputs["input_ids"]), mask)
            if self.adapter:
                states = self.adapter(states, passages)
            for layer in self.later:
                states = layer(states, mask)
            states = states.flatten(0, 1)[firsts]
            return self._outputs(self.head(states), states)
        output = self.base.model(**inputs, output_hidden_states=True)
        return self._outputs(output.logits.flatten(0, 1)[firsts], output.hidden_states[-1].flatten(0, 1)[firsts])

    def _outputs(self, scores: torch.Tensor, states: torch.Tensor) -> WordOutputs:
        return WordOutputs(self.stock_tags.convert(scores.float()) if self.stock_tags else scores.float(), states)

    def _rows(self, passages: Sequence[Passage]) -> list[list[int]]:
        return [
            self.base.with_special_tokens([token for word in passage.pieces for token in word]) for passage in passages
        ]

    def _forward_packed(self, passages: Sequence[Passage]) -> WordOutputs:
        """As `forward`, but only for prediction: it is quicker, and applies the passages' `edits`."""
        if not self.by_layer:
            return self(passages)
        states = word_states(self.packed, self.adapter, self._rows(passages), passages)
        return self._outputs(self.head(states), states)

    def quantize(self) -> None:
        """Call once training is over. From then on `predict` uses int8 where that is quicker."""
        if self.by_layer and uses_int8(self.base.device):
            self.packed = PackedEncoder(self.base, [self.first, *self.later], int8=True)

    def predict(self, passages: Sequence[Passage], report: BatchProgress | None = None) -> list[WordOutputs]:
        """Passages of any length, without gradients. The results are on the CPU."""
        windows = [(index, window) for index, passage in enumerate(passages) for window in passage.windows(self.window)]
        parts = [passages[index].cut(window.read) for index, window in windows]

        def run(batch: list[int]) -> list[WordOutputs]:
            with inference(self.base.device):
                scores, states = self._forward_packed([parts[index] for index in batch])
            lengths = [len(parts[index].pieces) for index in batch]
            return list(map(WordOutputs, scores.cpu().split(lengths), states.float().cpu().split(lengths)))

        tags, width = 1 + 2 * len(self.architecture.types), self.base.width
        whole = [WordOutputs(torch.empty(len(p.pieces), tags), torch.empty(len(p.pieces), width)) for p in passages]
        outputs = run_batched(parts, run, budget=token_budget(self.base.device), report=report)
        for (index, (read, keep)), output in zip(windows, outputs, strict=True):
            for target, source in zip(whole[index], output, strict=True):
                target[keep.start : keep.stop] = source[keep.start - read.start : keep.stop - read.start]
        return whole

    def save(self, folder: Path) -> None:
        storing.save_weights(self, folder / WEIGHTS_FILE)
        storing.save_json(asdict(self.architecture), folder / ARCHITECTURE_FILE)


def load_network(version: VersionSpec) -> Network:
    with storing.reading_files():
        architecture = Architecture(**storing.load_json(version.folder / ARCHITECTURE_FILE))
        saved = load_file(version.folder / WEIGHTS_FILE) if architecture.adapter or not architecture.stock else {}
    base = load_encoder(version.base)
    if architecture.stock and not (finds_names(base.name) and len(StockTags(base).types) == len(architecture.types)):
        raise ModelError(storing.BASE_CHANGED)
    network = Network(base, architecture)
    storing.restore_weights(network, saved)
    network.quantize()
    return network


def _new_head(base: Base, types: Sequence[str]) -> nn.Module:
    head = nn.Linear(base.width, 1 + 2 * len(types), device=base.device)
    nn.init.normal_(head.weight, std=0.02)
    # Most words are outside any span. Starting with that bias keeps the first, largest gradients out of the encoder.
    nn.init.constant_(head.bias, -4.0)
    nn.init.zeros_(head.bias[:1])
    if finds_names(base.name):
        StockTags(base).copy_rows(base.model.classifier, head, types)
    return head
