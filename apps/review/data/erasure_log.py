"""The digests of every erasure, in a file of the home, which outlasts the database that a restore replaces."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from django.conf import settings

from apps.projects.models import Project

Entry = tuple[int, str, datetime]  # the seed by which a project is known in any backup, a digest, and when


def _path() -> Path:
    return settings.HOME / "erasures.jsonl"


def append(project: Project, times: Mapping[str, datetime]) -> None:
    lines = [json.dumps([project.seed, digest, at.isoformat()]) for digest, at in times.items()]
    with os.fdopen(os.open(_path(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
        # On a line of its own, even after one that a crash cut short.
        file.write("\n".join(["", *lines]).encode())
        file.flush()
        os.fsync(file.fileno())


def entries() -> Iterator[Entry]:
    with suppress(FileNotFoundError), _path().open("rb") as file:
        for line in file:
            with suppress(ValueError, TypeError):
                seed, digest, at = json.loads(line)
                yield seed, digest, datetime.fromisoformat(at)
