"""The stored files, reached through the storage API alone, since they may be in a bucket."""

import logging
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from apps.core.errors import Refused
from doubleread.ops.backups.archive import add, file_member

_CHUNK = 1 << 20
log = logging.getLogger(__name__)


def stored(folder: str = "") -> Iterator[str]:
    """The names of the files in the folder and below it."""
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}{name}" for name in sorted(names) if name not in ("", "."))
    # A training's checkpoints can be gigabytes, and it can start over.
    for each in sorted(set(folders) - ({"checkpoints"} if not folder else set())):
        yield from stored(f"{folder}{each}/")


def dump(archive: zipfile.ZipFile) -> list[str]:
    """Call once the rows' snapshot is taken: a file is written before the row that names it, so none is missed."""
    names = []
    # Uploads first, because an import that ends meanwhile deletes its own.
    for name in sorted(stored(), key=lambda name: not name.startswith("uploads/")):
        try:
            with default_storage.open(name) as content:
                first = content.read(_CHUNK)
                # Weights and zips, most of the bytes, do not shrink.
                with add(archive, file_member(name), compress=False) as member:
                    member.write(first)
                    shutil.copyfileobj(content, member, _CHUNK)
        except Exception:
            if default_storage.exists(name):
                raise
        else:
            names.append(name)
    return names


@contextmanager
def loaded(archive: zipfile.ZipFile, names: Iterable[str]) -> Iterator[None]:
    """Copy the archive's files into the storage. If the block fails, put the storage back as it was."""
    written: list[str] = []
    displaced: dict[str, Path] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            for name in names:
                member = archive.getinfo(file_member(name))
                if default_storage.exists(name):
                    if _is_stored(member, name):
                        continue
                    displaced[name] = _set_aside(name, Path(folder) / str(len(displaced)))
                written.append(name)
                with archive.open(member) as content:
                    _write(name, content, member.file_size)
            yield
        except BaseException:
            _roll_back(written, displaced)
            raise


def delete_all_but(names: Iterable[str]) -> None:
    for name in set(stored()) - set(names):
        default_storage.delete(name)


def _is_stored(member: zipfile.ZipInfo, name: str) -> bool:
    if default_storage.size(name) != member.file_size:
        return False
    checksum = 0
    with default_storage.open(name) as content:
        while chunk := content.read(_CHUNK):
            checksum = zlib.crc32(chunk, checksum)
    return checksum == member.CRC


def _set_aside(name: str, path: Path) -> Path:
    with default_storage.open(name) as content, path.open("wb") as copy:
        shutil.copyfileobj(content, copy, _CHUNK)
    return path


def _write(name: str, content: IO[bytes], size: int) -> None:
    default_storage.delete(name)
    file = File(content, name)
    file.size = size
    if (saved := default_storage.save(name, file)) != name:
        default_storage.delete(saved)
        raise Refused(f"Something else is writing {name} in the storage. Stop Doubleread, and restore again.")


def _roll_back(written: list[str], displaced: dict[str, Path]) -> None:
    for name in written:
        try:
            if path := displaced.get(name):
                with path.open("rb") as content:
                    _write(name, content, path.stat().st_size)
            else:
                default_storage.delete(name)
        except Exception as error:
            # Not raised, so that the first failure is the one reported.
            log.warning("%s could not be put back as it was: %s", name, error)
