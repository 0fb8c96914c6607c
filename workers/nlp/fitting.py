"""The training loop, for any model that turns a batch of rows into a loss."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import torch

from workers.nlp.batching import within_memory
from workers.nlp.checkpoint import Checkpoint, State
from workers.nlp.contract import ModelError, Progress
from workers.nlp.devices import precision

Row = TypeVar("Row", bound=Sized)  # its length is its number of tokens

MESSAGE = "Training"
WARM_UP = 0.1
WEIGHT_DECAY = 0.01
LONGEST_GRADIENT = 1.0
BATCHES_SORTED_TOGETHER = 40
MOST_EPOCHS = 20


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    rates: Sequence[tuple[Sequence[torch.nn.Parameter], float]]  # what is trained, and each part's peak rate


def enough_epochs(usual: int, *, steps: int, rows: int, batch_size: int) -> int:
    """More than usual where a small corpus would give fewer than `steps` steps."""
    return min(MOST_EPOCHS, max(usual, math.ceil(steps / math.ceil(rows / batch_size))))


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


class TrainingHooks:
    """Callbacks of the training loop. `state` and `restore` put whatever they keep into the checkpoint."""

    def shown_loss(self, loss: float) -> float:
        return loss

    def end_epoch(self, number: int) -> None:
        """Epochs are counted from 1."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass


def fit(
    schedule: Schedule,
    epoch: Callable[[], Sequence[Row]],
    loss_of: Callable[[Sequence[Row]], torch.Tensor],
    hooks: TrainingHooks | None = None,
    *,
    seed: int,
    progress: Progress,
    record_loss: Callable[[float], None],
    checkpoint: Checkpoint,
) -> None:
    """`epoch` returns each epoch's rows, always as many. `loss_of` gives a mean over its rows' tokens."""
    rng, checkpoint = random.Random(seed), checkpoint.part("fit")
    hooks = hooks or TrainingHooks()
    rows = epoch()
    per_epoch = math.ceil(len(rows) / schedule.batch_size)
    total = schedule.epochs * per_epoch
    optimizer = _Optimizer(schedule, total, usual_tokens=schedule.batch_size * sum(map(len, rows)) / len(rows))
    losses: list[float] = []
    if (saved := checkpoint.restore()) and optimizer.restore(saved["stepper"]):
        hooks.restore(saved["companion"])
        losses = saved["losses"]
        for loss in losses:
            record_loss(loss)
    del saved
    progress(optimizer.done, total, MESSAGE)
    for number in range(schedule.epochs):
        # Drawn even for the epochs that an earlier run finished, so that the random generator reaches the same state.
        batches = bucketed(epoch() if number else rows, schedule.batch_size, rng)
        for batch in batches[optimizer.done - number * per_epoch :]:
            losses.append(hooks.shown_loss(optimizer.step(batch, loss_of)))
            record_loss(losses[-1])
            progress(optimizer.done, total, MESSAGE)
            if batch is batches[-1]:
                hooks.end_epoch(number + 1)
            checkpoint.save_if_due(lambda: {"stepper": optimizer.state(), "companion": hooks.state(), "losses": losses})


def as_arrays(tensors: Mapping[str, torch.Tensor]) -> State:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def as_tensors(arrays: State) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def bucketed(rows: Sequence[Row], size: int, rng: random.Random) -> list[list[Row]]:
    """Batches in random order, each of rows of like length, so that little work goes into padding."""
    shuffled = rng.sample(rows, len(rows))
    batches = []
    for start in range(0, len(rows), size * BATCHES_SORTED_TOGETHER):
        pool = sorted(shuffled[start : start + size * BATCHES_SORTED_TOGETHER], key=len)
        batches += [pool[place : place + size] for place in range(0, len(pool), size)]
    rng.shuffle(batches)
    return batches


class _Optimizer:
    """AdamW with a linear warm-up and decay. A batch that does not fit in memory is taken in parts."""

    def __init__(self, schedule: Schedule, total: int, usual_tokens: float) -> None:
        self.weights = [weight for weights, _ in schedule.rates for weight in weights]
        self.device = self.weights[0].device
        self.usual_tokens = usual_tokens
        groups = [{"params": list(weights), "lr": rate} for weights, rate in schedule.rates]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=self.device.type != "mps")
        self.peaks = [rate for _, rate in schedule.rates]
        warm_up = max(1, round(WARM_UP * total))
        self.rate_factors = [
            min((step + 1) / warm_up, (total - step) / max(1, total - warm_up)) for step in range(total)
        ]
        self.done = 0
        self.scaler = torch.amp.GradScaler("cuda", enabled=self.device.type == "cuda")
        # Tokens in one forward pass. The gradients of a larger batch's parts are added up.
        self.budget = 2048 if self.device.type == "cpu" else 16_384

    def step(self, batch: Sequence[Row], loss_of: Callable[[Sequence[Row]], torch.Tensor]) -> float:
        width = max(map(len, batch))
        size = min(len(batch), max(1, self.budget // width))
        while (loss := within_memory(partial(self._gradient, batch, size, loss_of), is_smallest=size == 1)) is None:
            size //= 2
            self.budget = size * width
            torch.cuda.empty_cache()
        if not math.isfinite(loss):
            raise ModelError("The training broke down: its loss is no longer a number. Choose a lower learning rate.")
        factor = self.rate_factors[self.done]
        for group, peak in zip(self.optimizer.param_groups, self.peaks, strict=True):
            group["lr"] = peak * factor
        # An adapter learns nothing from a batch with no hint, and the scaler refuses a step with no gradient.
        if any(weight.grad is not None for weight in self.weights):
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self.weights, LONGEST_GRADIENT, foreach=self.device.type != "mps")
            self.scaler.step(self.optimizer)
            self.scaler.update()
        self.done += 1
        return loss

    def state(self) -> State:
        return {
            "done": self.done,
            "total": len(self.rate_factors),
            "weights": [weight.detach().cpu().numpy() for weight in self.weights],
            "moments": {str(place): as_arrays(each) for place, each in self.optimizer.state_dict()["state"].items()},
            "chance": torch.get_rng_state().numpy(),
            "device": self.device.type,
            "scaler": self.scaler.state_dict(),
            "budget": self.budget,
        }

    def restore(self, state: State) -> bool:
        """False if the state is another model's, as when the base model's files have been replaced."""
        shapes = [tuple(weight.shape) for weight in self.weights]
        if state["total"] != len(self.rate_factors) or [each.shape for each in state["weights"]] != shapes:
            return False
        with torch.no_grad():
            for weight, saved in zip(self.weights, state["weights"], strict=True):
                weight.copy_(torch.tensor(saved))
        moments = {int(place): as_tensors(each) for place, each in state["moments"].items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        torch.set_rng_state(torch.tensor(state["chance"]))
        if state["device"] == self.device.type:
            self.scaler.load_state_dict(state["scaler"])
            self.budget = state["budget"]
        self.done = state["done"]
        return True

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
