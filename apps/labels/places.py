"""Every column that holds an item's answer by label name. A new such column needs a line in `PLACES`."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Model, Q, QuerySet, TextField
from django.db.models.functions import Cast

from apps.adjudication.models import Ruling, RulingDraft
from apps.annotation.models import Annotation, Lease
from apps.corpus.models import Final
from apps.questions.renaming import renamed
from apps.taggers.models import FormerPrediction, Prediction


class Stored(NamedTuple):
    row: int
    item: int
    value: Any
    stamp: str


@dataclass(frozen=True)
class Place:
    model: type[Model]
    field: str
    stamp: str = "pk"  # where rows are replaced under one id, the column that tells them apart
    bears_on_item: bool = False
    moved_from: type[Model] | None = None  # a table that its rows come from and go back to, keeping their ids

    @property
    def name(self) -> str:
        return f"{(self.moved_from or self.model).__name__.lower()}.{self.field}"

    def rows(self, **filters: Any) -> QuerySet[Any]:
        return self.model._default_manager.filter(**filters)

    def read(self, rows: QuerySet[Any]) -> Iterator[Stored]:
        for row in rows.values("pk", "item_id", self.field, self.stamp).iterator():
            yield Stored(row["pk"], row["item_id"], row[self.field], str(row[self.stamp]))

    def holding(self, name: str, **filters: Any) -> Iterator[Stored]:
        """The database narrows them down by the JSON's text, which SQLite keeps escaped and PostgreSQL does not."""
        spelt = Q(spelt__contains=json.dumps(name)) | Q(spelt__contains=json.dumps(name, ensure_ascii=False))
        rows = self.rows(**filters).alias(spelt=Cast(self.field, TextField())).filter(spelt)
        return (each for each in self.read(rows) if name in _names_in(each.value))

    def write(self, values: Mapping[int, Any]) -> None:
        """One statement for each distinct value, of which single labels have only one."""
        rows: dict[str, list[int]] = {}
        for row, value in values.items():
            rows.setdefault(json.dumps(value), []).append(row)
        for ids in rows.values():
            self.rows(pk__in=ids).update(**{self.field: values[ids[0]]})


def _names_in(value: Any) -> list[str]:
    if isinstance(value, list):
        return [each["label"] for each in value]
    if "spans" in value:
        return _names_in(value["spans"])
    return value["labels"] if "labels" in value else [value["label"]]


def rewritten(value: Any, names: Mapping[str, str]) -> Any:
    """`value` is an answer, or the list of gazetteer matches behind a prediction."""
    if isinstance(value, list):
        return [{**match, "label": names.get(match["label"], match["label"])} for match in value]
    return None if value is None else renamed(value, names)


ANNOTATIONS = Place(Annotation, "answer", bears_on_item=True)
FINALS = Place(Final, "answer", stamp="at", bears_on_item=True)
RULINGS = Place(Ruling, "answer")
PREDICTIONS = Place(Prediction, "answer", stamp="version_id")
PLACES = (
    ANNOTATIONS,
    Place(Annotation, "prelabel"),
    Place(Lease, "prelabel"),
    Place(Lease, "draft"),
    FINALS,
    RULINGS,
    Place(Ruling, "replaced"),
    Place(RulingDraft, "answer"),
    PREDICTIONS,
    Place(FormerPrediction, "answer", stamp="version_id", moved_from=Prediction),
    Place(Prediction, "matches", stamp="version_id"),
)
