"""Recognises a Parquet file, and runs `convert` on it."""

import hashlib
import json
import os
import subprocess
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from apps.core import limits
from apps.formats.archives import scratch_file
from apps.formats.parquet import DAMAGED, ENCRYPTED, REPEATED_NAME, TOO_LARGE, UNPACKS_TOO_FAR
from apps.formats.records import FormatError

# "PAR1" alone could begin a CSV file. The next byte opens the first header, and "PARE" marks an encrypted file.
SIGNATURES = (b"PAR1\x15", b"PARE")
_ENDINGS = (b"\0PAR1", b"\0PARE")
_shared = ContextVar[dict[bytes, "Converted"]]("shared")


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(5)
        if len(start) < 5 or not start.startswith((b"PAR1", b"PARE")):
            return False
        file.seek(-5, os.SEEK_END)
        return start == SIGNATURES[0] or file.read() in _ENDINGS


class Converted:
    """A temporary file of JSON Lines, in which each row has the line of its number."""

    def __init__(self, parquet: Path) -> None:
        self.path = scratch_file()
        weakref.finalize(self, self.path.unlink, missing_ok=True)
        found = _run("convert", parquet, self.path, limits.UNPACKED.bytes)
        self.columns: list[str] = found["columns"]
        self.notes: dict[str, int] = found["notes"]
        self.is_dataset: bool = found["is_dataset"]  # written by Hugging Face's library


def converted(path: Path) -> Converted:
    if (shared := _shared.get(None)) is None:
        return Converted(path)
    # By content, since a zip's member is unpacked under a new name each time.
    with path.open("rb") as file:
        key = hashlib.file_digest(file, "blake2b").digest()
    return shared.get(key) or shared.setdefault(key, Converted(path))


@contextmanager
def converted_once() -> Iterator[None]:
    """Within this, the readers of one file share its conversion. No copy of its texts outlives the block."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def cut(path: Path, copy: Path, size: int) -> bool:
    """Copy about `size` bytes of rows into a Parquet file. False, with nothing written, if there are no more."""
    return bool(_run("cut", path, copy, size))


def _run(action: str, path: Path, target: Path, most_bytes: int) -> Any:
    arguments = [action, path.absolute(), target, most_bytes, limits.PARQUET_MEMORY.bytes]
    done = subprocess.run(
        [sys.executable, "-m", "apps.formats.parquet.convert", *map(str, arguments)],
        cwd=Path(__file__).parents[3],
        # Arrow's own allocator reserves a gigabyte at once, which would count against the limit.
        env=os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"},
        capture_output=True,
        check=False,
    )
    refusals = {
        DAMAGED: "The Parquet file is damaged or cut short. Make or download it again.",
        ENCRYPTED: "The Parquet file is encrypted. Save it without encryption.",
        REPEATED_NAME: "Two columns of the Parquet file have the same name. Rename one.",
        TOO_LARGE: f"Reading some rows of the Parquet file takes more memory than {limits.PARQUET_MEMORY}.",
        UNPACKS_TOO_FAR: f"The Parquet file unpacks to more than {limits.UNPACKED}. Split it, or raise the limit.",
    }
    if refusal := refusals.get(TOO_LARGE if b"bad_alloc" in done.stderr else done.returncode):
        raise FormatError(refusal)
    if b"No space left" in done.stderr:
        raise FormatError("The Parquet file cannot be unpacked into the temporary folder: no space is left there.")
    done.check_returncode()
    return json.loads(done.stdout)
