"""A copy gate on the network's output, which learns how far to trust each hint. It is not in the paper.

The adapter has to learn each type separately and carry it through every later layer, and for a rare type a few
thousand sentences are too few. The gate is shared by all types, and cannot disturb words away from the match.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from workers.nlp.tybert.passages import Hints
from workers.nlp.tybert.tags import INSIDES, OUTSIDE, WordRun

HINT_COLUMNS = 17  # the columns of `hint_features` before the hidden state
STATE_SUMMARY = 8
HIDDEN = 32
STEPS, BATCH, RATE, WEIGHT_DECAY = 400, 256, 0.01, 0.05
# People enter a name because the tagger has it wrong, so ignoring their entry costs more than following it.
COST_OF_IGNORING_A_PERSON = 4.0


class CopyGate(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.summary = nn.Sequential(nn.LayerNorm(width, elementwise_affine=False), nn.Dropout(0.5))
        self.summary.append(nn.Linear(width, STATE_SUMMARY))
        self.judge = nn.Sequential(nn.Linear(HINT_COLUMNS + STATE_SUMMARY, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, 1))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """The log odds that each hint is a span of the answer."""
        summary = self.summary(features[:, HINT_COLUMNS:]) / math.sqrt(features.shape[1] - HINT_COLUMNS)
        return self.judge(torch.cat([features[:, :HINT_COLUMNS], summary], dim=1))[:, 0]

    def mix(self, probabilities: torch.Tensor, states: torch.Tensor, hints: Hints) -> torch.Tensor:
        """Each word's tags as a mixture of the network's own prediction and the hints on it, weighted by their odds."""
        odds = self(hint_features(probabilities, states, hints)).clamp(max=20).exp().tolist()
        own = probabilities.numpy()  # which is quicker than torch on arrays this small
        copied, ended = np.zeros_like(own), np.zeros(len(own) + 1, own.dtype)
        for span, weight in zip(hints, odds, strict=True):
            copied[range(span.first, span.stop), span.tags()] += weight
            ended[span.stop] += weight
        mixed = own + copied
        # A hint also says where its span ends: the next word may be anything but a continuation.
        mixed[:, INSIDES] = (own / (1 + ended[:-1, None]) + copied)[:, INSIDES]
        mixed[:, OUTSIDE] += own[:, INSIDES].sum(1) * (ended / (1 + ended))[:-1]
        return torch.from_numpy(mixed / mixed.sum(1, keepdims=True))

    def learn(self, features: torch.Tensor, is_right: torch.Tensor) -> None:
        costs = torch.where(is_right & (features[:, 0] > 0), COST_OF_IGNORING_A_PERSON, 1.0)
        optimizer = torch.optim.AdamW(self.parameters(), lr=RATE, weight_decay=WEIGHT_DECAY, fused=True)
        self.train()
        for step in range(STEPS):
            optimizer.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
            batch = torch.randperm(len(features))[:BATCH]
            optimizer.zero_grad()
            logits = self(features[batch])
            nn.functional.binary_cross_entropy_with_logits(logits, is_right[batch].float(), costs[batch]).backward()
            optimizer.step()
        self.eval()


def hint_features(probabilities: torch.Tensor, states: torch.Tensor, hints: Hints) -> torch.Tensor:
    """A row for each hint: who made it, what the network predicts there, overlapping hints, and the mean state."""
    on_word: dict[int, list[WordRun]] = defaultdict(list)
    for span in hints:
        for word in range(span.first, span.stop):
            on_word[word].append(span)
    table = probabilities.numpy()
    continuing = [*table[:, INSIDES].sum(1).tolist(), 0.0]
    rows = []
    for span, by_person in hints.items():
        words = range(span.first, span.stop)
        agreement = table[words, span.tags()]
        outside = table[words, OUTSIDE].mean()
        predicted = [agreement.mean(), outside, continuing[span.first], continuing[span.stop]]
        others = {other for word in words for other in on_word[word]} - {span}
        logs = [math.log(share + 1e-5) / 5 for share in predicted]
        rows.append([by_person, math.log(len(words)), *predicted, *logs, *_overlap_flags(span, list(others), hints)])
    means = torch.stack([states[span.first : span.stop].mean(0) for span in hints])
    return torch.cat([torch.tensor(rows, dtype=torch.float32), means], dim=1)


def _overlap_flags(span: WordRun, others: Sequence[WordRun], hints: Hints) -> list[bool]:
    same = [hints[other] for other in others if other[:2] == span[:2]]
    around = [hints[other] for other in others if other.contains(span) and other[:2] != span[:2]]
    across = [hints[other] for other in others if not other.contains(span) and not span.contains(other)]
    within = [hints[other] for other in others if span.contains(other) and other[:2] != span[:2]]
    return [True in same, False in same, True in around, False in around, True in across, False in across, any(within)]
