"""Running a BERT-like encoder for prediction, with a batch's tokens end to end, so that no work goes into padding.

States are one matrix of tokens by features. Only attention needs to know which tokens form a text: `AttentionGroup`.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import torch
from torch import nn

from workers.nlp.bases import Base
from workers.nlp.batching import to_device
from workers.nlp.int8 import Int8Linear

NARROWEST_FOR_INT8 = 256  # below this, rounding the inputs costs more than the products save
# Calibration text for int8. It is fixed, so that no answer depends on the project's other texts.
SAMPLE = (
    "Thanks, Maria! Could you send me the report before Friday's meeting in Lisbon?",
    "The European Commission said on 12 March that prices had risen by 4.5% (see the table below).",
    "lol i dont think he was there, but my sister loved the food and the staff were really friendly",
    'Dr. Okafor, who joined Northfield Bank in 1998, told reporters: "We have nothing to hide."',
    "If it still does not work, try turning it off and call us at 555-0142 - we are open all week.",
    "Best regards, Tom",
)

Linear = Callable[[torch.Tensor], torch.Tensor]
Attend = Callable[[torch.Tensor], torch.Tensor]  # as an `Attention` is called


class AttentionGroup(NamedTuple):
    """Some tokens, and the tokens that they attend to, by their indices in the packed batch."""

    queries: Sequence[int]
    keys: Sequence[int]


def starts_of(rows: Sequence[Sequence[int]]) -> list[int]:
    return [0, *accumulate(map(len, rows[:-1]))]


def self_attention(rows: Sequence[Sequence[int]]) -> list[AttentionGroup]:
    """Each row attends to itself alone."""
    places = [range(start, start + len(row)) for start, row in zip(starts_of(rows), rows, strict=True)]
    return [AttentionGroup(each, each) for each in places]


class Attention:
    """Attention within each group of a packed batch. Made once, and used by every layer.

    A GPU pads the groups into one call. A CPU runs only groups of equal size together, so that a text's result does
    not depend on its batch.
    """

    def __init__(self, groups: Sequence[AttentionGroup], device: torch.device, *, padded: bool | None = None) -> None:
        if device.type != "cpu" if padded is None else padded:
            batches = [list(groups)]
        else:
            batches = [list(batch) for _, batch in groupby(groups, lambda group: tuple(map(len, group)))]
        self.batches = []
        for batch in batches:
            query_rows, key_rows = (_TokenRows(side, device) for side in zip(*batch, strict=True))
            lengths = [len(group.keys) for group in batch]
            mask = None
            if min(lengths) < max(lengths):
                mask = (torch.arange(max(lengths), device=device) < to_device(lengths, device)[:, None])[:, None, None]
            self.batches.append((query_rows, key_rows, mask))

    def __call__(self, projected: torch.Tensor) -> torch.Tensor:
        """From the shape (tokens, query | key | value, heads, features) to (tokens, features)."""
        mixed = projected.new_empty(projected[:, 0].shape)
        for query_rows, key_rows, mask in self.batches:
            queries = query_rows.of(projected[:, 0]).transpose(1, 2)
            keys, values = key_rows.of(projected[:, 1:]).permute(2, 0, 3, 1, 4)
            output = nn.functional.scaled_dot_product_attention(queries, keys, values, mask)
            mixed[query_rows.index] = output.transpose(1, 2).flatten(0, 1)
        return mixed.flatten(1)


class _TokenRows:
    """Gathers packed tokens into equally long rows. Consecutive tokens, the usual case, are not copied."""

    def __init__(self, rows: Sequence[Sequence[int]], device: torch.device) -> None:
        places = [place for row in _padded(rows) for place in row]
        first, stop = places[0], places[0] + len(places)
        self.index = slice(first, stop) if places == list(range(first, stop)) else to_device(places, device)
        self._rows = len(rows)

    def of(self, states: torch.Tensor) -> torch.Tensor:
        taken = states[self.index] if isinstance(self.index, slice) else states.index_select(0, self.index)
        return taken.unflatten(0, (self._rows, -1))


def _padded(rows: Sequence[Sequence[int]]) -> list[list[int]]:
    """Repeats each row's last entry, so that a padding query writes the same output as the last real one."""
    width = max(map(len, rows))
    return [[*row, *[row[-1]] * (width - len(row))] for row in rows]


