"""The encoder's last hidden state for each word, at prediction time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import torch

from workers.nlp.batching import to_device
from workers.nlp.packed import AttentionGroup, PackedEncoder, self_attention
from workers.nlp.tybert.adapter import TokenMatches, TypeAdapter, hinted_tokens
from workers.nlp.tybert.passages import Passage


def word_states(
    encoder: PackedEncoder, adapter: TypeAdapter | None, rows: Sequence[Sequence[int]], passages: Sequence[Passage]
) -> torch.Tensor:
    """A row for each word, at its first token.

    An edit (see `Passage`) must not change the tags of other words. So the tokens under it are in the batch twice.
    The originals have no edit, and are what the rest of the text attends to. The copies have the edit, attend to the
    text and to each other, and give the word's state.
    """
    groups = self_attention(rows)
    states = encoder.run(encoder.embed(rows), groups, None, slice(1))
    wanted: list[int] = []
    copied: list[int] = []
    hinted: dict[int, TokenMatches] = {}
    for passage, (tokens, _) in zip(passages, list(groups), strict=True):
        keys = list(tokens)
        if passage.hints:
            hinted |= hinted_tokens(passage, tokens[0])
        edges = list(accumulate(map(len, passage.pieces), initial=1))
        if edited := sorted({token for run in passage.edits for token in range(edges[run.first], edges[run.stop])}):
            matches = hinted_tokens(replace(passage, hints=passage.hints | passage.edits), 0)
            for token in edited:
                keys[token] = len(states) + len(copied)
                hinted[keys[token]] = matches[token]
                copied.append(tokens[token])
            groups.append(AttentionGroup([keys[token] for token in edited], keys))
        wanted += [keys[token] for token in edges[:-1]]
    if adapter and hinted:
        # A product of floats varies in its last bit with the batch, and int8's rounding would magnify that.
        dtype = torch.float64 if states.device.type == "cpu" else torch.float32
        states = adapter.add(torch.cat([states, states[to_device(copied, states.device)]]), hinted, dtype)
    return encoder.run(states, groups, wanted, slice(1, None))
