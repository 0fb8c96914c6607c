"""Query expressions that steer the database to the right index."""

import json
import re
from collections.abc import Collection
from typing import Any

from django.db.models import F, Func, Q, TextField
from django.db.models.expressions import RawSQL
from django.db.models.lookups import Exact

from apps.core.db import sqlite


def without_index(field: str, pk: int) -> Q:
    """`field = pk`, written so that the field's index is not used. SQLite would prefer it to a short list of ids."""
    return Q(Exact(F(field) + 0, pk))


def among(field: str, values: Collection[int | str]) -> Q:
    """`field IN values`. On SQLite they are one JSON parameter, since Django is slow to compile thousands."""
    if values and sqlite.is_used():
        listed = json.dumps(list(values), ensure_ascii=False)
        return Q((f"{field}__in", RawSQL("SELECT value FROM json_each(%s)", [listed])))
    return Q((f"{field}__in", values))


class OnlyLabel(Func):
    """The label that an answer gives a single-choice question, or null.

    Django's key lookups will not do: on SQLite they read a label such as "1" as a number, and miss an index.
    """

    output_field = TextField()

    def __init__(self, field: str, key: str = "label") -> None:
        # The key is written into the SQL, since a parameter would not match an index on this expression.
        if not re.fullmatch(r"[\w-]+", key):
            raise ValueError(f"{key!r} is not a question's key.")
        super().__init__(field, template="json_extract(%(expressions)s, '$.%(key)s')", key=key)

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s ->> '%(key)s')", **context)
