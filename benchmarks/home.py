"""Django on a throwaway SQLite database, for the benchmarks that call the apps directly."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django


@contextmanager
def new_home(kept: Path | None = None) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(DOUBLEREAD_HOME=str(kept or folder), DJANGO_SETTINGS_MODULE="doubleread.settings")
        django.setup()
        from doubleread.management.base import migrate

        migrate()
        yield
