import pytest
import torch

from workers.nlp.contract import ModelError
from workers.nlp.devices import uses_int8
from workers.nlp.int8 import Int8Linear

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not uses_int8(CPU), reason="This machine has no int8 kernels")


@pytest.fixture
def layer():
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        yield torch.nn.Linear(256, 48)


def test_it_is_close_to_floats_even_with_one_huge_feature(layer):
    states = torch.randn(150, 256)
    states[:, 7] += 300
    exact = layer(states[100:])
    assert (Int8Linear([layer], states[:100])(states[100:]) - exact).std() < 0.02 * exact.std(0).mean()


def test_the_largest_weights_and_inputs_do_not_overflow(layer):
    layer.weight.fill_(1)
    states = torch.ones(1, 256)
    states[0, 0] = 0
    torch.testing.assert_close(Int8Linear([layer], torch.zeros(2, 256))(states), layer(states), rtol=0.02, atol=0)


def test_a_token_gets_the_very_same_numbers_in_any_batch(layer):
    states = torch.randn(37, 256) * torch.arange(37)[:, None]
    rounded = Int8Linear([layer], torch.randn(9, 256))
    assert torch.equal(rounded(states), torch.cat([rounded(row[None]) for row in states]))


def test_it_is_for_the_cpu_and_can_be_turned_off(monkeypatch):
    assert not uses_int8(torch.device("cuda"))
    monkeypatch.setenv("DOUBLEREAD_INT8", "0")
    assert not uses_int8(CPU)
    monkeypatch.setenv("DOUBLEREAD_INT8", "maybe")
    with pytest.raises(ModelError, match="Set it to 0 or 1"):
        uses_int8(CPU)
