"""Running many inputs through a model with little padding and within memory."""

from collections.abc import Callable, Sequence, Sized
from functools import partial
from typing import Any, TypeVar

import torch

from workers.nlp.contract import ModelError
from workers.nlp.memory import out_of_memory_message

Result = TypeVar("Result")
BatchProgress = Callable[[int, int], None]  # rows done, rows in all


def token_budget(device: torch.device) -> int:
    # A CPU gains nothing from larger batches, and small ones let a job report and be cancelled every second or so.
    return 512 if device.type == "cpu" else 16_384


def run_batched(
    rows: Sequence[Sized],
    run: Callable[[list[int]], Sequence[Result]],
    *,
    budget: int,
    report: BatchProgress | None = None,
) -> list[Result]:
    """Call `run` with the indices of rows of like length, and return its results in the order of `rows`.

    A batch holds at most `budget` tokens, padding included, and at least one row. Running out of memory halves it.
    """
    # Longest first, so that a lack of memory shows at the start of a job.
    order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
    results: dict[int, Result] = {}
    while (done := len(results)) < len(rows):
        width = max(1, len(rows[order[done]]))
        batch = order[done : done + max(1, budget // width)]
        outputs = within_memory(partial(run, batch), is_smallest=len(batch) == 1)
        if outputs is not None:
            results.update(zip(batch, outputs, strict=True))
            if report:
                report(len(results), len(rows))
        else:
            budget = len(batch) // 2 * width
            torch.cuda.empty_cache()
    return [results[index] for index in range(len(rows))]


def pad(rows: Sequence[Sequence[int]], pad_id: int, device: torch.device) -> dict[str, torch.Tensor]:
    """Rows of token ids as a model's keyword arguments."""
    width = max(map(len, rows))
    return {
        "input_ids": to_device([[*row, *[pad_id] * (width - len(row))] for row in rows], device),
        "attention_mask": to_device([[1] * len(row) + [0] * (width - len(row)) for row in rows], device),
    }


def to_device(numbers: Sequence[Any], device: torch.device) -> torch.Tensor:
    """Integers as a tensor on the device. From pinned memory, the copy does not wait for a busy GPU."""
    tensor = torch.tensor(numbers, dtype=torch.long)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def within_memory(run: Callable[[], Result], *, is_smallest: bool) -> Result | None:
    """Returns None if memory ran out. The caller retries with less, once no traceback keeps the tensors alive."""
    try:
        return run()
    except (RuntimeError, MemoryError) as error:
        if not (message := out_of_memory_message(error)):
            raise
    if is_smallest:
        raise ModelError(message)
    return None
