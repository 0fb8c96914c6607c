"""What a long training saves now and then, to carry on from after a crash: one safetensors file with JSON in it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

State = dict[str, Any]  # JSON, with arrays or tensors at any depth. Both are restored as NumPy arrays

LAYOUT = 1  # raise it when a state, or the training that it belongs to, changes
_ARRAY = "$array"
_WORK_PER_SAVE = 10  # train at least this many times as long as a save took before saving again


class CheckpointStore(Protocol):
    def load(self, read: Callable[[Path], None]) -> None:
        """Call `read` with the saved file, if there is one."""

    def save(self, write: Callable[[Path], None]) -> None:
        """Keep the file that `write` makes, in place of the last."""


@dataclass
class _Contents:
    store: CheckpointStore | None
    seconds: float
    due_at: float
    saved: dict[str, State] = field(default_factory=dict)
    finished: dict[str, State] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    """A training is a series of named parts, such as folds. The file holds those finished, and the one under way."""

    _contents: _Contents
    _name: str = ""

    @classmethod
    def on(cls, store: CheckpointStore, seconds: float) -> "Checkpoint":
        """Saves every `seconds`, so that a shorter training saves nothing."""
        contents = _Contents(store, seconds, time.monotonic() + seconds)
        store.load(lambda path: contents.saved.update(_read(path)))
        return cls(contents)

    def part(self, name: str) -> "Checkpoint":
        return Checkpoint(self._contents, f"{self._name}/{name}")

    def restore(self) -> State | None:
        """What an earlier run saved for this part. It is returned only once, so that its memory is freed."""
        return self._contents.saved.pop(self._name, None)

    def save_if_due(self, state: Callable[[], State]) -> None:
        """Save this part as it stands, if it is time to."""
        contents = self._contents
        if contents.store is None or (began := time.monotonic()) < contents.due_at:
            return
        contents.store.save(lambda path: _write(path, contents.saved | contents.finished | {self._name: state()}))
        now = time.monotonic()
        contents.due_at = now + (contents.seconds and max(contents.seconds, _WORK_PER_SAVE * (now - began)))

    def finish(self, state: State) -> None:
        """Record this part's result for every later save. Call it for a restored result too."""
        if self._contents.store is not None:
            self._contents.finished[self._name] = state
            self.save_if_due(lambda: state)


NO_CHECKPOINT = Checkpoint(_Contents(None, 0, 0))


def _write(path: Path, parts: dict[str, State]) -> None:
    import numpy as np
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    arrays: dict[str, np.ndarray] = {}

    def extract(array: Any) -> State:
        on_cpu = array if isinstance(array, np.ndarray | np.generic) else array.numpy(force=True)
        arrays[key := str(len(arrays))] = np.asarray(on_cpu, order="C")
        return {_ARRAY: key}

    described = json.dumps(parts, default=extract)
    try:
        save_file(arrays, path, metadata={"layout": str(LAYOUT), "parts": described})
    except SafetensorError as error:  # which is how it reports a full disk
        raise OSError(str(error)) from error


def _read(path: Path) -> dict[str, State]:
    """Empty if the file is damaged, or has another layout."""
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
