import random

import pytest
import torch

from workers.nlp.contract import Context, ModelError
from workers.nlp.fitting import Objective, Schedule, bucketed, fit

ROWS = [[1] * length for length in range(1, 21)]


def fitted(most_rows=8, scale=1.0, progress=lambda *step: None, record_loss=lambda loss: None):
    weight = torch.nn.Parameter(torch.zeros(1))

    class Lengths(Objective):
        def loss_of(self, rows):
            if len(rows) > most_rows:
                raise torch.OutOfMemoryError
            lengths = torch.tensor([len(row) for row in rows for _ in row])
            return scale * ((weight - lengths / 20) ** 2).mean()

    fit(Lengths(), lambda: ROWS, Schedule(2, 8, 0.1), [([weight], 0.1)], Context(0, progress, record_loss))
    return weight.item()


def test_every_step_is_reported_under_one_message_with_its_loss():
    steps, losses = [], []
    fitted(progress=lambda *step: steps.append(step), record_loss=losses.append)
    assert steps == [(done, 6, "Training") for done in range(7)]
    assert len(losses) == 6


def test_a_batch_halved_for_lack_of_memory_learns_the_same():
    assert fitted(most_rows=2) == pytest.approx(fitted())
    with pytest.raises(ModelError, match="ran out of memory"):
        fitted(most_rows=0)


def test_a_loss_that_is_no_number_stops_the_training():
    with pytest.raises(ModelError, match="lower learning rate"):
        fitted(scale=float("nan"))


def test_batches_hold_every_row_once_with_rows_of_like_length():
    assert sorted(bucketed(ROWS, 8, random.Random(0))) == [ROWS[:8], ROWS[8:16], ROWS[16:]]
