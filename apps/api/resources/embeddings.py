from typing import Any

from django.db.models import Q
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import STAFF, Router
from apps.api.resources.items import ItemSerializer, serialized
from apps.api.resources.jobs import JobSerializer, started
from apps.api.resources.taggers import VersionSerializer
from apps.core.errors import Refused
from apps.corpus.queries import item_or_404
from apps.embeddings import refitting, services, similar
from apps.exchange.withholding import withheld_ids
from apps.projects.exposure_limits import limit_reached
from apps.projects.models import Project, Role

api = Router("taggers")


class SimilarQuerySerializer(serializers.Serializer):
    count = serializers.IntegerField(min_value=1, max_value=100, default=10)
    finals_only = serializers.BooleanField(default=False)


class NeighbourSerializer(ItemSerializer):
    similarity = serializers.FloatField(help_text="The cosine of the embeddings: 1 for the same text")


class SimilarSerializer(serializers.Serializer):
    base = serializers.CharField(help_text="The model that embedded them")
    not_embedded = serializers.IntegerField(help_text="Items that were left out. POST to embeddings/ adds them")
    results = NeighbourSerializer(many=True)


class RefittingSerializer(serializers.Serializer):
    is_on = serializers.BooleanField()


@api.get("items/<int:item_id>/similar/", *STAFF, query=SimilarQuerySerializer, gives={200: SimilarSerializer})
def similar_items(request: Request, project: Project, item_id: int, given: dict[str, Any]) -> Response:
    """The items nearest in meaning, the nearest first, with their finals."""
    item = item_or_404(project, item_id)
    # A text could be guessed from what it resembles.
    if item.pk in (withheld := withheld_ids(Q(item__project=project))):
        raise Refused("This item’s text is withheld, so the API does not say what it is like.")
    if limit_reached(request.user, project):
        raise Refused("You have reached today’s limit on harmful texts.")
    found = similar.find(project, item, but=withheld, **given)
    if not (encoder := found.encoder):
        raise Refused("This item has no embedding. POST to embeddings/ makes one for each text that is not discarded.")
    found = similar.shown_to(request.user, project, found)
    items = [each.item for each in found.neighbours]
    shown = zip(serialized(project, items), found.neighbours, strict=True)
    results = [fields | {"similarity": round(each.similarity, 4)} for fields, each in shown]
    return Response({"base": encoder.base, "not_embedded": found.missing, "results": results})


@api.post("embeddings/", *STAFF, gives={202: JobSerializer})
def embed(request: Request, project: Project) -> Response:
    """Embed the texts that are not yet, so that similar items can be found."""
    return started(services.start_embedding(actor=request.user, project=project))


@api.post("refitting/", Role.MANAGER, body=RefittingSerializer, gives={200: VersionSerializer}, per_question=True)
def set_refitting(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Stop or resume refitting the active learner as finals arrive."""
    return Response(VersionSerializer(refitting.set_refitting(actor=request.user, project=project, **given)).data)
