"""Conditions on JSON that mean the same in SQLite and PostgreSQL.

Django's key lookups will not do: they take a key such as "2020" for an index, and on SQLite a label such as "1" or
"null" for a number or a null.
"""

import json
from typing import Any

from django.db.models import BooleanField, Func

Sql = tuple[str, list[Any]]


class HasLabel(Func):
    """Whether an answer of any kind holds the label."""

    output_field = BooleanField()

    def __init__(self, field: str, name: str) -> None:
        super().__init__(field)
        self.label = name

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Sql:  # type: ignore[override]
        answer, given = compiler.compile(self.source_expressions[0])
        # An answer's only strings are its labels.
        return f"EXISTS (SELECT 1 FROM json_tree({answer}) WHERE type = 'text' AND atom = %s)", [*given, self.label]

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Sql:
        answer, given = compiler.compile(self.source_expressions[0])
        shapes = ({"label": self.label}, {"labels": [self.label]}, {"spans": [{"label": self.label}]})
        return f"({answer} @> ANY (%s::jsonb[]))", [*given, [json.dumps(shape) for shape in shapes]]


class HasValue(Func):
    """Whether an object has the value at the key. A number or a truth value is compared as it is written."""

    output_field = BooleanField()

    def __init__(self, field: str, key: str, value: str) -> None:
        super().__init__(field)
        self.pair = [key, value]

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Sql:  # type: ignore[override]
        meta, given = compiler.compile(self.source_expressions[0])
        written = "CASE WHEN type IN ('true', 'false') THEN type ELSE CAST(atom AS TEXT) END"
        return f"EXISTS (SELECT 1 FROM json_each({meta}) WHERE key = %s AND {written} = %s)", [*given, *self.pair]

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Sql:
        meta, given = compiler.compile(self.source_expressions[0])
        return f"({meta} ->> %s::text = %s)", [*given, *self.pair]
