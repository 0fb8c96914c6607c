"""Conditions that are written with the database's choice of index in mind."""

from typing import Any

from django.db.models import F, Func, Q, TextField
from django.db.models.lookups import Exact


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
