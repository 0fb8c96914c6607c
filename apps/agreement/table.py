"""The readings that agreement rests on, as columns: one pass over the database serves every figure."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Coalesce, Substr

from apps.agreement.measures.patterns import numbered
from apps.annotation.models import Annotation
from apps.formats.records import Answer
from apps.projects.models import Project, User

UNRECORDED = -1
_ROWS_PER_FETCH = 500


class Reading(NamedTuple):
    item: int
    annotator: str
    answer: Answer
    prelabel: Any


@dataclass(frozen=True)
class Table:
    """Each array has an entry per reading, in the order of the items. JSON stays text until it is needed."""

    item: np.ndarray
    annotator: np.ndarray  # a place in `annotators`
    answer: np.ndarray  # a place in `answer_texts`
    prelabel: np.ndarray  # a place in `prelabel_texts`
    day: np.ndarray  # in UTC; NaT where no time was recorded
    guidelines: np.ndarray
    annotators: list[str]
    answer_texts: list[str]
    prelabel_texts: list[str | None]

    @classmethod
    def load(cls, project: Project) -> Self:
        rows = Annotation.objects.measured().filter(project=project)
        item, who, answer, prelabel, day, guidelines = fetch_columns(
            rows,
            "item",
            "annotator",
            as_text("answer"),
            as_text("prelabel"),
            Substr(as_text("at"), 1, 10),
            Coalesce("guidelines", UNRECORDED),
        )
        people, annotator = numbered(who)
        names = User.objects.only("username").in_bulk(people)
        days, day_number = numbered(day)
        return cls._sorted(
            item,
            ([names[pk].username for pk in people], annotator),
            answer,
            prelabel,
            np.array(days, dtype="datetime64[D]")[day_number],
            np.array(guidelines, dtype=np.int64),
        )

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> Self:
        return cls._sorted(
            [each.item for each in readings],
            numbered([each.annotator for each in readings]),
            [json.dumps(each.answer) for each in readings],
            [json.dumps(each.prelabel) if each.prelabel else None for each in readings],
            np.full(len(readings), np.datetime64("NaT", "D")),
            np.full(len(readings), UNRECORDED),
        )

    @classmethod
    def _sorted(
        cls,
        items: Sequence[int],
        annotators: tuple[list[str], np.ndarray],
        answers: Sequence[str],
        prelabels: Sequence[str | None],
        day: np.ndarray,
        guidelines: np.ndarray,
    ) -> Self:
        item = np.array(items, dtype=np.int64)
        (answer_texts, answer), (prelabel_texts, prelabel) = numbered(answers), numbered(prelabels)
        table = cls(item, annotators[1], answer, prelabel, day, guidelines, annotators[0], answer_texts, prelabel_texts)
        return table._taking(np.argsort(item, kind="stable"))

    def _taking(self, rows: np.ndarray) -> Self:
        names = ("item", "annotator", "answer", "prelabel", "day", "guidelines")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each item's readings begin."""
        return np.flatnonzero(np.diff(self.item, prepend=self.item[:1] - 1))

    @property
    def items(self) -> np.ndarray:
        return self.item[self.starts]

    @property
    def place(self) -> np.ndarray:
        """For each reading, its item's place in `items`."""
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.item)))

    @property
    def is_assisted(self) -> np.ndarray:
        return np.array([text not in (None, "null") for text in self.prelabel_texts], dtype=bool)[self.prelabel]

    def compared(self) -> Self:
        """The items with two or more readings."""
        place = self.place
        kept = np.bincount(place)[place] > 1
        return self if kept.all() else self._taking(kept)

    def answers(self) -> list[Answer]:
        return decoded(self.answer_texts)


def as_text(field: str) -> Cast:
    return Cast(field, TextField())


def decoded(texts: Iterable[str | None]) -> list[Any]:
    """One call to the parser is several times quicker than one per value."""
    return json.loads(f"[{','.join(text or 'null' for text in texts)}]")


def fetch_columns(rows: QuerySet[Any], *fields: Any) -> list[list[Any]]:
    """As the database gives them. Never holding all the rows as tuples spares the garbage collector much work."""
    columns: list[list[Any]] = [[] for _ in fields]
    with connection.cursor() as cursor:
        cursor.execute(*rows.order_by().values_list(*fields).query.sql_with_params())
        while chunk := cursor.fetchmany(_ROWS_PER_FETCH):
            for at, column in enumerate(columns):
                column += map(itemgetter(at), chunk)
    return columns
