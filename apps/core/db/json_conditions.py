"""Conditions on JSON that mean the same in SQLite and PostgreSQL.

Django's key lookups will not do: they take a key such as "2020" for an index, and on SQLite a label such as "1" or
"null" for a number or a null.
"""

import json
from typing import TYPE_CHECKING, Any

from django.db.models import BooleanField, Func, TextField
from django.db.models.functions import Cast

if TYPE_CHECKING:
    from apps.questions.models import Question

Sql = tuple[str, list[Any]]

# For SQLite, to follow FROM: a row for each string in an answer. `asked.key` is the key of its question, `part.atom`
# the string, and STRING_PATH its place in that question's value, without a list's index: $, $[] or $[].label.
STRINGS_OF = (
    "json_each({answer}) AS asked, json_tree(iif(asked.atom IS NULL, asked.value, json_quote(asked.atom))) AS part "
    "WHERE part.type = 'text'"
)
STRING_PATH = (
    """replace(substr(part.fullkey, 1, instr(part.fullkey, '[')) """
    """|| substr(part.fullkey, instr(part.fullkey, ']')), '"', '')"""
)


def path_of_labels(question: "Question") -> str | None:
    """The kind's `label_path`, written as STRING_PATH writes it."""
    if (steps := question.kind.label_path) is None:
        return None
    if steps.count("*") > 1:
        raise TypeError(f"Labels cannot be searched for in a list within a list: {steps}.")
    return "$" + "".join("[]" if step == "*" else f".{step}" for step in steps)


class HasLabel(Func):
    """Whether an answer gives this question the label. The question's kind says where in its value labels are."""

    output_field = BooleanField()

    def __init__(self, field: str, question: "Question", label: str) -> None:
        super().__init__(field)
        self.key, self.label = question.key, label
        self.steps, self.path = question.kind.label_path, path_of_labels(question)

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Sql:  # type: ignore[override]
        answer, given = compiler.compile(self.source_expressions[0])
        found = f"{STRINGS_OF.format(answer=answer)} AND asked.key = %s AND part.atom = %s AND {STRING_PATH} = %s"
        return f"EXISTS (SELECT 1 FROM {found})", [*given, self.key, self.label, self.path]

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Sql:
        if self.steps is None:
            return "false", []
        value: Any = self.label
        for step in reversed(self.steps):
            value = [value] if step == "*" else {step: value}
        answer, given = compiler.compile(self.source_expressions[0])
        return f"({answer} @> %s::jsonb)", [*given, json.dumps({self.key: value})]


class AnswerText(Cast):
    """A stored pre-label as JSON text. SQLite keeps only the key's value: without their scores, few are distinct."""

    def __init__(self, field: str, *, key: str) -> None:
        super().__init__(field, TextField())
        self.key = key

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> tuple[str, tuple[str, ...]]:
        column, _ = compiler.compile(self.get_source_expressions()[0])
        sql = f"CASE WHEN {column} != 'null' THEN json_object(%s, json_extract({column}, %s)) END"
        return sql, (self.key, f"$.{self.key}")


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
