import os
from collections.abc import Iterator
from pathlib import Path

from django.db import Error, connection

from apps.core.db import postgresql, sqlite
from apps.core.errors import Refused
from apps.core.wording import counted
from doubleread.ops import upgrading
from doubleread.ops.doctor.findings import Finding, cause, fault, misread_password, note, ok

_RESTORE = "Stop Doubleread, move the file away with its -wal and -shm files, and run `doubleread restore FILE`."


def check() -> Iterator[Finding]:
    if misread := misread_password("DATABASE_URL"):
        yield misread
    elif problem := sqlite.version_problem():
        yield fault(problem, sqlite.HOW_TO_UPGRADE)
    elif _is_missing():
        yield note(f"There is no database at {connection.settings_dict['NAME']} yet.", "`doubleread up` makes it.")
    elif failure := (_sqlite() if sqlite.is_used() else _postgresql()):
        yield failure
    else:
        yield ok(f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}, {_place()}.")
        yield from _migrations()


def can_be_read() -> bool:
    """Whether this code's models fit the database, for the checks that read rows."""
    if misread_password("DATABASE_URL") or sqlite.version_problem() or _is_missing():
        return False
    try:
        return not upgrading.pending(upgrading.current_loader())
    except (Error, Refused):
        return False


def _is_missing() -> bool:
    # Connecting would make the file.
    path = Path(connection.settings_dict["NAME"])
    return sqlite.is_used() and not (path.exists() and path.stat().st_size)


def _place() -> str:
    given = connection.settings_dict
    if sqlite.is_used():
        return f"at {given['NAME']}"
    return f"database {given['NAME']} on {given['HOST'] or 'this machine'}:{given['PORT'] or 5432}"


def _sqlite() -> Finding | None:
    try:
        is_intact = sqlite.is_intact()
    except Error as error:
        remedy = f"Check that this user may write it, and that the disk has room. If it is damaged: {_RESTORE}"
        return fault(f"SQLite {_place()} cannot be read: {cause(error)}.", remedy)
    if not is_intact:
        return fault(f"SQLite {_place()} is damaged.", _RESTORE)
    if not os.access(connection.settings_dict["NAME"], os.W_OK):
        return fault(f"SQLite {_place()} is read-only.", "Let the user who runs Doubleread write it.")
    return None


def _postgresql() -> Finding | None:
    try:
        encoding = postgresql.setting("server_encoding")
    except Error as error:
        return fault(
            f"The {_place()} cannot be used: {cause(error)}.",
            "Start PostgreSQL, make the database if it is missing, and check the host, user and password in "
            "DATABASE_URL.",
        )
    if encoding != "UTF8":
        remedy = "Make one with `createdb --encoding UTF8 --template template0`, and point DATABASE_URL at it."
        return fault(f"The {_place()} is in {encoding}, which cannot hold every text.", remedy)
    if postgresql.setting("transaction_read_only") == "on":
        return fault(f"The {_place()} is read-only.", "Point DATABASE_URL at the primary server.")
    if not postgresql.may_create_tables():
        return fault(f"This user cannot make tables in the {_place()}.", "Run `ALTER DATABASE name OWNER TO user`.")
    return None


def _migrations() -> Iterator[Finding]:
    try:
        waiting = upgrading.pending(upgrading.current_loader())
    except Refused as refusal:
        problem, _, remedy = str(refusal).partition(". ")
        yield fault(f"{problem}.", remedy)
        return
    if waiting:
        yield note(f"It is {counted(len(waiting), 'migration')} behind.", "The next start migrates it.")
    elif not sqlite.is_used() and not postgresql.has_trigrams():
        remedy = "As a superuser, run `CREATE EXTENSION pg_trgm` in it, then `doubleread migrate`."
        yield note("It has no trigram indexes, so searches read every row.", remedy)
