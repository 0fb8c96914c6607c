"""Rows as lines of JSON that mean the same on SQLite and PostgreSQL."""

import base64
import datetime
import json
from collections.abc import Iterator
from typing import IO, Any

from django.db import DatabaseError, connection, models, transaction
from django.db.migrations.state import ProjectState
from django.db.models.functions import Cast

from apps.core.errors import Refused
from doubleread.ops.backups.archive import Table

Model = type[models.Model]

# A session is a key to a login, and a worker's row would claim a process that the new home does not have.
_LEFT_OUT = {"sessions.session", "jobs.worker"}
_BATCH_ROWS, _BATCH_BYTES = 500, 2 << 20


def of(state: ProjectState) -> dict[str, Model]:
    """The tables that a backup holds, as they are after some migrations."""
    return {
        model._meta.db_table: model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy and model._meta.label_lower not in _LEFT_OUT
    }


def fields(model: Model) -> dict[str, Any]:
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def dump(model: Model, target: IO[bytes]) -> Table:
    columns = fields(model)
    # JSON travels as its text, which keeps JSON's null apart from SQL's and loses no digit.
    selected = [
        Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in columns.values()
    ]
    encode, count = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text).encode, 0
    for row in model._base_manager.order_by("pk").values_list(*selected).iterator(chunk_size=_BATCH_ROWS):
        target.write(f"{encode(row)}\n".encode())
        count += 1
    return Table(list(columns), count, _last_id(model))


def _as_text(value: Any) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def load(model: Model, table: Table, source: IO[bytes]) -> int:
    """In plain SQL, since saving a model would fill in defaults and times of its own."""
    quote, known = connection.ops.quote_name, fields(model)
    columns, name = [known[column] for column in table.columns], quote(model._meta.db_table)
    insert = f"INSERT INTO {name} ({', '.join(map(quote, table.columns))}) VALUES ({', '.join(['%s'] * len(columns))})"
    database, count = transaction.get_connection(), 0  # itself, as each look through the proxy costs more than a value
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {name}")  # what a migration may have put there
        for lines in _batches(source):
            rows = [
                [_for_database(field, value, database) for field, value in zip(columns, json.loads(line), strict=True)]
                for line in lines
            ]
            try:
                with transaction.atomic():
                    cursor.executemany(insert, rows)
            except DatabaseError:
                _name_the_row(model, insert, rows, columns.index(model._meta.pk))
                raise
            count += len(rows)
    _continue_ids_after(model, table.last_id)
    return count


def _batches(source: IO[bytes]) -> Iterator[list[bytes]]:
    lines, size = [], 0
    for line in source:
        lines.append(line)
        size += len(line)
        if len(lines) == _BATCH_ROWS or size > _BATCH_BYTES:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


def _for_database(field: Any, value: Any, database: Any) -> Any:
    if value is None or isinstance(field, models.JSONField):
        return value
    return field.get_db_prep_save(field.to_python(value), database)


def _name_the_row(model: Model, insert: str, rows: list[list[Any]], key: int) -> None:
    """SQLite holds values that PostgreSQL does not, such as a NUL character or a text beyond its column's length."""
    with connection.cursor() as cursor:
        for row in rows:
            try:
                cursor.execute(insert, row)
            except DatabaseError as error:
                cause = str(error).partition("\n")[0]  # the other lines quote the value
                raise Refused(
                    f"{connection.display_name} cannot take row {row[key]} of {model._meta.db_table}: {cause}. "
                    "Nothing was changed. Mend that row where the backup was made, and make another."
                ) from error


def _last_id(model: Model) -> int:
    if not (counter := model._meta.auto_field):
        return 0
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, counter.column])
        return cursor.fetchone()[0] or 0


def _continue_ids_after(model: Model, last_id: int) -> None:
    """Not merely after the highest row: the audit log and undoing an import remember ids of rows that have gone."""
    if not (counter := model._meta.auto_field):
        return
    table = model._meta.db_table
    last_id = max(last_id, model._base_manager.aggregate(last=models.Max("pk"))["last"] or 0)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last_id])
        elif last_id:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, counter.column, last_id])
