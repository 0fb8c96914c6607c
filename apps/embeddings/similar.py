"""“Items like this one”: the nearest by the cosine of their embeddings."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from django.db import transaction

from apps.annotation.services.blindness import record_seen
from apps.core.db.expressions import without_index
from apps.corpus.models import OPEN, Final, Item
from apps.embeddings import queries, vectors
from apps.embeddings.models import Embedding, Encoder
from apps.people.models import User
from apps.projects.exposure_limits import within_limit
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


@transaction.atomic
def shown_to(actor: User, project: Project, found: Similar) -> Similar:
    """With the nearest neighbours that the person's daily limit still allows, which are recorded as shown."""
    allowed = within_limit(actor, project, [each.item.pk for each in found.neighbours])
    neighbours = [each for each in found.neighbours if each.item.pk in allowed]
    # A final, or that an item is in dispute, gives away the other answer.
    record_seen(actor=actor, project=project, items=[each.item for each in neighbours if each.item.state not in OPEN])
    return replace(found, neighbours=neighbours)
