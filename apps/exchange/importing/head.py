"""The first megabytes of a large file, for a quick preview: readers scan a whole file before its first row."""

import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from apps.formats.archives import Archive, gunzip
from apps.formats.parquet import conversion
from apps.formats.parquet.shards import all_parquet, shards_of
from apps.formats.records import FormatError

SIZE = 4_000_000  # a multiple of 4, which cuts no UTF-16 or UTF-32 code unit in two
_MOST_MEMBERS = 20
_MOST_SHARDS = 3  # each is converted by a process of its own


@contextmanager
def head_of(path: Path) -> Iterator[Path]:
    """A truncated copy, compressed as the file was, or the file itself if it is small or cannot be cut."""
    with tempfile.TemporaryDirectory() as folder, conversion.converted_once():
        copy = Path(folder) / "upload"
        try:
            is_cut = _copy(path, copy)
        except (FormatError, OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
            is_cut = False  # the reader will say what is wrong with it
        yield copy if is_cut else path


def _copy(path: Path, copy: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(SIZE + 1)
    if start.startswith(b"PK\x03\x04"):
        return _copy_shards(path, copy) or _copy_zip(path, copy)
    if conversion.is_parquet(path):
        return conversion.cut(path, copy, SIZE)
    if is_gzip := start.startswith(b"\x1f\x8b"):
        with gzip.open(path) as unpacked:
            start = unpacked.read(SIZE + 1)
        if start.startswith(conversion.SIGNATURES):
            gunzip(path, whole := copy.with_name("whole"))
            return conversion.cut(whole, copy, SIZE)
    if len(start) <= SIZE or start.startswith(b"PK\x03\x04"):
        return False
    copy.write_bytes(gzip.compress(_cut(start), compresslevel=0) if is_gzip else _cut(start))
    return True


def _copy_shards(path: Path, copy: Path) -> bool:
    """For a zip of Parquet files, which list their contents at the end and so cannot simply be cut off."""
    with closing(Archive(path)) as archive:
        archive.check()
        shards = shards_of(archive)
        members = shards or archive.members
        if not shards and (len(members) > _MOST_MEMBERS or not all_parquet(archive, members)):
            return False
        is_cut = len(shards) > _MOST_SHARDS or sum(each.info.file_size for each in shards) > SIZE
        if is_cut:  # one stands for all, but Spark's first parts can be empty
            largest = max(each.info.file_size for each in shards)
            members = [next(each for each in shards if each.info.file_size * 2 > largest)]
        with zipfile.ZipFile(copy, "w") as shorter:
            for member in members:
                with archive.unpacked(member) as whole:
                    is_shorter = conversion.cut(whole, head := copy.with_name("head"), SIZE)
                    shorter.write(head if is_shorter else whole, member.name)
                is_cut |= is_shorter
    return is_cut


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
                if len(start) > SIZE and start.startswith((b"PK\x03\x04", b"\x1f\x8b", *conversion.SIGNATURES)):
                    return False
                shorter.writestr(member.filename, _cut(start))
    return True


def _cut(start: bytes) -> bytes:
    """Cut between UTF-8 characters, or the copy would be taken for another encoding."""
    if len(start) <= SIZE:
        return start
    return start[: next((end for end in range(SIZE, SIZE // 2, -4) if not 0x80 <= start[end] < 0xC0), SIZE)]
