"""Predictions that came in a file. They cannot be made again, so none is overwritten.

Each import that gives an item predictions lays a new layer on it, which hides that tagger's earlier ones. Imports are
undone latest first, so undoing takes the top layer off.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Max, Q, QuerySet

from apps.corpus.models import Item
from apps.formats import records as native
from apps.formats.records import Record
from apps.taggers.models import FormerPrediction, Prediction
from apps.taggers.services import set_aside

Pair = tuple[Item, Record]
_COLUMNS = ("tagger", "answer", "score", "number")  # in the order of `native.Prediction`


def _standing(item_ids: Collection[int]) -> tuple[QuerySet[Prediction], QuerySet[FormerPrediction]]:
    former = FormerPrediction.objects.filter(item__in=item_ids, hidden_by=None)
    return Prediction.objects.filter(item__in=item_ids), former


def drop_stored(known: Sequence[Pair]) -> int:
    """Strip the records of the taggers that bring nothing new. Returns how many stored predictions the rest replace."""
    made_here: dict[int, list[native.Prediction]] = defaultdict(list)
    from_files: dict[int, list[native.Prediction]] = defaultdict(list)
    for rows in _standing([item.pk for item, record in known if record.prediction]):
        for item_id, version, *details in rows.values_list("item", "version", *_COLUMNS):
            (made_here if version else from_files)[item_id].append(native.Prediction(*details))
    replaced = 0
    for item, record in known:
        given = [each for each in record.predictions if each not in made_here[item.pk]]
        taggers = {each.tagger for each in given if each not in from_files[item.pk]}
        new = [each for each in given if each.tagger in taggers]
        replaced += sum(each.tagger in taggers for each in from_files[item.pk])
        record.prediction, record.other_predictions = next(iter(new), None), new[1:]
    return replaced


def add(pairs: Sequence[Pair]) -> int:
    """Call inside the import's transaction. Another tagger's pre-label stays. Returns how many were added."""
    given = {item.pk: record.predictions for item, record in pairs if record.prediction}
    prelabels = Prediction.objects.filter(item__in=list(given)).select_for_update().order_by("pk")
    tagger_of = {
        pk: None if version else name for pk, version, name in prelabels.values_list("pk", "version", "tagger")
    }
    layers = {pk: top + 1 for pk, top in _top_layers(list(given)).items()}
    taggers = {pk: {each.tagger for each in given[pk]} for pk in layers}
    replaced = {pk for pk in layers if tagger_of.get(pk) in taggers[pk]}
    set_aside(Prediction.objects.filter(pk__in=replaced))
    Prediction.objects.filter(pk__in=replaced).delete()
    earlier = _standing(list(layers))[1].filter(version=None).values_list("pk", "item", "tagger")
    hidden = [FormerPrediction(pk=pk, hidden_by=layers[item]) for pk, item, name in earlier if name in taggers[item]]
    FormerPrediction.objects.bulk_update(hidden, ["hidden_by"])
    current, others = [], []
    for pk, predictions in given.items():
        rows = [_fields(pk, each, layers.get(pk, 0)) for each in predictions]
        if pk in replaced or pk not in tagger_of:
            place = [each.tagger for each in predictions].index(tagger_of[pk] or "") if pk in replaced else 0
            current.append(Prediction(**rows.pop(place)))
        others += [FormerPrediction(**row) for row in rows]
    Prediction.objects.bulk_create(current)
    FormerPrediction.objects.bulk_create(others)
    return len(current) + len(others)


def _top_layers(item_ids: Collection[int]) -> dict[int, int]:
    """Of those items that have imported predictions."""
    tops: dict[int, int] = {}
    for rows in _standing(item_ids):
        for pk, top in rows.filter(version=None).values_list("item").annotate(Max("layer")):
            tops[pk] = max(top, tops.get(pk, 0))
    return tops


def _fields(item_id: int, given: native.Prediction, layer: int) -> dict[str, Any]:
    details = (given.tagger[:200], given.answer, given.score, given.version)
    return dict(zip(_COLUMNS, details, strict=True), item_id=item_id, layer=layer)


def remove(item_ids: Collection[int]) -> None:
    """Take back what the latest import gave each item, and bring back what that replaced."""
    by_layer = defaultdict(list)
    for pk, top in _top_layers(item_ids).items():
        by_layer[top].append(pk)
    for layer, ids in by_layer.items():
        for model in (Prediction, FormerPrediction):
            model.objects.filter(item__in=ids, version=None, layer=layer).delete()
        hidden = FormerPrediction.objects.filter(item__in=ids, hidden_by=layer)
        prelabels = hidden.filter(item__prediction=None, set_aside_at__isnull=False)
        back = {row["item_id"]: row for row in prelabels.values("pk", "item_id", "layer", *_COLUMNS)}.values()
        FormerPrediction.objects.filter(pk__in=[row.pop("pk") for row in back]).delete()
        Prediction.objects.bulk_create(Prediction(**row) for row in back)
        hidden.update(hidden_by=None)


def beside_the_prelabel(of_items: Q) -> list[tuple[int, native.Prediction]]:
    """For an export: each with its item's id."""
    rows = FormerPrediction.objects.filter(of_items, version=None, hidden_by=None).order_by("item", "pk")
    return [(item_id, native.Prediction(*details)) for item_id, *details in rows.values_list("item", *_COLUMNS)]
