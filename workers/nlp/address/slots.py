"""A masked language model's outputs at the slot: the place in a text where the name stood."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from workers.nlp.bases import Base
from workers.nlp.batching import BatchProgress, pad, run_batched, token_budget
from workers.nlp.contract import Example, ModelError
from workers.nlp.devices import inference
from workers.nlp.packed import PackedEncoder, self_attention, starts_of
from workers.nlp.windows import around

# Bounds the tokenizer's work on a huge text. Ordinary text has about five characters a token.
CHARACTERS_PER_TOKEN = 50


@dataclass(frozen=True)
class Slot:
    """The text on either side of a mention. The name is not kept, so it cannot sway an answer."""

    before: str
    after: str

    @classmethod
    def of(cls, example: Example) -> "Slot":
        start, end = example.mention or (0, 0)
        if not 0 <= start < end <= len(example.text):
            raise ModelError(
                f'The item "{example.text[:40]}" has no name marked in its text. '
                "Address taggers need a mention on every item."
            )
        # A mention may have been imported with spaces at its edges; they belong to the context.
        name = example.text[start:end]
        if name.strip():
            start, end = end - len(name.lstrip()), start + len(name.rstrip())
        return cls(example.text[:start], example.text[end:])


@dataclass(frozen=True)
class SlotOutput:
    words: np.ndarray  # the logit of each word asked for
    states: np.ndarray  # the slot's hidden state after each layer asked for


def read_slots(
    base: Base,
    slots: Sequence[Slot],
    words: Sequence[str],
    *,
    layers: Sequence[int] = (),
    window: int | None = None,
    stand_in: str | None = None,
    report: BatchProgress | None = None,
) -> list[SlotOutput]:
    """Read each slot with a mask in it, or with the word `stand_in`."""
    word_ids = [_word_id(base, word) for word in words]
    masked = [masked_row(base, slot, min(window or base.window, base.window)) for slot in slots]
    if stand_in:
        stand_in_id = _word_id(base, stand_in)
        for row, position in masked:
            row[position] = stand_in_id
    rows = [row for row, _ in masked]

    def run(batch: list[int]) -> list[SlotOutput]:
        inputs = pad([rows[i] for i in batch], base.tokenizer.pad_token_id, base.device)
        masks = torch.arange(len(batch)), torch.tensor([masked[i][1] for i in batch])

        # The head scores the whole vocabulary at every position it is given. Each architecture names its head
        # differently, so it is simplest to narrow what the encoder hands on.
        def keep_masks(module: Any, arguments: Any, output: Any) -> None:
            output["last_hidden_state"] = output["last_hidden_state"][masks].unsqueeze(1)

        with base.lock, base.model.base_model.register_forward_hook(keep_masks), inference(base.device):
            output = base.model(**inputs, output_hidden_states=bool(layers))
        logits = output.logits[:, 0, word_ids].float().cpu().numpy()
        states = np.empty((len(batch), len(layers), base.width), dtype=np.float32)
        for column, layer in enumerate(layers):
            states[:, column] = output.hidden_states[layer][masks].float().cpu().numpy()
        return [SlotOutput(*pair) for pair in zip(logits, states, strict=True)]

    return run_batched(rows, run, budget=token_budget(base.device), report=report)


def score_words(
    base: Base, encoder: PackedEncoder, slots: Sequence[Slot], words: Sequence[str], report: BatchProgress | None = None
) -> list[np.ndarray]:
    """The `words` of `read_slots`, without the work for other positions and the rest of the vocabulary."""
    word_ids, vocabulary = [_word_id(base, word) for word in words], base.model.get_output_embeddings()
    weight, bias = vocabulary.weight[word_ids], vocabulary.bias[word_ids]
    masked = [masked_row(base, slot, base.window) for slot in slots]

    def run(batch: list[int]) -> list[np.ndarray]:
        rows = [masked[index][0] for index in batch]
        masks = [start + masked[index][1] for start, index in zip(starts_of(rows), batch, strict=True)]
        with inference(base.device):
            states = encoder.run(encoder.embed(rows), self_attention(rows), masks)
            logits = torch.nn.functional.linear(_for_the_vocabulary(base.model, states), weight, bias)
        return list(logits.float().cpu().numpy())

    return run_batched([row for row, _ in masked], run, budget=token_budget(base.device), report=report)


def _for_the_vocabulary(model: Any, states: torch.Tensor) -> torch.Tensor:
    """A masked language model's head, without its last layer."""
    if model.config.model_type == "bert":
        return model.cls.predictions.transform(states)
    if model.config.model_type == "distilbert":
        return model.vocab_layer_norm(model.activation(model.vocab_transform(states)))
    return model.lm_head.layer_norm(torch.nn.functional.gelu(model.lm_head.dense(states)))


def masked_row(base: Base, slot: Slot, window: int) -> tuple[list[int], int]:
    """Token ids with one mask for the whole name, windowed around it, and the mask's position."""
    reach = window * CHARACTERS_PER_TOKEN
    # In RoBERTa's vocabulary the space before a word is part of the word, and so of the mask.
    before = base.encode(slot.before.rstrip(" ")[-reach:]).ids
    ids = [*before, base.tokenizer.mask_token_id, *base.encode(slot.after[:reach]).ids]
    kept = around(len(before), len(ids), window)
    return base.with_special_tokens(ids[kept.start : kept.stop]), len(before) - kept.start + 1


def _word_id(base: Base, word: str) -> int:
    ids = base.encode(f" {word}").ids
    if len(ids) != 1 or ids[0] == base.tokenizer.unk_token_id:
        raise ModelError(
            f'The model "{base.name}" does not have "{word}" in its vocabulary, and this tagger needs it. '
            "Choose an English model, such as google-bert/bert-base-uncased."
        )
    return ids[0]
