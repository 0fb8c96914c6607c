"""A copy of a large file's beginning. Readers unpack a whole file and weigh its encoding before its first row."""

import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SIZE = 4_000_000  # a multiple of 4, which keeps UTF-16 and UTF-32 in step
_MOST_MEMBERS = 20


@contextmanager
def beginning_of(path: Path) -> Iterator[Path]:
    """The file itself where it is small, or cannot be cut. A copy is packed as the file was, and ends in mid-row."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "upload"
        try:
            is_cut = _copy(path, copy)
        except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
            is_cut = False  # the reader will say what is wrong with it
        yield copy if is_cut else path


def _copy(path: Path, copy: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(SIZE + 1)
    if start.startswith(b"PK\x03\x04"):
        return _copy_zip(path, copy)
    if is_gzip := start.startswith(b"\x1f\x8b"):
        with gzip.open(path) as unpacked:
            start = unpacked.read(SIZE + 1)
    if len(start) <= SIZE or start.startswith(b"PK\x03\x04"):
        return False
    copy.write_bytes(gzip.compress(_cut(start), compresslevel=0) if is_gzip else _cut(start))
    return True


def _copy_zip(path: Path, copy: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        is_workbook = "[Content_Types].xml" in archive.namelist()
        if is_workbook or len(members) > _MOST_MEMBERS or all(each.file_size <= SIZE for each in members):
            return False
        with zipfile.ZipFile(copy, "w") as shorter:
            for member in members:
                with archive.open(member) as content:
                    start = content.read(SIZE + 1)
                if len(start) > SIZE and start.startswith((b"PK\x03\x04", b"\x1f\x8b")):
                    return False
                shorter.writestr(member.filename, _cut(start))
    return True


def _cut(start: bytes) -> bytes:
    """Not inside a character of UTF-8, or the copy would pass for another encoding."""
    if len(start) <= SIZE:
        return start
    return start[: next((end for end in range(SIZE, SIZE // 2, -4) if not 0x80 <= start[end] < 0xC0), SIZE)]
