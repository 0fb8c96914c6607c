"""Reads from a release's stored zip."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.core.files.storage import default_storage

from apps.core.errors import Refused
from apps.releases.models import Release


def _lost(release: Release, how: str) -> Refused:
    return Refused(
        f"The file of release {release} {how}. Restore “{release.file}” in the file storage from a backup, or delete "
        "the release and make another."
    )


def _open(release: Release) -> IO[bytes]:
    try:
        return default_storage.open(release.file)
    except FileNotFoundError:
        raise _lost(release, "is missing") from None


@contextmanager
def _unzipped(release: Release) -> Iterator[zipfile.ZipFile]:
    try:
        with _open(release) as file, zipfile.ZipFile(file) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError):
        raise _lost(release, "is damaged") from None


def open_verified(release: Release) -> IO[bytes]:
    """The caller closes it."""
    file: Any = _open(release)
    if hashlib.file_digest(file, "sha256").hexdigest() != release.sha256:
        file.close()
        raise _lost(release, "no longer has its checksum")
    file.seek(0)
    return file


def read_texts(release: Release, paths: Iterable[str]) -> dict[str, str]:
    with _unzipped(release) as archive:
        return {path: archive.read(path).decode() for path in paths}


def lines(release: Release) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each item's split and line."""
    with _unzipped(release) as archive:
        for split in release.manifest["splits"]:
            with archive.open(f"{split['name']}.jsonl") as member:
                yield from ((split["name"], json.loads(line)) for line in member)
