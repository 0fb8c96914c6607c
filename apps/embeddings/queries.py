import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.corpus.queries import without_text
from apps.embeddings import vectors
from apps.embeddings.layers import Layers
from apps.embeddings.models import Embedding, Encoder
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.taggers.models import Version

_ROWS_AT_ONCE = 2000
_KEPT = [state for state in Item.State.values if state != Item.State.DISCARDED]


class Block(NamedTuple):
    items: tuple[int, ...]
    folds: np.ndarray
    rows: np.ndarray


def blocks(embeddings: QuerySet[Embedding]) -> Iterator[Block]:
    """A few at a time, so that memory does not grow with the project."""
    found = embeddings.values_list("item", "fold", "vector").iterator(chunk_size=_ROWS_AT_ONCE)
    while chunk := list(islice(found, _ROWS_AT_ONCE)):
        items, folds, stored = zip(*chunk, strict=True)
        yield Block(items, np.array(folds), vectors.unpack(stored))


def readable_items(project: Project) -> QuerySet[Item]:
    """Those with a text that are not discarded. Found through indexes, so that no text is read."""
    return Item.objects.filter(project=project, state__in=_KEPT).exclude(pk__in=without_text(project).values("pk"))


def encoder_of(project: Project, base: str) -> Encoder | None:
    return Encoder.objects.filter(project=project, base=base).first()


def fullest_encoder(project: Project) -> Encoder | None:
    """The one that has embedded the most items."""
    encoders = list(Encoder.objects.filter(project=project).order_by("-pk"))
    if len(encoders) > 1:
        return max(encoders, key=lambda encoder: Embedding.objects.filter(encoder=encoder).count())
    return encoders[0] if encoders else None


def not_embedded(project: Project, encoder: Encoder | None) -> QuerySet[Item]:
    items = readable_items(project)
    return items.filter(~Exists(Embedding.objects.filter(encoder=encoder, item=OuterRef("pk")))) if encoder else items


def learner_answers(version: Version) -> dict[int, Answer]:
    """Its answer on every embedded item, under the labels' names at its training."""
    layers, kind, found = _layers(version), version.question.kind, dict[int, Answer]()
    for items, probabilities in _probabilities(version, layers):
        found.update(zip(items, map(kind.from_tagger, layers.answers(probabilities)), strict=True))
    return found


def learner_scores(version: Version) -> dict[int, float]:
    layers, found = _layers(version), dict[int, float]()
    for items, probabilities in _probabilities(version, layers):
        found.update(zip(items, layers.scores(probabilities).tolist(), strict=True))
    return found


def _layers(version: Version) -> Layers:
    try:
        return Layers.load(version.folder)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise Refused(f"The files of {version} are missing or damaged. Train it again.") from error


def _probabilities(version: Version, layers: Layers) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    if encoder := encoder_of(version.project, version.base):
        for block in blocks(Embedding.objects.filter(encoder=encoder)):
            yield block.items, layers.probabilities(block.rows, block.folds)
