"""Files on their way from a person to a worker."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage


def keep(content: IO[bytes]) -> str:
    """Under a name of ours: the name that came with the file is only ever shown."""
    return default_storage.save(f"uploads/{uuid.uuid4().hex}", File(content))


@contextmanager
def on_disk(content: IO[bytes]) -> Iterator[Path]:
    """Readers take a path, because they go over a file more than once."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        yield path
