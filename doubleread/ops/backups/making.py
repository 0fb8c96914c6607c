"""A backup of one moment, taken while people work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from apps.core.errors import Refused
from doubleread import version
from doubleread.ops import upgrading
from doubleread.ops.backups import archive, files, tables


def back_up(path: Path, say: Callable[[str], None]) -> archive.Manifest:
    """Of the database as it is, unmigrated, so that the backup before an upgrade can be made with the new code."""
    archive.check_place(path)
    if path.exists() and not path.is_file():
        raise Refused(f"{path} is not a plain file. Give -o the name of a file or a folder.")
    if not path.parent.is_dir():
        raise Refused(f"There is no folder {path.parent}. Make it, or give -o another place.")
    with upgrading.locked(shared=True), archive.writing(path.resolve()) as target, _snapshot():
        made_at, loader = timezone.now(), upgrading.current_loader()
        applied = sorted(loader.applied_migrations)
        if not applied:
            raise Refused(f"There is nothing to back up in {settings.HOME}. Check DOUBLEREAD_HOME and DATABASE_URL.")
        say("Copying the files")
        names = files.dump(target)
        say("Copying the database")
        dumped = {}
        for name, model in tables.of(loader.project_state([key for key in applied if key in loader.graph])).items():
            with archive.add(target, archive.table_member(name), compress=True) as member:
                dumped[name] = tables.dump(model, member)
        manifest = archive.Manifest(version(), made_at.isoformat(timespec="seconds"), applied, dumped, names)
        archive.add_manifest(target, manifest)
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees the moment of the first, and no writer waits."""
    if connection.vendor == "sqlite":
        # By hand, because `atomic` takes the write lock.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # The transaction sits idle while the files are copied.
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            cursor.execute("SET LOCAL statement_timeout = 0")
            yield
