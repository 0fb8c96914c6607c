import pytest
import torch

from workers.nlp.contract import ModelError
from workers.nlp.devices import choose_device, inference


@pytest.fixture
def machine(monkeypatch):
    def fit(*, cuda=False, mps=False, setting=""):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 2 * cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setenv("DOUBLEREAD_DEVICE", setting)

    return fit


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_the_best_device_present_is_chosen(machine, cuda, mps, chosen):
    machine(cuda=cuda, mps=mps)
    assert choose_device() == torch.device(chosen)


@pytest.mark.parametrize(("setting", "chosen"), [(" CPU ", "cpu"), ("cuda:1", "cuda:1"), ("auto", "cuda")])
def test_the_setting_overrides_the_choice(machine, setting, chosen):
    machine(cuda=True, setting=setting)
    assert choose_device() == torch.device(chosen)


@pytest.mark.parametrize("setting", ["gpu", "mps", "cuda:2"])
def test_a_device_that_is_not_there_is_refused_with_those_that_are(machine, setting):
    machine(cuda=True, setting=setting)
    with pytest.raises(ModelError, match="offers only: cuda, cuda:0, cuda:1, cpu"):
        choose_device()


def test_the_cpu_runs_at_full_precision_without_gradients():
    layer = torch.nn.Linear(2, 2)
    with inference(torch.device("cpu")):
        output = layer(torch.ones(2))
    assert (output.dtype, output.requires_grad) == (torch.float32, False)
