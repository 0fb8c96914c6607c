"""Rebuilding the schema and the rows from a backup, in one transaction."""

import zipfile
from collections.abc import Callable, Collection
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from apps.core.db import schema, sqlite
from apps.core.errors import Refused
from apps.jobs import recovery
from apps.jobs.models import Job, Worker
from apps.people.models import User
from apps.projects.models import Project
from apps.review.data import scrubbing
from doubleread.ops import upgrading
from doubleread.ops.backups import archive, erasures, files, tables


def restore(path: Path, *, replace: bool, say: Callable[[str], None]) -> tuple[archive.Manifest, int]:
    """Returns the manifest, and how many accounts were left out because they have been erased since."""
    archive.check_place(path)
    say("Checking the backup")
    with archive.reading(path) as (source, manifest):
        models = _models_of(path, manifest)
        with upgrading.locked():
            _check_the_home(replace=replace)
            erased = erasures.known()
            say("Copying the files")
            # Before the rows that name them, so that a restore which is killed leaves at worst some spare files.
            with files.loaded(source, manifest.files), schema.one_transaction():
                say("Loading the database")
                schema.drop_tables()
                _apply_migrations(_applied(MigrationLoader(None), manifest))
                _load(path, source, manifest, models)
                _apply_migrations()
                emit_post_migrate_signal(0, False, connection.alias)
                # An idle worker sends every waiting job to the broker again.
                begun = Job.objects.filter(state=Job.State.RUNNING)
                begun.update(state=Job.State.QUEUED, message="", crashes=0, is_foreground=False)
                erased_again = erasures.repeat(erased)
            if replace:
                files.delete_all_but(manifest.files)
            scrubbing.finish(alone=True)
    return manifest, erased_again


def _applied(loader: MigrationLoader, manifest: archive.Manifest) -> set[upgrading.MigrationKey]:
    """The backup's migrations, with a squashed one in place of all those that it replaces."""
    named = set(manifest.migrations)
    return {key for key, each in loader.graph.nodes.items() if key in named or named.issuperset(each.replaces or [key])}


def _models_of(path: Path, manifest: archive.Manifest) -> dict[str, tables.Model]:
    loader = MigrationLoader(None)
    if newer := upgrading.unknown(loader, manifest.migrations):
        raise archive.too_new(path, f"it has the migration {newer[0]}")
    if upgrading.is_too_old(manifest.migrations):
        raise Refused(
            f"{path} is too old for this Doubleread. Nothing was changed. Restore it with commit "
            f"{upgrading.FIRST_RELEASE}, and make a new backup there."
        )
    applied = _applied(loader, manifest)
    if not applied or any(
        parent.key not in applied for key in applied for parent in loader.graph.node_map[key].parents
    ):
        raise archive.damaged(path, "its list of migrations has gaps")
    models = tables.models_in(loader.project_state(sorted(applied)))
    expected = {name: sorted(tables.fields(model)) for name, model in models.items()}
    if expected != {name: sorted(table.columns) for name, table in manifest.tables.items()}:
        raise archive.damaged(path, "its tables do not match its migrations")
    return models


def _check_the_home(*, replace: bool) -> None:
    """Refuse a home that has work in it. Only asks whether rows exist, which works at any migration."""
    try:
        present = set(connection.introspection.table_names())
        # A first start leaves an invitation, and a command its own user: neither is anyone's work.
        work = (Project.objects.all(), User.objects.exclude(kind=User.Kind.SYSTEM))
        if not any(rows.model._meta.db_table in present and rows.exists() for rows in work):
            return
        is_running = Worker._meta.db_table in present and recovery.live_workers().exists()
    except DatabaseError as error:
        if not sqlite.is_used():
            raise
        name = connection.settings_dict["NAME"]
        raise Refused(
            f"{name} cannot be read: {error}. Move it away, with its -wal and -shm files, and restore again."
        ) from error
    if not replace:
        where = settings.HOME if sqlite.is_used() else f"The database {connection.settings_dict['NAME']}"
        raise Refused(f"{where} already has projects or people. Add --replace to erase them, or use an empty one.")
    if is_running:
        raise Refused(
            "Doubleread is running on this database. Stop its web processes and workers, and restore again. "
            f"A worker that was killed counts as running for {recovery.SILENCE.seconds} seconds."
        )


def _apply_migrations(only: Collection[upgrading.MigrationKey] | None = None) -> None:
    executor = MigrationExecutor(connection, schema.after_each_migration)
    targets = executor.loader.graph.leaf_nodes()
    plan = [
        step for step in executor.migration_plan(targets) if only is None or (step[0].app_label, step[0].name) in only
    ]
    if plan:
        executor.migrate(targets, plan)


def _load(path: Path, source: zipfile.ZipFile, manifest: archive.Manifest, models: dict[str, tables.Model]) -> None:
    for name, table in manifest.tables.items():
        try:
            with source.open(archive.table_member(name)) as member:
                count = tables.load(models[name], table, member)
        except (ValueError, TypeError, OverflowError, ValidationError) as error:
            raise archive.damaged(path, f"a row of {name} cannot be read") from error
        if count != table.rows:
            raise archive.damaged(path, f"{name} has {count:,} rows and not {table.rows:,}")
    try:
        connection.check_constraints()
    except IntegrityError as error:
        raise archive.damaged(path, f"a row refers to one that is missing ({str(error).splitlines()[0]})") from error
    schema.update_statistics(models)
