from contextlib import ExitStack
from typing import Any

from django.core.management.commands import migrate
from django.db import connection, transaction


class Command(migrate.Command):
    """Django records most migrations after their commit. Killed in between, it would make their tables again."""

    help = "Bring the database up to date, as every command does when it starts."

    def handle(self, *args: Any, **options: Any) -> None:
        with ExitStack() as self._one_migration:
            super().handle(*args, **options)

    def migration_progress_callback(self, action: str, migration: Any = None, fake: bool = False) -> None:
        if action == "apply_start" and migration.atomic:
            # SQLite cannot turn its checks off once a transaction has begun.
            self._one_migration.enter_context(connection.constraint_checks_disabled())
            self._one_migration.enter_context(transaction.atomic())
        elif action == "apply_success":
            self._one_migration.close()
        super().migration_progress_callback(action, migration, fake)
