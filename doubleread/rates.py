"""Counts of API requests, for the rate limit. All the processes of a home share them."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.cache.backends.base import BaseCache


class FileCounters(BaseCache):
    """A cache with only `add`, `incr` and `clear`. A count is a file's length: appending is atomic, and needs no lock.

    On a full disk nothing is counted, and the request goes on to be told about the disk.
    """

    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self._folder = Path(location)

    def add(self, key: str, value: int, timeout: Any = 300, version: int | None = None) -> bool:
        if self._path(key).exists():
            return False
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._drop_older_than(timeout)
        return self.incr(key, value) == value

    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        try:
            with self._path(key).open("ab", buffering=0) as file:
                file.write(b"." * delta)
                return file.seek(0, os.SEEK_CUR)
        except OSError:
            return 0

    def clear(self) -> None:
        self._drop_older_than(-1)

    def _path(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()

    def _drop_older_than(self, seconds: float) -> None:
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):  # another process was first
                if time.time() - path.stat().st_mtime > seconds:
                    path.unlink()
