"""The readings (one annotator's blind answer on one item) as columns. One pass over the database serves all figures."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, NamedTuple, Self

import numpy as np
from django.db import connection
from django.db.models import Case, Q, QuerySet, TextField, Value, When
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast, Coalesce, Substr

from apps.agreement.coverage import Coverage, Standing, is_always_answered, own_texts
from apps.agreement.measures.patterns import numbered
from apps.annotation.models import Annotation
from apps.core.db.json_conditions import AnswerText
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.questions.models import Question

UNRECORDED = -1
_ROWS_PER_FETCH, _KEYS_PER_QUERY, _TEXTS_PER_PARSE = 500, 900, 100


class Reading(NamedTuple):
    item: int
    annotator: str
    answer: Answer


@dataclass(frozen=True)
class ReadingTable:
    """Each array has an entry per reading, in the order of the items. JSON stays text until it is needed."""

    item: np.ndarray
    annotator: np.ndarray  # an index into `annotators`
    answer: np.ndarray  # an index into `answer_texts`
    prelabel: np.ndarray  # an index into `prelabel_texts`
    day: np.ndarray  # in UTC; NaT where no time was recorded
    guidelines: np.ndarray
    annotators: list[str]
    answer_texts: list[str]
    prelabel_texts: list[str | None]
    annotator_ids: Sequence[int] = ()  # in the order of `annotators`
    coverage: Coverage = field(default_factory=Coverage)  # of all readings, in the table or not

    @classmethod
    def load(cls, question: Question) -> Self:
        """The readings that answer the question, each with that value alone."""
        rows = Annotation.objects.measured().filter(project=question.project)
        fields = (
            "item",
            "annotator",
            as_text("answer"),
            AnswerText("prelabel", key=question.key),
            Substr(as_text("at"), 1, 10),
            Coalesce("guidelines", UNRECORDED),
        )
        if is_always_answered(question):
            columns = fetch_columns(rows, *fields)
            coverage = Coverage(answered=len(columns[0]))
        else:
            columns, coverage = _answering(question, fetch_columns(rows, *fields, _is_before(question)))
        item, annotator, answer, *rest = columns
        table = cls._from_columns(item, annotator, _under_current_names(answer, question), *rest)
        users = User.objects.only("username").in_bulk(table.annotators)
        names = [users[pk].username for pk in table.annotators]
        return replace(table, annotators=names, annotator_ids=list(map(int, table.annotators)), coverage=coverage)

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> Self:
        """With no pre-labels, days or guidelines."""
        item, annotator = [each.item for each in readings], [each.annotator for each in readings]
        answer, nothing = [json.dumps(each.answer) for each in readings], [None] * len(readings)
        return cls._from_columns(item, annotator, answer, nothing, nothing, [UNRECORDED] * len(readings))

    @classmethod
    def _from_columns(cls, *columns: list[Any]) -> Self:
        item, guidelines = (np.array(each, dtype=np.int64) for each in (columns[0], columns[-1]))
        (people, annotator), (answers, answer), (prelabels, prelabel), (days, day) = map(numbered, columns[1:-1])
        day = np.array(days, dtype="datetime64[D]")[day]
        table = cls(item, annotator, answer, prelabel, day, guidelines, people, answers, prelabels)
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
    def item_index(self) -> np.ndarray:
        """For each reading, its item's index in `items`."""
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.item)))

    @property
    def is_assisted(self) -> np.ndarray:
        return np.array([text not in (None, "null") for text in self.prelabel_texts], dtype=bool)[self.prelabel]

    def compared(self) -> Self:
        """The items with two or more readings."""
        index = self.item_index
        kept = np.bincount(index)[index] > 1
        return self if kept.all() else self._taking(kept)

    def by(self, people: np.ndarray) -> Self:
        """The readings of these annotators, given as indices."""
        return self._taking(np.isin(self.annotator, people))

    def answers(self) -> Iterator[Answer]:
        return decoded(self.answer_texts)

    def item_texts(self) -> Iterator[list[str]]:
        """In batches, in the order of `items`."""
        for chunk, (keys, texts) in fetch_by_key(Item.objects.all(), self.items.tolist(), "text"):
            found = dict(zip(keys, texts, strict=True))
            yield [found.get(item, "") for item in chunk]


