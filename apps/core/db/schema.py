"""Work on the whole database, for migrating, backing up and restoring, that each database does in its own way."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction

from apps.core.db import sqlite
from apps.core.db.creating import rebuilding_one_model
from apps.core.db.raw_sql import run


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read in the block sees the database as the first one did, and no writer waits."""
    if sqlite.is_used():
        run("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            connection.connection.rollback()
    else:
        with transaction.atomic():
            run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # A backup leaves the transaction idle while it copies files.
            run("SET LOCAL idle_in_transaction_session_timeout = 0")
            run("SET LOCAL statement_timeout = 0")
            yield


@contextmanager
def one_transaction() -> Iterator[None]:
    """For changes of schema. SQLite needs foreign keys turned off for those, before the transaction begins."""
    with connection.constraint_checks_disabled(), transaction.atomic(), rebuilding_one_model():
        if not sqlite.is_used():
            run("SET LOCAL statement_timeout = 0")
        yield


def after_each_migration(action: str, *_: Any) -> None:
    """A progress callback for migrations in one transaction: PostgreSQL alters no table with checks still deferred."""
    if action == "apply_success" and not sqlite.is_used():
        connection.check_constraints()


def drop_tables() -> None:
    quote = connection.ops.quote_name
    if sqlite.is_used():
        for kind in ("view", "table"):
            # Virtual tables sort first, and each drops its own helper tables.
            listing = "SELECT name FROM sqlite_master WHERE type = %s AND name NOT GLOB 'sqlite_*' ORDER BY rootpage"
            for name in run(listing, kind):
                run(f"DROP {kind} IF EXISTS {quote(name)}")
        return
    present = set(connection.introspection.table_names())
    for name in sorted(present & _our_tables(present)):  # the database may hold other programs' tables too
        run(f"DROP TABLE {quote(name)} CASCADE")


def _our_tables(present: set[str]) -> set[str]:
    """Those of today's models, and those of another version's, which its content types name."""
    models = apps.get_models(include_auto_created=True)
    caches: dict[str, Any] = settings.CACHES
    ours = {"django_migrations", caches["default"]["LOCATION"], *(model._meta.db_table for model in models)}
    if "django_content_type" in present:
        labels = set(run("SELECT app_label || '.' || model FROM django_content_type"))
        ours |= {label.replace(".", "_") for label in labels - {model._meta.label_lower for model in models}}
    return ours


def update_statistics(tables: Iterable[str]) -> None:
    """After a bulk load. Until autovacuum ran, PostgreSQL would plan its queries for empty tables."""
    if not sqlite.is_used():
        run(f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")


def last_id(table: str, column: str) -> int:
    """The highest id that the table has ever given out."""
    if sqlite.is_used():
        return run("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", table)[0] or 0
    return run("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", table, column)[0] or 0


def set_last_id(table: str, column: str, number: int) -> None:
    if sqlite.is_used():
        run("DELETE FROM sqlite_sequence WHERE name = %s", table)
        run("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", table, number)
    elif number:
        run("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", table, column, number)
