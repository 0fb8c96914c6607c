"""Models are written to and read from local folders. This copies those to and from the storage that hosts share."""

import os
import shutil
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import Error as DatabaseError
from filelock import FileLock, Timeout

DAYS_CACHED = 30


def is_on_disk() -> bool:
    return isinstance(default_storage, FileSystemStorage)


@contextmanager
def draft() -> Iterator[Path]:
    """An empty temporary folder. It first deletes those that killed processes left behind."""
    drafts = settings.HOME / "cache" / "drafts"
    drafts.mkdir(parents=True, exist_ok=True)
    for left in [path for path in drafts.iterdir() if path.is_dir()]:
        with suppress(Timeout), FileLock(left.with_suffix(".lock"), timeout=0):
            _drop_draft(left)
    folder = drafts / uuid.uuid4().hex
    with FileLock(folder.with_suffix(".lock")):
        try:
            folder.mkdir()
            yield folder
        finally:
            _drop_draft(folder)


def _drop_draft(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()


def put(name: str, file: Path) -> None:
    """Store the file, which may be moved away. A reader gets the old content or the new, never a part."""
    if is_on_disk():
        target = Path(default_storage.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        # Moved beside the target and then renamed, since a move between file systems is not atomic.
        beside = target.with_name(f"{target.name}.{uuid.uuid4().hex}.new")
        try:
            shutil.move(file, beside)
            beside.replace(target)
        finally:
            beside.unlink(missing_ok=True)
    else:
        with file.open("rb") as content:
            default_storage.save(name, File(content))


@contextmanager
def borrowed_file(name: str) -> Iterator[Path]:
    """A stored file as a path to read, for the length of the block."""
    if is_on_disk():
        yield Path(default_storage.path(name))
    else:
        with draft() as folder:
            yield _download(name, folder)


@contextmanager
def published(name: str, folder: Path, *, uncached: Collection[str] = ()) -> Iterator[None]:
    """Store a draft's files as the folder `name`, and take them back if the block, which saves its row, fails."""
    try:
        for file in sorted(folder.iterdir()):
            put(f"{name}/{file.name}", file)
        yield
    except DatabaseError:
        raise  # the commit may have gone through, and a row without its files is the worse mistake
    except BaseException:
        with suppress(OSError):
            remove(name)
        raise
    if not is_on_disk():
        _cache(name, folder, uncached)


def fetch(name: str, *, uncached: Collection[str] = ()) -> Path:
    """A published folder on this machine. Its files never change, so a copy is good for ever."""
    if is_on_disk():
        return Path(default_storage.path(name))
    copy = _cache_root() / name
    if copy.is_dir():
        os.utime(copy)
    elif files := files_in(name):
        with draft() as folder:
            for file in set(files) - set(uncached):
                _download(f"{name}/{file}", folder)
            _cache(name, folder, uncached)
    return copy


@contextmanager
def fetched_with(name: str, uncached: Collection[str]) -> Iterator[Path]:
    """The folder with its `uncached` files too, which may be rewritten and so are kept on no other host."""
    cached = fetch(name, uncached=uncached)
    if is_on_disk():
        yield cached
        return
    with draft() as folder:
        for file in cached.glob("*"):
            (folder / file.name).symlink_to(file.absolute())
        for each in uncached:
            with suppress(FileNotFoundError):  # the model's own reader says what is missing
                _download(f"{name}/{each}", folder)
        yield folder


def files_in(name: str) -> list[str]:
    try:
        return default_storage.listdir(name)[1]
    except FileNotFoundError:
        return []


def remove(name: str) -> None:
    """A stored folder, with this host's copy of it."""
    shutil.rmtree(_cache_root() / name, ignore_errors=True)
    for file in files_in(name):
        default_storage.delete(f"{name}/{file}")
    if is_on_disk():
        default_storage.delete(name)


def _download(name: str, folder: Path) -> Path:
    path = folder / name.rpartition("/")[2]
    with default_storage.open(name) as content, path.open("wb") as copy:
        shutil.copyfileobj(content, copy, 1 << 20)
    return path


def _cache_root() -> Path:
    return settings.HOME / "cache" / "storage"


def _cache(name: str, folder: Path, uncached: Collection[str]) -> None:
    for old in _cache_root().glob("*/*"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - DAYS_CACHED * 86400:
                # Moved away before it is deleted, so that no process finds half of it.
                with draft() as bin_:
                    old.rename(bin_ / "old")
    for each in uncached:
        (folder / each).unlink(missing_ok=True)
    copy = _cache_root() / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.rename(copy)
    except OSError:
        if not copy.is_dir():  # else another process of this home was quicker
            raise
