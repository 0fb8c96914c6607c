"""Predictions that came in a file. They cannot be made again, so one that a tagger replaces is kept beside it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Q

from apps.corpus.models import Item
from apps.formats import records as native
from apps.formats.records import Record
from apps.taggers.models import FormerPrediction, Prediction

Pair = tuple[Item, Record]
_COLUMNS = ("tagger", "answer", "score", "number")  # in the order of `native.Prediction`


def drop_stored(known: Sequence[Pair]) -> int:
    """Strip the records of predictions that are not to be added, and count those that differ from the stored ones.

    An item takes predictions from one import only, so that undoing an import knows which are its own.
    """
    items = [item for item, record in known if record.prediction]
    stored, has_imported = defaultdict(list), set()
    for model in (Prediction, FormerPrediction):
        for item_id, version, *details in model.objects.filter(item__in=items).values_list(
            "item", "version", *_COLUMNS
        ):
            stored[item_id].append(native.Prediction(*details))
            if version is None:
                has_imported.add(item_id)
    left_out = 0
    for item, record in known:
        new = [each for each in record.predictions if each not in stored[item.pk]]
        if item.pk in has_imported:
            left_out, new = left_out + len(new), []
        record.prediction, record.other_predictions = next(iter(new), None), new[1:]
    return left_out


def add(pairs: Sequence[Pair]) -> int:
    """Call inside the import's transaction. An item that has a pre-label keeps it. Returns how many were added."""
    predicted = [(item, record) for item, record in pairs if record.prediction]
    has_one = set(Prediction.objects.filter(item__in=[item for item, _ in predicted]).values_list("pk", flat=True))
    current, others = [], []
    for item, record in predicted:
        rows = [_fields(item, each) for each in record.predictions]
        if item.pk not in has_one:
            current.append(Prediction(**rows.pop(0)))
        others += [FormerPrediction(**row) for row in rows]
    Prediction.objects.bulk_create(current)
    FormerPrediction.objects.bulk_create(others)
    return len(current) + len(others)


def _fields(item: Item, given: native.Prediction) -> dict[str, Any]:
    tagger = given.tagger[:200]
    return {"item": item, "tagger": tagger, "number": given.version, "answer": given.answer, "score": given.score}


def remove(item_ids: Collection[int]) -> None:
    for model in (Prediction, FormerPrediction):
        model.objects.filter(item__in=item_ids, version=None).delete()


def beside_the_prelabel(of_items: Q) -> list[tuple[int, native.Prediction]]:
    """For an export: each with its item's id."""
    rows = FormerPrediction.objects.filter(of_items, version=None).order_by("item", "pk").values_list("item", *_COLUMNS)
    return [(item_id, native.Prediction(*details)) for item_id, *details in rows]
