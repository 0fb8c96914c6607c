"""Rows as lines of JSON that mean the same on SQLite and PostgreSQL."""

import base64
import datetime
import json
from typing import IO, Any

from django.db import DatabaseError, connection, models, transaction
from django.db.migrations.state import ProjectState
from django.db.models.functions import Cast

from apps.core.db import schema
from apps.core.errors import Refused
from doubleread.ops.backups.archive import TableInfo

Model = type[models.Model]

# A session would let whoever has the backup sign in, and a worker's row names a process that the new home lacks.
_LEFT_OUT = {"sessions.session", "jobs.worker"}
_BATCH_ROWS, _BATCH_BYTES = 500, 1 << 18


def models_in(state: ProjectState) -> dict[str, Model]:
    """The models that a backup holds, by the name of their table."""
    return {
        model._meta.db_table: model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy and model._meta.label_lower not in _LEFT_OUT
    }


def fields(model: Model) -> dict[str, Any]:
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def dump(model: Model, target: IO[bytes]) -> TableInfo:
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
    return TableInfo(list(columns), count, _last_id(model))


def _as_text(value: Any) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def load(model: Model, table: TableInfo, source: IO[bytes]) -> int:
    """In plain SQL, since saving a model would fill in defaults and times of its own."""
    quote, known = connection.ops.quote_name, fields(model)
    columns, name = [known[column] for column in table.columns], quote(model._meta.db_table)
    insert = f"INSERT INTO {name} ({', '.join(map(quote, table.columns))}) VALUES ({', '.join(['%s'] * len(columns))})"
    database, count = transaction.get_connection(), 0  # `connection` is a proxy, too slow to use for every value
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {name}")  # what a migration may have put there
        while lines := source.readlines(_BATCH_BYTES):
            rows = [
                [_for_database(field, value, database) for field, value in zip(columns, json.loads(line), strict=True)]
                for line in lines
            ]
            try:
                with transaction.atomic():
                    cursor.executemany(insert, rows)
            except DatabaseError:
                _refuse_the_failing_row(model, insert, rows, columns.index(model._meta.pk))
                raise
            count += len(rows)
    _continue_ids_after(model, table.last_id)
    return count


def _for_database(field: Any, value: Any, database: Any) -> Any:
    if value is None or isinstance(field, models.JSONField):
        return value
    return field.get_db_prep_save(field.to_python(value), database)


def _refuse_the_failing_row(model: Model, insert: str, rows: list[list[Any]], key: int) -> None:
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
    counter = model._meta.auto_field
    return schema.last_id(model._meta.db_table, str(counter.column)) if counter else 0


def _continue_ids_after(model: Model, last_id: int) -> None:
    """The id of a deleted row must not be used again: the audit log and imports' receipts still refer to it."""
    if counter := model._meta.auto_field:
        highest = model._base_manager.aggregate(last=models.Max("pk"))["last"] or 0
        schema.set_last_id(model._meta.db_table, str(counter.column), max(last_id, highest))
