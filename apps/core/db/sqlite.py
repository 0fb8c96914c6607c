"""What only SQLite needs: a version check, its settings, and rewriting its file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection

from apps.core.db.raw_sql import run

# For RETURNING, without which Django does not learn the ids of rows that are inserted together.
_OLDEST_VERSION = (3, 35)
HOW_TO_UPGRADE = (
    "Install Doubleread with a Python that brings a newer SQLite, such as conda-forge's, "
    "or set DATABASE_URL to use PostgreSQL."
)
_MILLISECONDS_FOR_READERS = 2000


def is_used() -> bool:
    return connection.vendor == "sqlite"


def version_problem() -> str:
    if not is_used() or sqlite3.sqlite_version_info >= _OLDEST_VERSION:
        return ""
    major, minor = _OLDEST_VERSION
    return f"This Python has SQLite {sqlite3.sqlite_version}, and Doubleread needs {major}.{minor} or newer."


@contextmanager
def pragma(name: str, value: int) -> Iterator[None]:
    """Change one of this connection's settings for the length of the block. Does nothing on PostgreSQL."""
    if not is_used():
        yield
        return
    [before] = run(f"PRAGMA {name}")
    run(f"PRAGMA {name} = {value:d}")
    try:
        yield
    finally:
        if not connection.needs_rollback:
            run(f"PRAGMA {name} = {before:d}")


def is_intact() -> bool:
    return run("PRAGMA quick_check(1)") == ["ok"]


def size_in_bytes() -> int:
    return run("PRAGMA page_count")[0] * run("PRAGMA page_size")[0]


def copy_to(path: Path) -> None:
    with closing(sqlite3.connect(path)) as target:
        connection.connection.backup(target)


def overwrite_deleted_rows() -> bool:
    """Rewrite the file and empty its write-ahead log. Returns False if a reader kept the log from being emptied."""
    run("VACUUM")
    # Emptying the log waits for readers, such as a backup, and writers wait for it. So it gives up soon.
    with pragma("busy_timeout", _MILLISECONDS_FOR_READERS):
        return not run("PRAGMA wal_checkpoint(TRUNCATE)")[0]
