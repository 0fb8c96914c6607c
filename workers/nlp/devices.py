"""Where models run, and at what precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from workers.nlp.contract import ModelError

VARIABLE = "DOUBLEREAD_DEVICE"
INT8_VARIABLE = "DOUBLEREAD_INT8"


def choose_device() -> torch.device:
    """The device named by DOUBLEREAD_DEVICE, or else the first there is of CUDA, MPS and CPU."""
    present = _present()
    wanted = os.environ.get(VARIABLE, "").strip().lower()
    if wanted in ("", "auto"):
        return torch.device(present[0])
    if wanted not in present:
        raise ModelError(
            f'{VARIABLE} is set to "{wanted}", but this machine offers only: {", ".join(present)}. '
            "Set it to one of those, or leave it unset, and start Doubleread again."
        )
    return torch.device(wanted)


def uses_int8(device: torch.device) -> bool:
    """On the processors that oneDNN has quick integer kernels for, unless DOUBLEREAD_INT8 turns it off."""
    wanted = os.environ.get(INT8_VARIABLE, "").strip().lower()
    if wanted in ("0", "off", "no", "false"):
        return False
    if wanted not in ("", "1", "on", "yes", "true"):
        raise ModelError(f'{INT8_VARIABLE} is set to "{wanted}". Set it to 0 or 1, and start Doubleread again.')
    is_able = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and is_able


def precision(device: torch.device) -> torch.autocast:
    return torch.autocast("cuda", dtype=torch.float16, enabled=device.type == "cuda")


@contextmanager
def inference(device: torch.device) -> Iterator[None]:
    """No gradients, and mixed precision on CUDA."""
    with torch.inference_mode(), precision(device):
        yield


def _present() -> list[str]:
    names = []
    if torch.cuda.is_available():
        names += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if torch.backends.mps.is_available():
        names.append("mps")
    return [*names, "cpu"]
