from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation import prelabels, queries
from apps.annotation.models import Lease
from apps.annotation.services import answers, leases
from apps.api.answers import AnswerSerializer, MentionSerializer, PredictionSerializer, answer_in
from apps.api.base import Router
from apps.core.errors import Refused
from apps.corpus.arrangement import clean_order
from apps.corpus.queries import item_or_404
from apps.projects.models import Project, Role
from apps.questions.answers import to_native

api = Router("labelling")


class OwnAnswerSerializer(AnswerSerializer):
    revision = serializers.IntegerField(help_text="Send it as `based_on` to change this answer")


class SentBackSerializer(OwnAnswerSerializer):
    comment = serializers.CharField()


class PrelabelSerializer(PredictionSerializer):
    by_question = serializers.DictField(required=False, help_text="Each question's tagger, score and version")


class ServedSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    text = serializers.CharField()
    parts = serializers.ListField(child=serializers.DictField(), required=False, help_text="Its turns or candidates")
    shown_order = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="The order drawn for you to see its candidates in"
    )
    mention = MentionSerializer(allow_null=True)
    meta = serializers.DictField(help_text="Only what the project shows to annotators")
    prelabel = PrelabelSerializer(allow_null=True)
    sent_back = SentBackSerializer(allow_null=True, help_text="Your earlier answer, to change or to send again")


class SubmissionSerializer(AnswerSerializer):
    based_on = serializers.IntegerField(min_value=0, default=0, help_text="The revision that this replaces, if any")
    shown_order = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="The order in which you saw the item's candidates"
    )
    next = serializers.BooleanField(default=False, help_text="Take the next item in the same request")


class SavedSerializer(OwnAnswerSerializer):
    is_late = serializers.BooleanField(help_text="The item had closed: the answer is kept, and not counted")
    next = ServedSerializer(allow_null=True)


class FlagSerializer(serializers.Serializer):
    text = serializers.CharField()


def _next(request: Request, project: Project) -> dict[str, Any] | None:
    lease = leases.serve(actor=request.user, project=project)
    if lease is None:
        return None
    item, sent_back = lease.item, None
    if lease.state == Lease.State.ANSWERED:
        own, rework = queries.own_annotation(request.user, item), queries.open_rework(request.user, item)
        if own and rework:
            sent_back = {**to_native(own.answer, project), "revision": own.revision, "comment": rework.comment}
    return {
        "id": item.pk,
        "text": item.text,
        "mention": item.mention and {"start": item.mention[0], "end": item.mention[1]},
        "meta": {key: item.meta[key] for key in project.shown_meta if key in item.meta},
        "prelabel": prelabels.to_native(lease.prelabel, project),
        "sent_back": sent_back,
        **({"parts": item.parts} if item.parts else {}),
        **({"shown_order": lease.shown_order} if lease.shown_order else {}),
    }


@api.post("next/", Role.ANNOTATOR, gives={200: ServedSerializer, 204: None})
def next_item(request: Request, project: Project) -> Response:
    """Take the next item.
    Until it is answered or skipped, this gives the same item. 204 means that nothing is left for you.
    """
    served = _next(request, project)
    return Response(served, 200 if served else 204)


@api.post("items/<int:item_id>/annotation/", Role.ANNOTATOR, body=SubmissionSerializer, gives={200: SavedSerializer})
def submit(request: Request, project: Project, item_id: int, given: dict[str, Any]) -> Response:
    """Answer an item that was served to you.
    A repeated request saves once. The answer counts as the token's owner's own.
    """
    item, answer = item_or_404(project, item_id), answer_in(given, project)
    order = clean_order(given["shown_order"], item.parts) if "shown_order" in given else None
    saved = answers.submit(
        actor=request.user,
        project=project,
        item_id=item.pk,
        answer=answer,
        based_on=given["based_on"],
        shown_order=order,
    )
    following = _next(request, project) if given["next"] else None
    stored = to_native(saved.answer, project)
    return Response({**stored, "revision": saved.revision, "is_late": saved.is_late, "next": following})


@api.post("items/<int:item_id>/skip/", Role.ANNOTATOR, gives={204: None})
def skip(request: Request, project: Project, item_id: int) -> Response:
    """Pass an item on.
    On work that was sent back, this keeps your answer. Any other item that you have answered cannot be skipped.
    """
    item = item_or_404(project, item_id)
    stored = leases.skip(actor=request.user, project=project, item_id=item.pk)
    if stored and not queries.was_sent_back(request.user, item):
        raise Refused(f"You have answered this item, and that answer stands as revision {stored.revision}.")
    return Response(status=204)


@api.post("items/<int:item_id>/flag/", Role.ANNOTATOR, body=FlagSerializer, gives={204: None})
def flag(request: Request, project: Project, item_id: int, given: dict[str, Any]) -> Response:
    """Put an item before an adjudicator."""
    answers.flag(actor=request.user, project=project, item_id=item_or_404(project, item_id).pk, text=given["text"])
    return Response(status=204)
