import os
from collections.abc import Iterator
from pathlib import Path

from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader

from apps.core.wording import counted
from doubleread import old_sqlite
from doubleread.ops import upgrading
from doubleread.ops.doctor.findings import Finding, cause, fault, misread_password, note, ok

_RESTORE = "Stop Doubleread, move the file away with its -wal and -shm files, and run `doubleread restore FILE`."


def check() -> Iterator[Finding]:
    if misread := misread_password("DATABASE_URL"):
        yield misread
    elif problem := old_sqlite.problem():
        yield fault(problem, old_sqlite.MEND)
    elif _is_unmade():
        yield note(f"There is no database at {connection.settings_dict['NAME']} yet.", "`doubleread up` makes it.")
    elif failure := (_sqlite() if connection.vendor == "sqlite" else _postgresql()):
        yield failure
    else:
        yield ok(f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}, {_place()}.")
        yield from _migrations()


def can_be_read() -> bool:
    """With this code's models. Asked by the checks that need rows."""
    if misread_password("DATABASE_URL") or old_sqlite.problem() or _is_unmade():
        return False
    try:
        loader = MigrationLoader(connection)
    except Error:
        return False
    return not upgrading.pending(loader) and not upgrading.unknown(loader, loader.applied_migrations)


def _is_unmade() -> bool:
    # Connecting would make the file.
    path = Path(connection.settings_dict["NAME"])
    return connection.vendor == "sqlite" and not (path.exists() and path.stat().st_size)


def _place() -> str:
    given = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"at {given['NAME']}"
    return f"database {given['NAME']} on {given['HOST'] or 'this machine'}:{given['PORT'] or 5432}"


def _sqlite() -> Finding | None:
    try:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA quick_check(1)")
            verdict = cursor.fetchone()[0]
    except Error as error:
        mend = f"Check that this user may write it, and that the disk has room. If it is damaged: {_RESTORE}"
        return fault(f"SQLite {_place()} cannot be read: {cause(error)}.", mend)
    if verdict != "ok":
        return fault(f"SQLite {_place()} is damaged.", _RESTORE)
    if not os.access(connection.settings_dict["NAME"], os.W_OK):
        return fault(f"SQLite {_place()} is read-only.", "Let the user who runs Doubleread write it.")
    return None


def _postgresql() -> Finding | None:
    try:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT current_setting('server_encoding'), current_setting('transaction_read_only'), "
                "has_schema_privilege(current_schema(), 'CREATE')"
            )
            encoding, read_only, may_create = cursor.fetchone()
    except Error as error:
        return fault(
            f"The {_place()} cannot be used: {cause(error)}.",
            "Start PostgreSQL, make the database if it is missing, and check the host, user and password in "
            "DATABASE_URL.",
        )
    if encoding != "UTF8":
        mend = "Make one with `createdb --encoding UTF8 --template template0`, and point DATABASE_URL at it."
        return fault(f"The {_place()} is in {encoding}, which cannot hold every text.", mend)
    if read_only == "on":
        return fault(f"The {_place()} is read-only.", "Point DATABASE_URL at the primary server.")
    if not may_create:
        return fault(f"This user cannot make tables in the {_place()}.", "Run `ALTER DATABASE name OWNER TO user`.")
    return None


def _migrations() -> Iterator[Finding]:
    loader = MigrationLoader(connection)
    if newer := upgrading.unknown(loader, loader.applied_migrations):
        yield fault(
            f"It is newer than this Doubleread, which lacks its migration {newer[0]}.",
            "Install the newer version again, or run `doubleread restore FILE --replace` with an older backup.",
        )
    elif waiting := upgrading.pending(loader):
        yield note(f"It is {counted(len(waiting), 'migration')} behind.", "The next start migrates it.")
    elif connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_extension WHERE extname = 'pg_trgm'")
            if not cursor.fetchone():
                mend = "As a superuser, run `CREATE EXTENSION pg_trgm` in it, then `doubleread migrate`."
                yield note("It has no trigram indexes, so searches read every row.", mend)
