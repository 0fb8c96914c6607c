"""Queries that are compiled once. At the desk, building a query takes ten times as long as running it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.query import ModelIterable

Row = TypeVar("Row")


def _stand_in(value: Any, place: int) -> Any:
    """A value of the same type that no query holds for a reason of its own, or None where there can be none."""
    if isinstance(value, list):
        inner = _stand_in(value[0], place) if len(value) == 1 else None
        return inner and [inner]
    if isinstance(value, datetime):
        return datetime(1001 + place, 1, 1, tzinfo=UTC)
    if isinstance(value, str):
        return f"\x01{place}"
    # Only the ORM knows that a larger number matches nothing.
    return 32_101 + place if isinstance(value, int) and abs(value) < 2**63 else None


def _as_parameter(value: Any) -> Any:
    value = value[0] if isinstance(value, list) else value
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return int(value) if isinstance(value, int) else value


class _Compiled:
    def __init__(self, queryset: QuerySet[Any, Any], stand_ins: Sequence[Any]) -> None:
        compiler = queryset.query.get_compiler(connection=connection)
        self.sql, self.parameters = compiler.as_sql()
        marks = [_as_parameter(each) for each in stand_ins]
        if queryset.query.select_related or not all(mark in self.parameters for mark in marks):
            raise TypeError("A prepared query must compare each argument as it is given, and select no related rows.")
        self.places = [marks.index(each) if each in marks else None for each in self.parameters]
        self.converters = compiler.get_converters([column for column, _, _ in compiler.select])
        self.model = queryset.model if queryset._iterable_class is ModelIterable else None

    def run(self, values: Sequence[Any]) -> list[Any]:
        pairs = zip(self.places, self.parameters, strict=True)
        with connection.cursor() as cursor:
            cursor.execute(self.sql, [fixed if at is None else _as_parameter(values[at]) for at, fixed in pairs])
            rows = [list(row) for row in cursor.fetchall()]
        for row in rows:
            for at, (converters, column) in self.converters.items():
                for convert in converters:
                    row[at] = convert(row[at], column, connection)
        return [self.model.from_db(connection.alias, (), row) if self.model else tuple(row) for row in rows]


class Prepared(Generic[Row]):
    """Decorates a function that gives whole rows or a `values_list` of tuples, and only passes its arguments on.

    They are ids, strings, times, and lists of ids. A list of any other length than one goes through the ORM as usual.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Row]]) -> None:
        self._build = build
        self._compiled: _Compiled | None = None

    def __call__(self, *values: Any) -> list[Row]:
        stand_ins = [_stand_in(value, place) for place, value in enumerate(values)]
        if None in stand_ins:
            return list(self._build(*values))
        self._compiled = self._compiled or _Compiled(self._build(*stand_ins), stand_ins)
        return self._compiled.run(values)

    def first(self, *values: Any) -> Row | None:
        return next(iter(self(*values)), None)


def write(row: Model, *names: str) -> None:
    """`row.save()` for a new row, and `row.save(update_fields=names)` for a stored one."""
    meta, quoted, is_new = row._meta, connection.ops.quote_name, row._state.adding
    fields = [each for each in meta.concrete_fields if (each is not meta.auto_field if is_new else each.name in names)]
    values = [each.get_db_prep_save(getattr(row, each.attname), connection) for each in fields]
    columns, key = [quoted(str(each.column)) for each in fields], quoted(str(meta.pk.column))
    with connection.cursor() as cursor:
        if is_new:
            into = f"{quoted(meta.db_table)} ({', '.join(columns)})"
            cursor.execute(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(values))}) RETURNING {key}", values)
            [(row.pk,)] = cursor.fetchall()
        else:
            changes = ", ".join(f"{column} = %s" for column in columns)
            cursor.execute(f"UPDATE {quoted(meta.db_table)} SET {changes} WHERE {key} = %s", [*values, row.pk])
    row._state.adding, row._state.db = False, connection.alias
