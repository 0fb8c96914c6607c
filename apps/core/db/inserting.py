"""Inserting many rows that differ in a few columns. `bulk_create` spends most of its time on instances and defaults."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

from django.db import connections, models
from django.db.backends.base.base import BaseDatabaseWrapper

_MOST_PARAMETERS = 30_000  # SQLite takes 32,766


def insert_like(
    template: models.Model,
    names: Sequence[str],
    rows: Sequence[Sequence[Any]],
    *,
    returning: Sequence[str] = (),
    skip_existing: bool = False,
) -> list[tuple[Any, ...]]:
    """Insert one copy of the unsaved `template` per row, with the row's values in the named fields.

    Ids are given out in the rows' order. Returns the `returning` fields of the rows that went in, in any order.
    """
    if not rows:
        return []
    database, meta = connections["default"], template._meta
    quoted = database.ops.quote_name
    fields: dict[str, Any] = {field.name: field for field in meta.concrete_fields}
    varying = [fields[name] for name in names]
    fixed = [field for field in fields.values() if field not in varying and field is not meta.auto_field]
    constants = [field.get_db_prep_save(field.pre_save(template, True), database) for field in fixed]
    chosen = ["%s"] * len(fixed) + [_typed(f"column{n}", field, database) for n, field in enumerate(varying, 1)]
    columns = ", ".join(quoted(field.column) for field in fixed + varying)
    start = f"INSERT INTO {quoted(meta.db_table)} ({columns}) SELECT {', '.join(chosen)} FROM (VALUES "
    # Without a WHERE, SQLite would take the ON for a join's.
    end = ") AS given" + (" WHERE true ON CONFLICT DO NOTHING" if skip_existing else "")
    end += f" RETURNING {', '.join(quoted(fields[name].column) for name in returning)}" if returning else ""
    marks, size = f"({','.join(['%s'] * len(names))})", _MOST_PARAMETERS // len(names)
    inserted: list[tuple[Any, ...]] = []
    with database.cursor() as cursor:
        for at in range(0, len(rows), size):
            batch = rows[at : at + size]
            values = [
                _stored(column, field, database)
                for column, field in zip(zip(*batch, strict=True), varying, strict=True)
            ]
            parameters = [*constants, *chain.from_iterable(zip(*values, strict=True))]
            cursor.execute(start + ",".join([marks] * len(batch)) + end, parameters)
            inserted += cursor.fetchall() if returning else []
    return inserted


def _typed(column: str, field: Any, database: BaseDatabaseWrapper) -> str:
    """PostgreSQL types a VALUES list as text, so cast it. But a cast to varchar would cut a long string short."""
    is_cast = database.vendor == "postgresql" and not isinstance(field, models.CharField)
    return f"CAST({column} AS {field.cast_db_type(database)})" if is_cast else column


def _stored(values: Sequence[Any], field: Any, database: BaseDatabaseWrapper) -> Sequence[Any]:
    if isinstance(field, models.JSONField):
        return [None if value is None else "{}" if value == {} else json.dumps(value) for value in values]
    if isinstance(field, models.DateTimeField):
        return [database.ops.adapt_datetimefield_value(value) for value in values]
    return values
