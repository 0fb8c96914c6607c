import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from workers.nlp.batching import pad, run_batched
from workers.nlp.contract import ModelError


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40), max_size=30), st.integers(1, 100))
def test_batches_keep_to_the_budget_and_results_to_the_order_of_the_rows(lengths, budget):
    seen = []

    def run(batch):
        assert len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= budget
        seen.extend(lengths[i] for i in batch)
        return batch

    assert run_batched([[0] * length for length in lengths], run, budget=budget) == list(range(len(lengths)))
    assert seen == sorted(lengths, reverse=True)


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory"), MemoryError()]
)
def test_the_batch_halves_until_it_fits_in_memory_and_stays_small(error):
    sizes, reports = [], []

    def run(batch):
        sizes.append(len(batch))
        if len(batch) > 2:
            raise error
        return batch

    assert run_batched([[0] * 10] * 8, run, budget=1000, report=lambda *step: reports.append(step)) == list(range(8))
    assert sizes == [8, 4, 2, 2, 2, 2]
    assert reports == [(2, 8), (4, 8), (6, 8), (8, 8)]


@pytest.mark.parametrize(
    ("error", "raised", "message"),
    [(torch.OutOfMemoryError(), ModelError, "graphics card ran out"), (RuntimeError("a bug"), RuntimeError, "a bug")],
)
def test_a_failure_that_halving_cannot_cure_is_raised(error, raised, message):
    def run(batch):
        raise error

    with pytest.raises(raised, match=message):
        run_batched([[0]] * 3, run, budget=10)


def test_padding_is_hidden_from_attention():
    inputs = pad([[5, 6], [7]], 9, torch.device("cpu"))
    assert inputs["input_ids"].tolist() == [[5, 6], [7, 9]]
    assert inputs["attention_mask"].tolist() == [[1, 1], [1, 0]]


def test_a_real_allocation_that_is_refused_names_the_machine_and_not_a_card():
    with pytest.raises(ModelError, match="machine ran out of memory"):
        run_batched([[0]] * 3, lambda batch: torch.empty(1 << 60, dtype=torch.uint8), budget=10)
