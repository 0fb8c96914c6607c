"""Gives items back what an import changed in them. Call inside a service's transaction, with the items locked."""

from collections import Counter
from typing import Any

from django.db.models import QuerySet

from apps.annotation.models import Annotation, Lease
from apps.archiving.scrubbing import ERASED
from apps.core.db import searching
from apps.core.db.expressions import among
from apps.core.db.prepared import write_each
from apps.core.registry import Registry
from apps.corpus.models import Final, Item
from apps.embeddings.models import Embedding
from apps.exchange.id_ranges import ids_in
from apps.exchange.models import FormerValues, ImportedChunk
from apps.projects.models import Project
from apps.quality.models import Doubt, OutOfFold
from apps.splits.services import note_removal
from apps.taggers.models import Abstention, FormerPrediction, Prediction

# Other apps' models with an `item` field, whose rows go when the item's text does.
MADE_FROM_TEXT = Registry[Any]("undoing")


def restore_values(chunk: ImportedChunk, items: list[Item]) -> Counter[str]:
    """Metadata, finals and gold marks. The caller's `standing.refresh` saves the marks."""
    given = {key: set(ids_in(ranges)) for key, ranges in chunk.given_meta.items()}
    former = {each.item_id: each for each in FormerValues.objects.filter(chunk=chunk)}
    counts, changed = Counter[str](), []
    for item in items:
        meta = {key: value for key, value in item.meta.items() if item.pk not in given.get(key, ())}
        counts["values_removed"] += len(item.meta) - len(meta)
        if before := former.get(item.pk):
            meta |= before.meta
            item.is_gold |= before.was_gold and item.state != Item.State.FINAL
            counts["values_restored"] += len(before.meta)
        if before and before.final is not None:
            final = {"answer": before.final, "source": before.final_source, "at": before.final_at}
            counts["answers_restored"] += Final.objects.filter(pk=item.pk).update(**final)
        if meta != item.meta:
            item.meta = meta
            changed.append(item)
    write_each(changed, "meta")
    return counts


def restore_revisions(removed: set[tuple[int, int]]) -> int:
    """Call after deleting the import's annotations, which `removed` has by item and annotator. Returns how many."""
    left = Annotation.objects.filter(among("item", {item for item, _ in removed})).order_by("revision")
    latest = {(item, by): pk for pk, item, by in left.values_list("pk", "item", "annotator") if (item, by) in removed}
    # An import replaces only an answer that is both.
    return Annotation.objects.filter(among("pk", list(latest.values()))).update(is_current=True, is_blind=True)


def remove_parts(chunk: ImportedChunk, items: list[Item]) -> int:
    """Returns from how many items, leaving out those whose text goes too."""
    ids = {item.pk for item in items}.intersection(ids_in(chunk.given_parts))
    Item.objects.filter(among("pk", ids)).update(parts=None)
    return len(ids.difference(ids_in(chunk.given_text)))


def remove_texts(project: Project, chunk: ImportedChunk, items: list[Item]) -> int:
    """With what taggers have made of them, since another text may take their place. Returns how many."""
    given = set(ids_in(chunk.given_text))
    if not (items := [item for item in items if item.pk in given and item.text != ERASED]):
        return 0
    ids = [item.pk for item in items]
    note_removal(project, Item.objects.filter(pk__in=ids))
    Lease.objects.filter(item__in=ids, state=Lease.State.HELD).update(state=Lease.State.LAPSED)
    made: list[QuerySet[Any]] = [
        model.objects.filter(version__isnull=False) for model in (Prediction, FormerPrediction)
    ]
    for rows in (*made, Abstention.objects.all(), Doubt.objects.all(), OutOfFold.objects.all()):
        rows.filter(item__in=ids).delete()
    for model in (Embedding, *MADE_FROM_TEXT):
        model.objects.filter(item__in=ids).delete()
    with searching.ITEMS.rewriting(ids):
        Item.objects.filter(pk__in=ids).update(text="", mention_start=None, mention_end=None)
    for item in items:
        item.text, item.mention_start, item.mention_end = "", None, None
    return len(items)
