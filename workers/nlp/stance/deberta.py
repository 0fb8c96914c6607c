"""The first layers of a DeBERTa-v3 encoder, on packed tokens. After He et al. (2021), section 3.1.

The library's own projects 512 relative positions for every batch and layer, which costs more than a short text does.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import nn

from workers.nlp.bases import Base
from workers.nlp.batching import to_device
from workers.nlp.packed import NARROWEST_FOR_INT8, SAMPLE, PackedLayer

Rows = Sequence[Sequence[int]]


class PackedDeberta:
    @torch.no_grad()
    def __init__(self, base: Base, depth: int, *, int8: bool) -> None:
        model, heads = base.model, base.model.config.num_attention_heads
        self._embeddings, self._device = model.embeddings, base.device
        # Greater distances share logarithmic buckets, which are left out here.
        self.longest = model.config.position_buckets // 2
        distances = model.encoder.get_rel_embedding()[self.longest : 3 * self.longest]
        self._layers = []
        for layer in model.encoder.layer[:depth]:
            projections = layer.attention.self.query_proj, layer.attention.self.key_proj
            positions = torch.stack([each(distances).unflatten(1, (heads, -1)) for each in projections])
            self._layers.append((PackedLayer(layer, heads), positions.permute(0, 2, 3, 1).contiguous()))
        if int8 and base.width >= NARROWEST_FOR_INT8:
            rows = [base.with_special_tokens(base.encode(text).ids) for text in SAMPLE]
            sample = self._embed(rows)
            for layer, positions in self._layers:
                sample = layer.to_int8(sample, partial(_attend, positions, rows))

    def states(self, rows: Rows) -> Iterator[torch.Tensor]:
        """Each layer's output, as tokens by features. No row may have more than `longest` tokens."""
        states = self._embed(rows)
        for layer, positions in self._layers:
            yield (states := layer(states, partial(_attend, positions, rows)))

    def _embed(self, rows: Rows) -> torch.Tensor:
        ids = to_device([token for row in rows for token in row], self._device)
        return self._embeddings.LayerNorm(self._embeddings.word_embeddings(ids))


def _attend(positions: torch.Tensor, rows: Rows, projected: torch.Tensor) -> torch.Tensor:
    """`positions` has the shape (query | key, heads, features, distances), with the distance 0 in the middle."""
    mixed, middle = [], positions.shape[-1] // 2
    for row in projected.split([len(row) for row in rows]):
        (queries, keys, values), length = row.permute(1, 2, 0, 3), len(row)
        as_queries, as_keys = positions[..., middle - length : middle + length]
        places = torch.arange(length, device=row.device)
        distances = (places[:, None] - places + length).expand(len(queries), -1, -1)
        bias = (queries @ as_keys).gather(2, distances) + (keys @ as_queries).mT.gather(1, distances)
        scale = 1 / math.sqrt(3 * row.shape[-1])
        output = nn.functional.scaled_dot_product_attention(queries, keys, values, bias * scale, scale=scale)
        mixed.append(output.transpose(0, 1).flatten(1))
    return torch.cat(mixed)
