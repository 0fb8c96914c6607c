"""Reads and writes for labelling requests, where the ORM takes ten times as long to build a query as to run it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, Generic, TypeVar

from django.db import connection, connections
from django.db.models import Model, QuerySet
from django.db.models.query import ModelIterable, ValuesListIterable

Row = TypeVar("Row")


def _sentinel(value: Any, place: int) -> Any:
    """A sentinel that marks this argument's place in the compiled SQL, or None if its type or size allows none."""
    if isinstance(value, list):
        inner = _sentinel(value[0], place) if len(value) == 1 else None
        return None if inner is None else [inner]
    if isinstance(value, datetime):
        return datetime(1001 + place, 1, 1, tzinfo=UTC)
    if isinstance(value, str):
        return f"\x01{place}"
    # 32,101 is unlike any constant in a query, and fits the smallest integer column. A value beyond 64 bits is left
    # to the ORM, which knows that it matches nothing, where the database would fail.
    return 32_101 + place if isinstance(value, int) and abs(value) < 2**63 else None


def _as_parameter(value: Any) -> Any:
    value = value[0] if isinstance(value, list) else value
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return int(value) if isinstance(value, int) else value


def _supported(queryset: QuerySet[Any, Row]) -> QuerySet[Any, Row]:
    """Refuse a queryset whose results `_Compiled.run` would not build as the ORM does."""
    query, row_type = queryset.query, queryset._iterable_class
    features = {
        "values(), or a flat or named values_list()": row_type not in (ModelIterable, ValuesListIterable),
        "only() or defer()": query.deferred_loading[0],
        "annotate() on whole rows": row_type is ModelIterable and query.annotation_select,
        "extra()": query.extra,
        "select_related()": query.select_related,
        "prefetch_related()": queryset._prefetch_related_lookups,  # type: ignore[attr-defined]
    }
    for name, is_used in features.items():
        if is_used:
            raise TypeError(f"A prepared query cannot use {name}.")
    return queryset


class _Compiled:
    def __init__(self, queryset: QuerySet[Any, Any], sentinels: Sequence[Any]) -> None:
        compiler = queryset.query.get_compiler(connection=connection)
        self.sql, self.parameters = compiler.as_sql()
        marks = [_as_parameter(each) for each in sentinels]
        if not all(mark in self.parameters for mark in marks):
            raise TypeError("A prepared query must compare each argument as it is given.")
        # For each of the SQL's parameters: the argument that fills it, or None for a constant.
        self.places = [marks.index(each) if each in marks else None for each in self.parameters]
        self.converters = compiler.get_converters([column for column, _, _ in compiler.select])
        self.model = queryset.model if queryset._iterable_class is ModelIterable else None

    def run(self, database: Any, values: Sequence[Any]) -> list[Any]:
        pairs = zip(self.places, self.parameters, strict=True)
        with database.cursor() as cursor:
            cursor.execute(self.sql, [fixed if at is None else _as_parameter(values[at]) for at, fixed in pairs])
            rows = [list(row) for row in cursor.fetchall()]
        for row in rows:
            for at, (converters, column) in self.converters.items():
                for convert in converters:
                    row[at] = convert(row[at], column, database)
        return [self.model.from_db(database.alias, (), row) if self.model else tuple(row) for row in rows]


class Prepared(Generic[Row]):
    """Decorates a function that builds a queryset of whole rows, or a `values_list` of tuples. Calling it runs that.

    The function is called once, with sentinels, so it must only pass its arguments on to filters and never look at
    them. They are ids, strings, times, and lists of one id. With any other argument the ORM runs the query as usual.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Row]]) -> None:
        self._build = build
        self._compiled: dict[str, _Compiled] = {}  # by vendor, since SQL and the conversion of times differ

    def __call__(self, *values: Any) -> list[Row]:
        sentinels = [_sentinel(value, place) for place, value in enumerate(values)]
        if None in sentinels:
            return list(_supported(self._build(*values)))
        database = connections["default"]  # once: each use of `connection` looks it up anew, which is slow
        if database.vendor not in self._compiled:
            self._compiled[database.vendor] = _Compiled(_supported(self._build(*sentinels)), sentinels)
        return self._compiled[database.vendor].run(database, values)

    def first(self, *values: Any) -> Row | None:
        return next(iter(self(*values)), None)


@cache
def _statement(model: type[Model], names: tuple[str, ...] | None) -> tuple[str, list[Any]]:
    """The SQL that updates these fields, or with None inserts a row, and the fields whose values it takes."""
    meta, quoted = model._meta, connection.ops.quote_name
    fields = [each for each in meta.concrete_fields if (each.name in names if names else each is not meta.auto_field)]
    if names is not None and (not names or len(fields) != len(set(names))):
        raise TypeError(f"To update a {meta.object_name}, give the names of its fields, not {names}.")
    table, key = quoted(meta.db_table), quoted(str(meta.pk.column))
    columns = [quoted(str(each.column)) for each in fields]
    if names:
        return f"UPDATE {table} SET {', '.join(f'{column} = %s' for column in columns)} WHERE {key} = %s", fields
    marks = ", ".join(["%s"] * len(columns))
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks}) RETURNING {key}", fields


def write(row: Model, *names: str) -> None:
    """A quicker `row.save()` for a new row, or `row.save(update_fields=names)` for a stored one. Sends no signal."""
    database, is_new = connections["default"], row._state.adding
    sql, fields = _statement(type(row), None if is_new else names)
    values = [each.get_db_prep_save(each.pre_save(row, is_new), database) for each in fields]
    with database.cursor() as cursor:
        cursor.execute(sql, values if is_new else [*values, row.pk])
        if is_new:
            [(row.pk,)] = cursor.fetchall()
    row._state.adding, row._state.db = False, database.alias


def write_each(rows: Sequence[Model], name: str) -> None:
    """A quicker `bulk_update` of one field, whose values differ from row to row."""
    if not rows:
        return
    meta, database = rows[0]._meta, connections["default"]
    field: Any = meta.get_field(name)
    table, column, key = (database.ops.quote_name(str(each)) for each in (meta.db_table, field.column, meta.pk.column))
    values = [(field.get_db_prep_save(getattr(row, field.attname), database), row.pk) for row in rows]
    with database.cursor() as cursor:
        cursor.executemany(f"UPDATE {table} SET {column} = %s WHERE {key} = %s", values)
