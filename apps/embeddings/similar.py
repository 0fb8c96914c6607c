"""“Items like this one”: the nearest by the cosine of their embeddings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.utils import timezone

from apps.annotation.services.blindness import record_seen
from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.db.expressions import without_index
from apps.corpus.models import OPEN, Final, Item
from apps.embeddings import queries, vectors
from apps.embeddings.models import Embedding, Encoder
from apps.people.models import User
from apps.projects.exposure_limits import SIMILAR_SHOWN
from apps.projects.models import Project

_CANDIDATES = 200


@dataclass(frozen=True)
class Neighbour:
    item: Item
    similarity: float  # 1 for the same text


@dataclass(frozen=True)
class Similar:
    encoder: Encoder | None  # None if the item has no embedding
    neighbours: list[Neighbour]  # the nearest first
    missing: int  # items that were not compared, since they have no embedding


def find(project: Project, item: Item, *, count: int, finals_only: bool, but: Collection[int] = ()) -> Similar:
    """Whoever shows the result calls `record_shown`."""
    encoder = queries.fullest_encoder(project)
    missing = queries.not_embedded(project, encoder).count()
    embeddings = Embedding.objects.filter(encoder=encoder)
    if not encoder or not (own := embeddings.filter(item=item).values_list("vector", flat=True).first()):
        return Similar(None, [], missing)
    if finals_only:
        embeddings = embeddings.filter(item__in=Final.objects.filter(project=project).values("pk"))
    wanted, ids, parts = vectors.unpack([bytes(own)])[0], list[int](), [np.empty(0)]
    for block in queries.blocks(embeddings):
        ids += block.items
        parts.append(block.rows @ wanted)
    cosines = np.concatenate(parts)
    order, found = np.argsort(-cosines, kind="stable"), list[Neighbour]()
    kept = Item.objects.filter(without_index("project", project.pk)).exclude(state=Item.State.DISCARDED)
    for start in range(0, len(order), _CANDIDATES):
        near = {ids[at]: min(1.0, float(cosines[at])) for at in order[start : start + _CANDIDATES]}
        allowed = set(kept.filter(pk__in=near).exclude(pk=item.pk).values_list("pk", flat=True))
        chosen = [pk for pk in near if pk in allowed and pk not in but][: count - len(found)]
        items = Item.objects.select_related("final").in_bulk(chosen)
        found += [Neighbour(items[pk], near[pk]) for pk in chosen if pk in items]
        if len(found) == count:
            break
    return Similar(encoder, found, missing)


def record_shown(*, actor: User, project: Project, items: Sequence[Item]) -> None:
    # A final, or that an item is in dispute, gives away the other answer.
    record_seen(actor=actor, project=project, items=[item for item in items if item.state not in OPEN])
    if project.is_harmful:
        midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
        today = Event.objects.filter(actor=actor, at__gte=midnight, action=SIMILAR_SHOWN)
        with transaction.atomic():
            for pk in sorted({item.pk for item in items} - set(today.values_list("item_id", flat=True))):
                audit.record(actor, project, SIMILAR_SHOWN, item_id=pk, even_if_archived=True)
