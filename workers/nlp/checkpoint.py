"""What a long training saves now and then, to carry on from after a crash: one safetensors file with JSON in it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

State = dict[str, Any]  # JSON, with NumPy arrays at any depth

LAYOUT = 1  # raise it when a state, or the training that it belongs to, changes
_ARRAY = "$array"
_WORK_PER_SAVE = 10  # a large model on a slow store is saved less often than asked


class Shelf(Protocol):
    def load(self, read: Callable[[Path], None]) -> None:
        """Call `read` with the saved file, if there is one."""

    def save(self, write: Callable[[Path], None]) -> None:
        """Keep the file that `write` makes, in place of the last."""


@dataclass
class _Contents:
    shelf: Shelf | None
    seconds: float
    due_at: float
    saved: dict[str, State] = field(default_factory=dict)
    finished: dict[str, State] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    """A training is a row of named parts, such as folds. The file holds those finished, and the one under way."""

    _contents: _Contents
    _name: str = ""

    @classmethod
    def on(cls, shelf: Shelf, seconds: float) -> "Checkpoint":
        """Saves every `seconds`, so that a shorter training saves nothing."""
        contents = _Contents(shelf, seconds, time.monotonic() + seconds)
        shelf.load(lambda path: contents.saved.update(_read(path)))
        return cls(contents)

    @classmethod
    def never(cls) -> "Checkpoint":
        return cls(_Contents(None, 0, 0))

    def part(self, name: str) -> "Checkpoint":
        return Checkpoint(self._contents, f"{self._name}/{name}")

    def recall(self) -> State | None:
        """What an earlier run saved for this part. It is given once, so that its memory is freed."""
        return self._contents.saved.pop(self._name, None)

    def offer(self, state: Callable[[], State]) -> None:
        """Save this part as it stands, if it is time to."""
        contents = self._contents
        if contents.shelf is None or (began := time.monotonic()) < contents.due_at:
            return
        contents.shelf.save(lambda path: _write(path, contents.saved | contents.finished | {self._name: state()}))
        now = time.monotonic()
        contents.due_at = now + (contents.seconds and max(contents.seconds, _WORK_PER_SAVE * (now - began)))

    def finish(self, state: State) -> None:
        """This part's result, which goes into every later save. A recalled result is to be given again."""
        if self._contents.shelf is not None:
            self._contents.finished[self._name] = state
            self.offer(lambda: state)


def _write(path: Path, parts: dict[str, State]) -> None:
    import numpy as np
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    arrays: dict[str, np.ndarray] = {}

    def set_aside(array: np.ndarray) -> State:
        arrays[key := str(len(arrays))] = np.asarray(array, order="C")
        return {_ARRAY: key}

    described = json.dumps(parts, default=set_aside)
    try:
        save_file(arrays, path, metadata={"layout": str(LAYOUT), "parts": described})
    except SafetensorError as error:  # which is how it reports a full disk
        raise OSError(str(error)) from error


def _read(path: Path) -> dict[str, State]:
    """Nothing from a damaged file, or from another release's."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework="numpy") as file:
            if (metadata := file.metadata() or {}).get("layout") != str(LAYOUT):
                return {}
            return json.loads(
                metadata["parts"], object_hook=lambda each: file.get_tensor(each[_ARRAY]) if _ARRAY in each else each
            )
    except (SafetensorError, ValueError, KeyError):
        return {}