def _is_before(question: Question) -> Case | Value:
    """Whether a reading is from before the question was added. One without a time is taken to be."""
    if not question.added_at:
        return Value(0)
    return Case(When(Q(at__lt=question.added_at) | Q(at=None), then=1), default=0)


def _answering(question: Question, columns: list[list[Any]]) -> tuple[list[list[Any]], Coverage]:
    item, annotator, answer, prelabel, *rest, is_before = columns
    distinct, index = numbered(answer)
    texts, standings = own_texts(decoded(distinct), question)
    standing = standings[index]
    is_absent = np.isin(standing, [Standing.NOT_APPLICABLE, Standing.PASSED_OVER])
    standing[is_absent & np.array(is_before, dtype=bool)] = Standing.NOT_ASKED
    # A pre-label for other questions alone is none for this one.
    key, distinct = question.key, list(set(prelabel))
    values = ((each or {}).get(key) for each in decoded(distinct))
    shown = {text: json.dumps({key: value}) for text, value in zip(distinct, values, strict=True) if value is not None}
    own = [item, annotator, [texts[at] for at in index.tolist()], list(map(shown.get, prelabel)), *rest]
    kept = (standing == Standing.ANSWERED).tolist()
    return [list(compress(column, kept)) for column in own], Coverage.of(np.array(item), standing)


def _under_current_names(texts: list[str], question: Question) -> list[str]:
    """While a rename or a merge is under way, some answers still have the former name."""
    if not (names := question.current_names):
        return texts
    # SQLite keeps JSON escaped, and PostgreSQL does not.
    spellings = {json.dumps(name, ensure_ascii=is_escaped) for name in names for is_escaped in (True, False)}
    holds_one = re.compile("|".join(map(re.escape, spellings))).search
    kind = question.kind
    today = {text: json.dumps(kind.renamed(json.loads(text), names)) for text in set(texts) if holds_one(text)}
    return [today.get(text, text) for text in texts]


def as_text(field: str) -> Cast:
    return Cast(field, TextField())


def decoded(texts: Sequence[str | None]) -> Iterator[Any]:
    """Parses JSON in batches: quicker than a call per value, and small enough not to set off garbage collection."""
    for start in range(0, len(texts), _TEXTS_PER_PARSE):
        yield from json.loads(f"[{','.join([text or 'null' for text in texts[start : start + _TEXTS_PER_PARSE]])}]")


def fetch_columns(rows: QuerySet[Any], *fields: Any) -> list[list[Any]]:
    """A list of raw values for each field. Holding all the rows as tuples would keep the garbage collector busy."""
    flat: list[Any] = []
    with connection.cursor() as cursor:
        cursor.execute(*rows.order_by().values_list(*fields).query.sql_with_params())
        while chunk := cursor.fetchmany(_ROWS_PER_FETCH):
            flat += chain.from_iterable(chunk)
    return [flat[at :: len(fields)] for at in range(len(fields))]


def fetch_by_key(
    rows: QuerySet[Any], keys: list[int], field: Any, key: str = "pk"
) -> Iterator[tuple[list[int], list[list[Any]]]]:
    """Yields a batch of the keys at a time, with two columns: the keys that were found, and their field."""
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        chunk = keys[start : start + _KEYS_PER_QUERY]
        # Django would check the keys one by one, which takes longer than the query.
        listed = RawSQL(", ".join(["%s"] * len(chunk)), chunk)
        yield chunk, fetch_columns(rows.filter(**{f"{key}__in": listed}), key, field)
