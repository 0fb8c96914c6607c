"""Making zips: of an export's files, and of a folder or brat's pair of files for an import."""

import io
import os
import stat
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from apps.core import limits
from apps.formats.records import FormatError


class _Pipe(io.BytesIO):
    """Cannot tell its position, so zipfile never goes back to bytes that have been sent."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        written = self.getvalue()
        self.truncate(self.seek(0))
        return written


def zipped(files: Iterable[tuple[str, bytes | Iterable[bytes]]]) -> Iterator[bytes]:
    """Stream a zip of (path, content). Every entry is dated 1980, so the same files give the same bytes."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for path, content in files:
            entry = zipfile.ZipInfo(path)
            entry.external_attr, entry.compress_type = (stat.S_IFREG | 0o644) << 16, zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as member:
                for chunk in [content] if isinstance(content, bytes) else content:
                    member.write(chunk)
                    if written := pipe.drain():
                        yield written
    yield pipe.drain()


@contextmanager
def opened(path: Path, *, may_be_brat: bool) -> Iterator[IO[bytes]]:
    """Open a file to import. A folder, or one of brat's .txt and .ann with the other, is zipped first."""
    if path.is_dir():
        folder, files = path, _files_in(path)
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


def _files_in(folder: Path) -> list[Path]:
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
