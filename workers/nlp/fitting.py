"""The training loop, for any model that turns a batch of rows into a loss."""

import math
import random
from collections.abc import Callable, Mapping, Sequence, Sized
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch

from workers.nlp.batching import BatchProgress, within_memory
from workers.nlp.checkpoint import State
from workers.nlp.contract import Context, ModelError
from workers.nlp.devices import precision

Row = TypeVar("Row", bound=Sized)  # its length is its number of tokens
Rates = Sequence[tuple[Sequence[torch.nn.Parameter], float]]  # what is trained, and each part's peak learning rate

MESSAGE = "Training"
WARM_UP = 0.1
WEIGHT_DECAY = 0.01
LONGEST_GRADIENT = 1.0
BATCHES_SORTED_TOGETHER = 40
MOST_EPOCHS = 20


class Schedule(NamedTuple):
    epochs: int
    batch_size: int
    learning_rate: float

    def adjusted(self, settings: Mapping[str, Any], *, rows: int, fewest_steps: int) -> "Schedule":
        """With the person's settings, where given. A small corpus gets more epochs, to reach `fewest_steps`."""
        batch_size = settings.get("batch_size") or self.batch_size
        epochs = min(MOST_EPOCHS, max(self.epochs, math.ceil(fewest_steps / math.ceil(rows / batch_size))))
        return Schedule(
            settings.get("epochs") or epochs, batch_size, settings.get("learning_rate") or self.learning_rate
        )


class Objective:
    """A model's side of the training loop. `state` and `restore` put whatever it keeps into the checkpoint."""

    stay_cancellable: BatchProgress  # set by `fit`, for slow work within one step

    def loss_of(self, rows: Sequence[Any]) -> torch.Tensor:
        """A mean over the rows' tokens."""
        raise NotImplementedError

    def shown_loss(self, loss: float) -> float:
        return loss

    def end_epoch(self, number: int) -> None:
        """Epochs are counted from 1."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass


def fit(
    objective: Objective, epoch: Callable[[], Sequence[Row]], schedule: Schedule, rates: Rates, context: Context
) -> None:
    """`epoch` returns each epoch's rows, always as many."""
    rng, checkpoint = random.Random(context.seed), context.checkpoint.part("fit")
    rows = epoch()
    per_epoch = math.ceil(len(rows) / schedule.batch_size)
    total = schedule.epochs * per_epoch
    optimizer = _Optimizer(rates, total, usual_tokens=schedule.batch_size * sum(map(len, rows)) / len(rows))
    objective.stay_cancellable = lambda *within_the_step: context.progress(optimizer.done, total, MESSAGE)
    losses: list[float] = []
    if (saved := checkpoint.restore()) and optimizer.restore(saved["stepper"]):
        objective.restore(saved["companion"])
        losses = saved["losses"]
        for loss in losses:
            context.record_loss(loss)
    del saved
    context.progress(optimizer.done, total, MESSAGE)
    for number in range(schedule.epochs):
        # Drawn even for the epochs that an earlier run finished, so that the random generator reaches the same state.
        batches = bucketed(epoch() if number else rows, schedule.batch_size, rng)
        for batch in batches[optimizer.done - number * per_epoch :]:
            losses.append(objective.shown_loss(optimizer.step(batch, objective.loss_of)))
            context.record_loss(losses[-1])
            context.progress(optimizer.done, total, MESSAGE)
            if batch is batches[-1]:
                objective.end_epoch(number + 1)
            checkpoint.save_if_due(
                lambda: {"stepper": optimizer.state(), "companion": objective.state(), "losses": losses}
            )
    optimizer.optimizer.zero_grad()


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

    def __init__(self, rates: Rates, total: int, usual_tokens: float) -> None:
        self.weights = [weight for weights, _ in rates for weight in weights]
        self.device = self.weights[0].device
        self.usual_tokens = usual_tokens
        groups = [{"params": list(weights), "lr": rate, "peak": rate} for weights, rate in rates]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=self.device.type != "mps")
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
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * self.rate_factors[self.done]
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
            "weights": self.weights,
            "moments": self.optimizer.state_dict()["state"],
            "chance": torch.get_rng_state(),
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
