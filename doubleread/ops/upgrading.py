"""Bringing the database to the code's migrations: one process at a time, and never without a way back."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from filelock import FileLock

from apps.archiving.scrubbing import copies_folder
from apps.core.db.indexes import install_indexes
from apps.core.errors import Refused

Key = tuple[str, str]  # an app's label and a migration's name

COPIES_KEPT = 3
ADVISORY_LOCK = zlib.crc32(b"doubleread.migrate")


def migrate() -> None:
    # On PostgreSQL a backup shares the lock, and commands with nothing to migrate must not wait for it.
    if connection.vendor != "sqlite" and not pending(current_loader()):
        return
    with locked():
        if not pending(loader := current_loader()):
            if connection.vendor == "sqlite":
                install_indexes()  # a migration may have been killed before it came to them
            return
        if connection.introspection.table_names():
            keep_a_copy(loader)
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        else:
            create_tables(loader)
            emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


def create_tables(loader: MigrationLoader) -> None:
    """Straight from the models, in one transaction. Going through every migration would hold up a first start."""
    recorded: Any = MigrationRecorder.Migration
    with connection.schema_editor() as editor:
        for model in (recorded, *apps.get_models()):
            editor.create_model(model)
        recorded.objects.bulk_create(recorded(app=app, name=name) for app, name in sorted(loader.graph.nodes))


def current_loader() -> MigrationLoader:
    """Of a database that this code understands."""
    loader = MigrationLoader(connection)
    if newer := unknown(loader, loader.applied_migrations):
        raise Refused(
            f"The database is newer than this Doubleread, which lacks its migration {newer[0]}. Install the newer "
            "version again, or go back to an older backup with `doubleread restore FILE --replace`."
        )
    return loader


def unknown(loader: MigrationLoader, keys: Iterable[Key]) -> list[str]:
    squashed = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    return sorted(".".join(key) for key in set(keys) - loader.disk_migrations.keys() - squashed)


def pending(loader: MigrationLoader) -> set[Key]:
    return set(loader.graph.nodes) - set(loader.applied_migrations)


@contextmanager
def locked(*, shared: bool = False) -> Iterator[None]:
    """The right to change the schema or, if `shared`, the promise that nobody does."""
    if connection.vendor == "sqlite":
        if shared:
            yield  # a reader's snapshot holds the schema too
        else:
            with FileLock(settings.HOME / "migrate.lock"):
                yield
        return
    # In the database, because hosts that start together share no disk.
    kind = "_shared" if shared else ""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_advisory_lock{kind}(%s)", [ADVISORY_LOCK])
    try:
        yield
    finally:
        # A lost connection has let go of the lock already.
        with suppress(DatabaseError), connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_advisory_unlock{kind}(%s)", [ADVISORY_LOCK])


def keep_a_copy(loader: MigrationLoader) -> None:
    """Of a SQLite database, as it is before migrating."""
    if connection.vendor != "sqlite" or not loader.applied_migrations:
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
    # One for each state, so that a migration that fails at every start does not push out the older ones.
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
        with closing(sqlite3.connect(partial)) as target:
            connection.connection.backup(target)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
