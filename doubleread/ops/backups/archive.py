"""A backup's file: a zip with a manifest, a JSON Lines file for each table, and the stored files."""

import json
import os
import shutil
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

from django.conf import settings

from apps.core.errors import Refused

FORMAT = 1
MANIFEST = "doubleread-backup.json"
_PARTIAL = ".doubleread-backup-"
_SECONDS_UNTIL_ABANDONED = 3600
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError)


@dataclass(frozen=True)
class TableInfo:
    columns: list[str]
    rows: int
    last_id: int  # the highest ever given out, even to a row that has gone since


@dataclass(frozen=True)
class Manifest:
    version: str
    made_at: str
    migrations: list[tuple[str, str]]
    tables: dict[str, TableInfo]
    files: list[str]
    format: int = FORMAT

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(name: str) -> str:
    return f"files/{name}"


def check_place(path: Path) -> None:
    if path.resolve().is_relative_to(Path(settings.MEDIA_ROOT).resolve()):
        raise Refused(f"{path} is among the files that a backup holds. Keep backups outside {settings.MEDIA_ROOT}.")


@contextmanager
def writing(path: Path) -> Iterator[zipfile.ZipFile]:
    """A new zip that only its owner can read. It gets its name only once it is complete and on the disk."""
    for left in path.parent.glob(f"{_PARTIAL}*.partial"):  # by backups that were killed
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                left.unlink()
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=_PARTIAL, suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                yield archive
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def add(archive: zipfile.ZipFile, member: str, *, compress: bool) -> IO[bytes]:
    info = zipfile.ZipInfo(member, time.gmtime()[:6])
    info.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    info.external_attr = 0o600 << 16
    return archive.open(info, "w", force_zip64=True)


def add_manifest(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    with add(archive, MANIFEST, compress=True) as member:
        member.write(json.dumps(asdict(manifest), indent=1).encode())


@contextmanager
def reading(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Open a backup, after checking its manifest and the checksum of every member."""
    with _seekable(path) as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = _manifest(path, json.loads(archive.read(MANIFEST)))
        except (*_DAMAGE, LookupError, ValueError, TypeError, AttributeError) as error:
            raise Refused(
                f"{path} is not a Doubleread backup, or only a part of one. Give a file made by `doubleread backup`."
            ) from error
        for name in manifest.files:
            if "\\" in name or "\0" in name or {"", ".", ".."} & set(name.split("/")):
                raise damaged(path, f"no stored file can be called {name!a}")
        for member in [*map(table_member, manifest.tables), *map(file_member, manifest.files)]:
            try:
                with archive.open(member) as content:
                    while content.read(1 << 20):  # zipfile compares the checksum at the end
                        pass
            except (*_DAMAGE, KeyError, ValueError) as error:
                raise damaged(path, f"{member} is missing or has changed") from error
        yield archive, manifest


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    """A zip is read from its end, so a pipe is copied first."""
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile(dir=settings.HOME) as copy:
            shutil.copyfileobj(file, copy)
            yield copy


def _manifest(path: Path, fields: dict[str, Any]) -> Manifest:
    if fields["format"] > FORMAT:
        raise too_new(path, f"it has format {fields['format']}")
    return Manifest(
        version=str(fields["version"]),
        made_at=str(fields["made_at"]),
        migrations=[(str(app), str(name)) for app, name in fields["migrations"]],
        tables={
            name: TableInfo([str(column) for column in table["columns"]], int(table["rows"]), int(table["last_id"]))
            for name, table in fields["tables"].items()
        },
        files=[str(name) for name in fields["files"]],
    )


def damaged(path: Path, cause: str) -> Refused:
    return Refused(f"{path} is damaged: {cause}. Nothing was changed. Copy it again, or use another backup.")


def too_new(path: Path, cause: str) -> Refused:
    return Refused(f"{path} was made by a newer Doubleread: {cause}. Upgrade this one, then restore it.")
