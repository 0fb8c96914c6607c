"""What must follow when a label is renamed or merged. An app that stores label names adds to `FOLLOWERS`."""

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
    row: int
    item: int
    value: Any
    stamp: str


@dataclass(frozen=True)
class AnswerColumn:
    """A JSON column of answers, in a table whose rows each belong to an item."""

    model: type[Model]
    field_name: str
    stamp: str = "pk"  # where a row can be replaced under the same id, the column that tells old from new
    moved_from: type[Model] | None = None  # a table that its rows come from and go back to, keeping their ids
    counted_as: str = ""  # its row in the preview of a merge, if it has one
    counts_only: Q = field(default_factory=Q)  # the rows that count there, and as uses of a label
    decides_state: bool = False  # an item's state follows from it; the table then has a `project` column

    @property
    def name(self) -> str:
        """As `Original.place` stores it."""
        return f"{(self.moved_from or self.model).__name__.lower()}.{self.field_name}"

    def rows(self, *conditions: Q, **filters: Any) -> QuerySet[Any]:
        return self.model._default_manager.filter(*conditions, **filters)

    def counted_rows(self, project: Project) -> QuerySet[Any]:
        return self.rows(self.counts_only, **{"project" if self.decides_state else "item__project": project})

    def read(self, rows: QuerySet[Any]) -> Iterator[StoredAnswer]:
        for row in rows.values("pk", "item_id", self.field_name, self.stamp).iterator():
            yield StoredAnswer(row["pk"], row["item_id"], row[self.field_name], str(row[self.stamp]))

    def with_label(self, question: Question, name: str, rows: QuerySet[Any]) -> Iterator[StoredAnswer]:
        # The database narrows them down by the JSON's text, which SQLite keeps escaped and PostgreSQL does not.
        spelt = Q(spelt__contains=json.dumps(name)) | Q(spelt__contains=json.dumps(name, ensure_ascii=False))
        rows = rows.alias(spelt=Cast(self.field_name, TextField())).filter(spelt)
        return (each for each in self.read(rows) if name in self.labels_in(question, each.value))

    def labels_in(self, question: Question, value: Any) -> list[str]:
        return question.kind.labels_in(value)

    def renamed(self, question: Question, value: Any, names: Mapping[str, str]) -> Any:
        return None if value is None else question.kind.renamed(value, names)

    def write(self, values: Mapping[int, Any]) -> None:
        """By row id. One statement for each distinct value, of which single labels have only one."""
        rows: dict[str, list[int]] = {}
        for row, value in values.items():
            rows.setdefault(json.dumps(value), []).append(row)
        for ids in rows.values():
            self.rows(pk__in=ids).update(**{self.field_name: values[ids[0]]})


class Follower:
    """One app's part in a relabelling. Its `columns` are rewritten for it. Each method runs inside a transaction."""

    columns: Sequence[AnswerColumn] = ()

    def rename(self, project: Project, old: str, new: str) -> None:
        """For what is not an item's answer."""

    def merge(self, project: Project, old: str, new: str) -> dict[str, Any]:
        """As `rename`. What it returns is added to `Relabelling.before`, for `undo_merge`."""
        return {}

    def undo_merge(self, project: Project, merge: Relabelling, today: Mapping[str, str]) -> None:
        """`today` leads from each label's name at the time of the merge to its present one."""

    def preview_merge(self, project: Project, old: str, new: str, items: set[int]) -> dict[str, int]:
        """Further rows of the preview. `items` are those whose annotations or final have the old label."""
        return {}

    def items_rewritten(self, project: Project, items: Sequence[Item], *, is_rename: bool) -> None:
        """A column that decides these items' state has changed."""

    def finish(self, actor: User, project: Project) -> None:
        """Every stored answer has been rewritten."""


FOLLOWERS = Registry[Follower]("relabelling")
FINALS = AnswerColumn(Final, "answer", stamp="at", counted_as="Finals", decides_state=True)


def answer_columns() -> list[AnswerColumn]:
    """Those that decide an item's state come first."""
    columns = [*(column for follower in FOLLOWERS for column in follower.columns), FINALS]
    return sorted(columns, key=lambda column: not column.decides_state)
