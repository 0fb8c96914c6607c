"""The training loop, for any model that turns a batch of rows into a loss."""

import math
import random
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import torch

from workers.nlp.batching import OUT_OF_MEMORY, within_memory
from workers.nlp.contract import ModelError, Training
from workers.nlp.devices import precision

Row = TypeVar("Row", bound=Sized)  # its length is its number of tokens

MESSAGE = "Training"
WARM_UP = 0.1
WEIGHT_DECAY = 0.01
LONGEST_GRADIENT = 1.0
BATCHES_SORTED_TOGETHER = 40


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    rates: Sequence[tuple[Sequence[torch.nn.Parameter], float]]  # what is trained, and each part's peak rate


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def fit(
    training: Training,
    schedule: Schedule,
    epoch: Callable[[], Sequence[Row]],
    loss_of: Callable[[Sequence[Row]], torch.Tensor],
) -> None:
    """`epoch` gives the rows afresh for each pass, always as many. `loss_of` gives a mean over its rows' tokens."""
    chance = random.Random(training.seed)
    rows = epoch()
    total = schedule.epochs * math.ceil(len(rows) / schedule.batch_size)
    stepper = _Stepper(schedule, total, usual_tokens=schedule.batch_size * sum(map(len, rows)) / len(rows))
    done = 0
    training.progress(done, total, MESSAGE)
    for number in range(schedule.epochs):
        for batch in bucketed(epoch() if number else rows, schedule.batch_size, chance):
            training.record_loss(stepper.step(batch, loss_of))
            done += 1
            training.progress(done, total, MESSAGE)


def bucketed(rows: Sequence[Row], size: int, chance: random.Random) -> list[list[Row]]:
    """Batches in random order, each of rows of like length, so that little work goes into padding."""
    shuffled = chance.sample(rows, len(rows))
    batches = []
    for start in range(0, len(rows), size * BATCHES_SORTED_TOGETHER):
        pool = sorted(shuffled[start : start + size * BATCHES_SORTED_TOGETHER], key=len)
        batches += [pool[place : place + size] for place in range(0, len(pool), size)]
    chance.shuffle(batches)
    return batches


class _Stepper:
    def __init__(self, schedule: Schedule, total: int, usual_tokens: float) -> None:
        self.weights = [weight for weights, _ in schedule.rates for weight in weights]
        self.device = self.weights[0].device
        self.usual_tokens = usual_tokens
        groups = [{"params": list(weights), "lr": rate} for weights, rate in schedule.rates]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=self.device.type != "mps")
        self.peaks = [rate for _, rate in schedule.rates]
        rising = max(1, round(WARM_UP * total))
        self.shares = (min((step + 1) / rising, (total - step) / max(1, total - rising)) for step in range(total))
        self.scaler = torch.amp.GradScaler("cuda", enabled=self.device.type == "cuda")
        # Tokens in one pass. A larger batch is taken in parts, which changes its memory and not its gradient.
        self.budget = 2048 if self.device.type == "cpu" else 16_384

    def step(self, batch: Sequence[Row], loss_of: Callable[[Sequence[Row]], torch.Tensor]) -> float:
        width = max(map(len, batch))
        size = min(len(batch), max(1, self.budget // width))
        while (loss := within_memory(partial(self._gradient, batch, size, loss_of))) is None:
            if size == 1:
                raise ModelError(OUT_OF_MEMORY)
            size //= 2
            self.budget = size * width
            torch.cuda.empty_cache()
        if not math.isfinite(loss):
            raise ModelError("The training broke down: its loss is no longer a number. Set a lower learning_rate.")
        share = next(self.shares)
        for group, peak in zip(self.optimizer.param_groups, self.peaks, strict=True):
            group["lr"] = peak * share
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self.weights, LONGEST_GRADIENT, foreach=self.device.type != "mps")
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return loss

    def _gradient(self, batch: Sequence[Any], size: int, loss_of: Callable[[Sequence[Any]], torch.Tensor]) -> float:
        self.optimizer.zero_grad()
        summed = 0.0
        for start in range(0, len(batch), size):
            part = batch[start : start + size]
            with precision(self.device):
                loss = loss_of(part) * sum(map(len, part))
            # Dividing by the batch's own length would let a token in a short text count for more than others.
            if loss.requires_grad:
                self.scaler.scale(loss / self.usual_tokens).backward()
            summed += loss.item()
        return summed / sum(map(len, batch))
