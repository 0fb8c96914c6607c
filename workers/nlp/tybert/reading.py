"""The last states of passages' words, for tagging: in one pass, however many edits there are."""

from collections.abc import Sequence
from itertools import accumulate

import torch

from workers.nlp.batching import sent
from workers.nlp.packed import PackedEncoder, Sight, own_rows
from workers.nlp.tybert.adapter import Matches, TypeAdapter, hinted_tokens
from workers.nlp.tybert.passages import Passage


def word_states(
    encoder: PackedEncoder, adapter: TypeAdapter | None, rows: Sequence[Sequence[int]], passages: Sequence[Passage]
) -> torch.Tensor:
    """A row for each word, at its first token.

    An edited word's tokens are read twice. The text sees them without the edit, so that it tips no close call
    elsewhere. Their copies, which answer for the word, have the edit, and see the text and each other.
    """
    sights = own_rows(rows)
    states = encoder.run(encoder.embed(rows), sights, None, slice(1))
    wanted: list[int] = []
    copied: list[int] = []
    hinted: dict[int, Matches] = {}
    for passage, (tokens, _) in zip(passages, list(sights), strict=True):
        seen = list(tokens)
        if passage.hints:
            hinted |= hinted_tokens(passage, tokens[0])
        edges = list(accumulate(map(len, passage.pieces), initial=1))
        if edited := [token for word in passage.edited_words() for token in range(edges[word], edges[word + 1])]:
            matches = hinted_tokens(passage.with_edits(), 0)
            for token in edited:
                seen[token] = len(states) + len(copied)
                hinted[seen[token]] = matches[token]
                copied.append(tokens[token])
            sights.append(Sight([seen[token] for token in edited], seen))
        wanted += [seen[token] for token in edges[:-1]]
    if adapter and hinted:
        # A product of floats varies in its last bit with the batch, and int8's rounding would magnify that.
        dtype = torch.float64 if states.device.type == "cpu" else torch.float32
        states = adapter.add(torch.cat([states, states[sent(copied, states.device)]]), hinted, dtype)
    return encoder.run(states, sights, wanted, slice(1, None))
