"""Migrating the database: one process at a time and, on SQLite, after making a copy."""

import gc
import sqlite3
import zlib
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from django.utils import timezone
from filelock import FileLock

from apps.archiving.scrubbing import copies_folder
from apps.core.db import postgresql, sqlite
from apps.core.db.indexes import install_indexes
from apps.core.errors import Refused

MigrationKey = tuple[str, str]  # an app's label and a migration's name

COPIES_KEPT = 3
ADVISORY_LOCK = zlib.crc32(b"doubleread.migrate")
FIRST_RELEASE = "14a9b9f"
# Each app's last migration in that commit. They have been squashed, so a database can have all of them or none.
_RELEASED = {
    ("adjudication", "0001_initial"),
    ("annotation", "0004_holding_ahead"),
    ("api", "0001_initial"),
    ("corpus", "0003_final_indexes"),
    ("exchange", "0002_uploads_and_imported_chunks"),
    ("gazetteer", "0001_initial"),
    ("jobs", "0004_foreground"),
    ("projects", "0008_open_tasks"),
    ("quality", "0001_doubts"),
    ("review", "0002_cases_and_their_limits"),
    ("taggers", "0003_erasure"),
    ("workspace", "0001_initial"),
}


def migrate() -> None:
    # On PostgreSQL a backup shares the lock, and a command with nothing to migrate must not wait for it.
    if not sqlite.is_used() and not pending(current_loader()):
        return
    with locked():
        if pending(loader := current_loader()):
            keep_a_copy(loader)
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            gc.collect()  # thousands of model classes, which the web server would otherwise freeze and keep
        elif sqlite.is_used():
            install_indexes()  # their definitions can change without a migration


def current_loader() -> MigrationLoader:
    """Django's migration loader. Refuses a database that is too old or too new for this code."""
    if is_too_old(MigrationRecorder(connection).applied_migrations()):
        raise Refused(
            f"The database is too old for this Doubleread, and was not changed. Install commit {FIRST_RELEASE} and "
            "run `doubleread migrate` with it, then install this version again."
        )
    loader = MigrationLoader(connection)
    if newer := unknown(loader, loader.applied_migrations):
        raise Refused(
            f"The database is newer than this Doubleread, which lacks its migration {newer[0]}. Install the newer "
            "version again, or go back to an older backup with `doubleread restore FILE --replace`."
        )
    return loader


def is_too_old(applied: Collection[MigrationKey]) -> bool:
    # One that has a squashed migration under its own name was only taken back by hand, with `migrate APP NAME`.
    is_from_before_the_squash = ("projects", "0001_initial") in applied and ("people", "0001_initial") not in applied
    return is_from_before_the_squash and not _RELEASED.issubset(applied)


def unknown(loader: MigrationLoader, keys: Iterable[MigrationKey]) -> list[str]:
    squashed = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    return sorted(".".join(key) for key in set(keys) - loader.disk_migrations.keys() - squashed)


def pending(loader: MigrationLoader) -> set[MigrationKey]:
    return set(loader.graph.nodes) - set(loader.applied_migrations)


def applied_state(loader: MigrationLoader) -> ProjectState:
    """The models as they are in the database, which may be behind the code."""
    return loader.project_state([key for key in loader.applied_migrations if key in loader.graph])


def locked(*, shared: bool = False) -> AbstractContextManager[Any]:
    """The lock for changing the schema. Take it `shared` to keep others from changing it."""
    if not sqlite.is_used():
        # In the database, because hosts that start together share no disk.
        return postgresql.advisory_lock(ADVISORY_LOCK, shared=shared)
    # A SQLite reader needs no lock: its snapshot includes the schema.
    return nullcontext() if shared else FileLock(settings.HOME / "migrate.lock")


def keep_a_copy(loader: MigrationLoader) -> None:
    """Copy a SQLite database before it is migrated, and delete all but the newest few copies."""
    if not sqlite.is_used() or not loader.applied_migrations:
        return
    folder = copies_folder()
    ending = f"-at-{len(loader.applied_migrations)}.sqlite3"
    copy = folder / f"{timezone.now():%Y%m%d-%H%M%S}{ending}"
    try:
        _copy_to(copy)
    except (OSError, sqlite3.Error) as error:
        raise Refused(
            f"The database was not migrated, because it could not first be copied to {folder}: "
            f"{getattr(error, 'strerror', None) or error}. Make room there, and start again."
        ) from error
    # One copy per state of the schema, so that a migration that fails at every start does not push out older ones.
    others = sorted(set(folder.glob("*-at-*.sqlite3")) - {copy}, reverse=True)
    kept = [path for path in others if not path.name.endswith(ending)][: COPIES_KEPT - 1]
    for path in set(others) - set(kept):
        path.unlink()


def _copy_to(path: Path) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_name("partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        sqlite.copy_to(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