class PackedLayer:
    """Wraps a Hugging Face encoder layer. Until `to_int8` it shares the weights, and so sees their training."""

    def __init__(self, layer: Any, heads: int) -> None:
        if hasattr(layer, "ffn"):  # DistilBERT
            own = layer.attention
            projections, self.attention_output = (own.q_lin, own.k_lin, own.v_lin), own.out_lin
            self.up, self.activation, self.down = layer.ffn.lin1, layer.ffn.activation, layer.ffn.lin2
            self.middle_norm, self.last_norm = layer.sa_layer_norm, layer.output_layer_norm
        else:
            own = layer.attention.self
            suffix = "_proj" if hasattr(own, "query_proj") else ""  # DeBERTa
            projections = tuple(getattr(own, name + suffix) for name in ("query", "key", "value"))
            self.attention_output = layer.attention.output.dense
            self.up, self.down = layer.intermediate.dense, layer.output.dense
            self.activation = layer.intermediate.intermediate_act_fn
            self.middle_norm, self.last_norm = layer.attention.output.LayerNorm, layer.output.LayerNorm
        self.heads, self._projections = heads, projections
        self.qkv: Linear = lambda states: torch.cat([each(states) for each in projections], dim=1)

    def to_int8(self, sample: torch.Tensor, attention: Attend) -> torch.Tensor:
        """Quantise, calibrating on `sample`. Returns the sample for the next layer."""
        mixed = attention(self.qkv(sample).unflatten(1, (3, self.heads, -1)))
        middle = self.middle_norm(sample + self.attention_output(mixed))
        wide = self.activation(self.up(middle))
        output = self.last_norm(middle + self.down(wide))
        self.qkv = Int8Linear(self._projections, sample)
        self.attention_output = Int8Linear([self.attention_output], mixed)
        self.up, self.down = Int8Linear([self.up], middle), Int8Linear([self.down], wide)
        return output

    def __call__(self, states: torch.Tensor, attention: Attend, wanted: torch.Tensor | None = None) -> torch.Tensor:
        mixed = attention(self.qkv(states).unflatten(1, (3, self.heads, -1)))
        if wanted is not None:  # after the last layer's attention, the other tokens are of no use
            mixed, states = mixed[wanted], states[wanted]
        states = self.middle_norm(states + self.attention_output(mixed))
        return self.last_norm(states + self.down(self.activation(self.up(states))))


class PackedEncoder:
    """The base's embeddings, and its layers or those given in their place."""

    def __init__(self, base: Base, layers: Iterable[nn.Module] | None = None, *, int8: bool = False) -> None:
        self.device, self.embeddings = base.device, base.model.base_model.embeddings
        heads = base.model.config.num_attention_heads
        self.layers = [PackedLayer(layer, heads) for layer in (base.layers() if layers is None else layers)]
        self.is_int8 = int8 and base.width >= NARROWEST_FOR_INT8
        if self.is_int8:
            rows = [base.with_special_tokens(base.encode(text).ids[: base.window]) for text in SAMPLE]
            with torch.no_grad():
                sample, attention = self.embed(rows), Attention(self_attention(rows), self.device)
                for each in self.layers:
                    sample = each.to_int8(sample, attention)

    def embed(self, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        ids = to_device(_padded(rows), self.device)
        real = [number * ids.shape[1] + place for number, row in enumerate(rows) for place in range(len(row))]
        return self.embeddings(input_ids=ids).flatten(0, 1)[to_device(real, self.device)]

    def run(
        self,
        states: torch.Tensor,
        groups: Sequence[AttentionGroup],
        wanted: Sequence[int] | None,
        layers: slice = slice(None),
    ) -> torch.Tensor:
        """The states of the `wanted` tokens, or of all. With `layers`, an adapter can work between two calls."""
        attention, chosen = Attention(groups, self.device), self.layers[layers]
        places = None if wanted is None else to_device(wanted, self.device)
        for layer in chosen[:-1]:
            states = layer(states, attention)
        if chosen:
            return chosen[-1](states, attention, places)
        return states if places is None else states[places]
