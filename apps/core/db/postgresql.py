"""What only PostgreSQL has: locks that hosts share, and facts about the server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError

from apps.core.db.raw_sql import run


@contextmanager
def advisory_lock(number: int, *, shared: bool = False) -> Iterator[None]:
    kind = "_shared" if shared else ""
    run(f"SELECT pg_advisory_lock{kind}(%s)", number)
    try:
        yield
    finally:
        # A lost connection has released the lock already.
        with suppress(DatabaseError):
            run(f"SELECT pg_advisory_unlock{kind}(%s)", number)


def setting(name: str) -> str:
    return run("SELECT current_setting(%s)", name)[0]


def may_create_tables() -> bool:
    return bool(run("SELECT has_schema_privilege(current_schema(), 'CREATE')")[0])


def has_trigrams() -> bool:
    return bool(run("SELECT 1 FROM pg_extension WHERE extname = 'pg_trgm'"))
