"""A folder, or brat's pair of files, as the one zip that an import takes."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from apps.core import limits
from apps.formats.records import FormatError


@contextmanager
def opened(path: Path, *, may_be_brat: bool) -> Iterator[IO[bytes]]:
    """Any other file comes as it is."""
    if path.is_dir():
        folder, files = path, _within(path)
    elif may_be_brat and (pair := _brat_pair(path)):
        folder, files = path.parent, pair
    else:
        with path.open("rb") as content:
            yield content
        return
    if not files:
        raise FormatError(f"The folder {path} holds no files.")
    if sum(file.stat().st_size for file in files) > limits.UNPACKED.bytes:
        raise FormatError(f"The files come to more than {limits.UNPACKED}. Import them in parts.")
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for file in files:
                archive.write(file, os.fsencode(file.relative_to(folder)).decode(errors="replace"))
        packed.seek(0)
        yield packed


def _within(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [file for name in names if (file := Path(parent, name)).is_file()]
    return files


def _brat_pair(path: Path) -> list[Path]:
    if path.suffix not in (".txt", ".ann") or not path.is_file():
        return []
    text, spans = path.with_suffix(".txt"), path.with_suffix(".ann")
    if not text.is_file():
        raise FormatError(f"{spans.name} holds only spans, and their text, {text.name}, is not beside it.")
    return [text, spans] if spans.is_file() else []
