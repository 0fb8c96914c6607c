from typing import Any

from django.core.management.commands import migrate

from apps.core.db import schema


class Command(migrate.Command):
    """Django's command in one transaction, so that a failure or a kill leaves the database as it was."""

    help = "Bring the database up to date, as every command does when it starts."

    def handle(self, *args: Any, **options: Any) -> None:
        with schema.one_transaction():
            super().handle(*args, **options)

    def migration_progress_callback(self, action: str, migration: Any = None, fake: bool = False) -> None:
        schema.after_each_migration(action)
        super().migration_progress_callback(action, migration, fake)
