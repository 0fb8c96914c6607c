"""Conditions that are written with the database's choice of index in mind."""

import json
import re
from typing import Any

from django.db.models import BooleanField, F, Func, Q, TextField
from django.db.models.lookups import Exact

Sql = tuple[str, list[Any]]


def without_index(field: str, pk: int) -> Q:
    """For a query that a few ids should lead. With no statistics, SQLite takes any project for a small one."""
    return Q(Exact(F(field) + 0, pk))


class OnlyLabel(Func):
    """The label of a single-choice answer, or null.

    Django's key lookups will not do: on SQLite they read a label such as "1" as a number, and miss an index.
    """

    template = "json_extract(%(expressions)s, '$.label')"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s ->> 'label')", **context)


class Spells(Func):
    """True of every answer that has the label, and of a few others. Far quicker than parsing them."""

    output_field = BooleanField()

    def __init__(self, field: str, string: str) -> None:
        super().__init__(field)
        self.string = string

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Sql:  # type: ignore[override]
        answer, given = compiler.compile(self.source_expressions[0])
        forms = {json.dumps(self.string, ensure_ascii=escaped)[1:] for escaped in (True, False)}
        patterns = ["*" + re.sub(r"[*?[]", r"[\g<0>]", form) + "*" for form in forms]
        return f"({' OR '.join([f'{answer} GLOB %s'] * len(patterns))})", [*given, *patterns]

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Sql:
        return "TRUE", []  # its answers are stored parsed
