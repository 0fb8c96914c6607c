"""The type adapter (section 3.2 of the paper)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import nn

from workers.nlp.batching import to_device
from workers.nlp.tybert.passages import Passage

TokenMatches = list[list[tuple[int, bool]]]  # for each match on a token, a (B- or I- tag, by a person) for each type


class TypeAdapter(nn.Module):
    """Starts at zero, and never touches a token that no gazetteer entry matches."""

    def __init__(self, types: int, width: int) -> None:
        super().__init__()
        self.tags = nn.Parameter(torch.zeros(1 + 2 * types, width))
        self.by_person = nn.Parameter(torch.zeros(2, width))  # for B- and for I-
        self.over_types = nn.Parameter(torch.zeros(width, width))
        self.over_matches = nn.Parameter(torch.zeros(width, width))

    def forward(self, states: torch.Tensor, passages: Sequence[Passage]) -> torch.Tensor:
        hinted: dict[int, TokenMatches] = {}
        for row, passage in enumerate(passages):
            hinted |= hinted_tokens(passage, row * states.shape[1])
        return self.add(states.flatten(0, 1), hinted).view_as(states)

    def add(
        self, flat: torch.Tensor, hinted: dict[int, TokenMatches], dtype: torch.dtype = torch.float32
    ) -> torch.Tensor:
        """Add a summary of its matches to each hinted token's state. The attention is computed in `dtype`."""
        if not hinted:
            return flat
        tokens = to_device(list(hinted), flat.device)
        tags, by_person = to_device(_padded(list(hinted.values())), flat.device).unbind(-1)
        present = tags > 0  # token, match, type
        own = flat[tokens].to(dtype)
        types = (self.tags[tags] + by_person[..., None] * self.by_person[1 - tags % 2]).to(dtype)
        matches = _attend(own[:, None], self.over_types, types, present)
        summary = _attend(own, self.over_matches, matches, present.any(-1))
        return flat.index_add(0, tokens, summary.to(flat.dtype))


def _attend(own: torch.Tensor, weights: torch.Tensor, values: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
    if values.shape[-2] == 1 and not torch.is_grad_enabled():
        return values.squeeze(-2)  # there is nothing to choose between
    query = own @ weights.to(own.dtype)
    # Divided by the width and not its root, because these weights learn at many times the encoder's rate.
    scores = (values * query.unsqueeze(-2)).sum(-1) / values.shape[-1]
    return (scores.masked_fill(~present, -1e4).softmax(-1)[..., None] * values).sum(-2)


def hinted_tokens(passage: Passage, start: int) -> dict[int, TokenMatches]:
    """The matches on each token, by its index in a batch where the passage's row begins at `start`."""
    words: dict[int, dict[tuple[int, int], list[tuple[int, bool]]]] = defaultdict(lambda: defaultdict(list))
    for span, by_person in sorted(passage.hints.items()):
        for word, tag in enumerate(span.tags(), span.first):
            words[word][span.first, span.stop].append((tag, by_person))
    edges = list(accumulate(map(len, passage.pieces), initial=start + 1))
    return {token: list(on.values()) for word, on in words.items() for token in range(edges[word], edges[word + 1])}


def _padded(tokens: Sequence[TokenMatches]) -> list[TokenMatches]:
    most_matches = max(map(len, tokens))
    most_types = max(len(match) for matches in tokens for match in matches)
    rows = [[*matches, *[[]] * (most_matches - len(matches))] for matches in tokens]
    return [[match + [(0, False)] * (most_types - len(match)) for match in row] for row in rows]
