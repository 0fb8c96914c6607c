"""A trained model's files. They hold only the weights that were trained; the rest are the base model's."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from workers.nlp.contract import ModelError

BASE_CHANGED = "The base model has changed since this model was trained. Train it again."


@contextmanager
def reading_files() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, EOFError, SafetensorError, zipfile.BadZipFile) as error:
        raise ModelError("This model's files are missing or damaged. Train it again.") from error


def save_json(value: Any, path: Path) -> None:
    path.write_text(json.dumps(value), encoding="utf-8")


def load_json(path: Path) -> Any:
    with reading_files():
        return json.loads(path.read_bytes())


def trained_weights(model: torch.nn.Module) -> dict[str, torch.nn.Parameter]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def copied_weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """The trained ones, on the CPU."""
    return {name: weight.detach().to("cpu", copy=True).contiguous() for name, weight in trained_weights(model).items()}


def save_weights(model: torch.nn.Module, path: Path) -> None:
    if weights := copied_weights(model):
        save_file(weights, path)


def restore_weights(model: torch.nn.Module, saved: Mapping[str, torch.Tensor]) -> None:
    shapes = {name: weight.shape for name, weight in trained_weights(model).items()}
    if shapes != {name: weight.shape for name, weight in saved.items()}:
        raise ModelError(BASE_CHANGED)
    model.load_state_dict(saved, strict=False)
