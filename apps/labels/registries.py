"""Answers store labels by name, so a rename or a merge must rewrite them in every app.

An app that stores label names adds a `RelabellingHook` to `RELABELLING_HOOKS`, in its `hooks/relabelling.py`.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Model, Q, QuerySet, TextField
from django.db.models.functions import Cast

from apps.core.registry import Registry
from apps.corpus.models import Final, Item
from apps.labels.models import Relabelling
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.models import Question


class StoredAnswer(NamedTuple):
    row: int  # the primary key
    item: int
    value: Any
    stamp: str  # the value of `AnswerColumn.version_column`


@dataclass(frozen=True)
class AnswerColumn:
    """A JSON column of answers, in a table whose rows each belong to an item."""

    model: type[Model]
    field_name: str
    version_column: str = "pk"  # changes if a row is replaced under the same id, so that undoing a merge skips it
    moved_from: type[Model] | None = None  # for an archive table: the live table, whose row ids it shares
    preview_title: str = ""  # the title under which a merge's preview counts these rows, if it does
    count_filter: Q = field(default_factory=Q)  # which rows are counted, there and on the labels page
    decides_state: bool = False  # items' states are derived from it. Such a table needs a `project` column
    has_question: bool = False  # each row is about one question, which its `question` column names

    @property
    def name(self) -> str:
        """Such as "annotation.answer". Stored with the answers that a merge replaces, in `Original.place`."""
        return f"{(self.moved_from or self.model).__name__.lower()}.{self.field_name}"

    def rows(self, *conditions: Q, **filters: Any) -> QuerySet[Any]:
        return self.model._default_manager.filter(*conditions, **filters)

    def counted_rows(self, project: Project) -> QuerySet[Any]:
        return self.rows(self.count_filter, **{"project" if self.decides_state else "item__project": project})

    def read(self, rows: QuerySet[Any]) -> Iterator[StoredAnswer]:
        for row in rows.values("pk", "item_id", self.field_name, self.version_column).iterator():
            yield StoredAnswer(row["pk"], row["item_id"], row[self.field_name], str(row[self.version_column]))

    def with_label(self, question: Question, name: str, rows: QuerySet[Any]) -> Iterator[StoredAnswer]:
        # Pre-filter in SQL on the JSON as text, in which SQLite escapes non-ASCII letters and PostgreSQL does not.
        has_name = Q(as_text__contains=json.dumps(name)) | Q(as_text__contains=json.dumps(name, ensure_ascii=False))
        rows = rows.filter(question=question) if self.has_question else rows
        rows = rows.alias(as_text=Cast(self.field_name, TextField())).filter(has_name)
        return (each for each in self.read(rows) if name in self.labels_in(question, each.value))

    def labels_in(self, question: Question, value: Any) -> list[str]:
        return question.kind.labels_in(value) if question.key in value else []

    def part(self, question: Question, value: Any) -> Any:
        """The question's own share of a stored value. Another question may have a label of the same name."""
        return {question.key: value[question.key]} if value and question.key in value else None

    def with_part(self, value: Any, part: Any) -> Any:
        return {**value, **part}

    def renamed(self, question: Question, value: Any, names: Mapping[str, str]) -> Any:
        return question.kind.renamed(value, names)

    def write(self, values: Mapping[int, Any]) -> None:
        """`values` is by row id. Rows that get the same value share one UPDATE."""
        rows: dict[str, list[int]] = {}
        for row, value in values.items():
            rows.setdefault(json.dumps(value), []).append(row)
        for ids in rows.values():
            self.rows(pk__in=ids).update(**{self.field_name: values[ids[0]]})


class RelabellingHook:
    """`rewriting` updates the `columns`, and the methods do the rest. Each method runs inside a transaction.

    `project.question` is the one whose label changes, except in `finish`, which gets the whole project.
    """

    columns: Sequence[AnswerColumn] = ()

    def rename(self, project: Project, old: str, new: str) -> None:
        """Update label names that are stored outside `columns`."""

    def merge(self, project: Project, old: str, new: str) -> dict[str, Any]:
        """As `rename`. What it returns is added to `Relabelling.before`, for `undo_merge`."""
        return {}

    def undo_merge(self, project: Project, merge: Relabelling, today: Mapping[str, str]) -> None:
        """`today` maps each label's name at the time of the merge to its current name."""

    def preview_merge(self, project: Project, old: str, new: str, items: set[int]) -> dict[str, int]:
        """Further rows of the preview. `items` are those whose annotations or final have the old label."""
        return {}

    def items_rewritten(self, project: Project, items: Sequence[Item], *, is_rename: bool) -> None:
        """Called after a `decides_state` column of these items was rewritten."""

    def finish(self, actor: User, project: Project) -> None:
        """Called once every stored answer has been rewritten."""


RELABELLING_HOOKS = Registry[RelabellingHook]("relabelling")
FINALS = AnswerColumn(Final, "answer", version_column="at", preview_title="Finals", decides_state=True)


def answer_columns() -> list[AnswerColumn]:
    """Those that decide an item's state come first."""
    columns = [*(column for hook in RELABELLING_HOOKS for column in hook.columns), FINALS]
    return sorted(columns, key=lambda column: not column.decides_state)
