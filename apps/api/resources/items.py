import io
import json
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.adjudication import services as adjudication
from apps.adjudication.models import Ruling
from apps.agreement import report
from apps.annotation.services.blindness import record_seen, would_unblind
from apps.api.answers import AnswerSerializer, MentionSerializer, PredictionSerializer, answer_in
from apps.api.base import STAFF, Router, page
from apps.core.errors import Refused
from apps.corpus.models import OPEN, Final, Item
from apps.corpus.queries import answering, item_or_404
from apps.exchange import services as exchange
from apps.exchange.importing.options import RULED_OUT, ImportOptions
from apps.exchange.records import records_of
from apps.exchange.shaping import to_native
from apps.exchange.withholding import search
from apps.formats import native
from apps.jobs import running
from apps.projects.models import Project, Role

api = Router("items")
MOST_ADDED = 1000


class FinalSerializer(AnswerSerializer):
    source = serializers.ChoiceField(Final.Source.values, required=False)


class AnnotationSerializer(AnswerSerializer):
    annotator = serializers.CharField()
    at = serializers.DateTimeField(required=False)
    shown_order = serializers.ListField(child=serializers.CharField(), required=False, help_text="Of the candidates")


class ItemSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="The number in its URL")
    key = serializers.CharField(help_text="Its id in files")
    state = serializers.ChoiceField(Item.State.values)
    revision = serializers.IntegerField(help_text="Changes with its answers. Send it with a ruling")
    text = serializers.CharField()
    parts = serializers.ListField(
        child=serializers.DictField(), required=False, help_text="Each has id, speaker and text"
    )
    meta = serializers.DictField(required=False)
    mention = MentionSerializer(required=False)
    final = FinalSerializer(required=False)


class WholeItemSerializer(ItemSerializer):
    """Also whatever else the item's line in the native file holds."""

    annotations = AnnotationSerializer(many=True, required=False)
    prediction = PredictionSerializer(required=False)
    predictions = PredictionSerializer(many=True, required=False)


class ItemQuerySerializer(serializers.Serializer):
    state = serializers.ChoiceField(Item.State.values, required=False)
    key = serializers.CharField(required=False, trim_whitespace=False)
    q = serializers.CharField(required=False, max_length=300, help_text="Words in the text")


class RevealSerializer(serializers.Serializer):
    reveal = serializers.BooleanField(default=False, help_text="Show the answers though you could still label it")


class NewItemsSerializer(serializers.Serializer):
    items = serializers.ListField(
        child=serializers.DictField(), min_length=1, max_length=MOST_ADDED, help_text="Lines of the native file"
    )
    skip_bad = serializers.BooleanField(default=False)
    question = serializers.CharField(default=None, help_text="The key of the one question that the lines answer")
    ruled_out = serializers.ChoiceField(RULED_OUT, default=None, help_text="Answers to a question that did not apply")
    logins = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Annotators who are the logins of that name"
    )
    models = serializers.ListField(child=serializers.CharField(), default=list, help_text="Annotators that are models")
    people = serializers.ListField(child=serializers.CharField(), default=list, help_text="Those only named like one")
    namesakes = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Annotators who only share a login's name"
    )


class OutcomeSerializer(serializers.Serializer):
    message = serializers.CharField()
    details = serializers.ListField(child=serializers.CharField())
    job = serializers.IntegerField(source="pk", help_text="The import, by which it can be undone")


class RulingSerializer(AnswerSerializer):
    """Settling takes an answer."""

    revision = serializers.IntegerField(min_value=0)
    outcome = serializers.ChoiceField(Ruling.Outcome.values, default=Ruling.Outcome.SETTLED.value)
    reason = serializers.ChoiceField(Ruling.Reason.values, required=False)
    note = serializers.CharField(required=False, allow_blank=True)
    as_example = serializers.BooleanField(required=False)


class EstimateSerializer(serializers.Serializer):
    value = serializers.FloatField(allow_null=True)
    ci = serializers.ListField(child=serializers.FloatField(), required=False, help_text="The 95% interval")
    reason = serializers.CharField(required=False, help_text="Why there is no value")


class AgreementSerializer(serializers.Serializer):
    """The measures that fit the task, with figures per label and per pair."""

    items = serializers.IntegerField()
    annotators = serializers.IntegerField()
    observed = EstimateSerializer(required=False)
    cohen_kappa = EstimateSerializer(required=False)
    fleiss_kappa = EstimateSerializer(required=False)
    alpha = EstimateSerializer(required=False)
    span_f1 = EstimateSerializer(required=False)
    unitizing_alpha = EstimateSerializer(required=False)
    kendall_tau = EstimateSerializer(required=False)
    position_bias = serializers.DictField(required=False, help_text="How often the candidate shown first was chosen")
    coverage = serializers.DictField(required=False, help_text="Among several questions: how many readings answer it")
    questions = serializers.DictField(
        required=False, help_text="With several and none named: each one's figures, by key"
    )


def serialized(project: Project, items: Sequence[Item], *, with_work: bool = False) -> list[dict[str, Any]]:
    records = records_of(project, items, finals_only=not with_work)
    return [
        native.from_record(to_native(records[item.pk], project))
        | {"id": item.pk, "key": item.key, "state": item.state, "revision": item.revision}
        for item in items
    ]


def _listed(request: Request, project: Project, items: QuerySet[Item]) -> Response:
    project.require_question()

    def show(shown: Sequence[Item]) -> list[dict[str, Any]]:
        # That an item is final or in dispute gives away the other answer.
        record_seen(actor=request.user, project=project, items=[item for item in shown if item.state not in OPEN])
        return serialized(project, shown)

    return page(request, items, show)


def _no_model(*arguments: Any) -> Any:
    raise Refused("Give each item its mention, or upload a file to imports/, where a worker can look for names.")


@api.get("items/", *STAFF, query=ItemQuerySerializer, lists=ItemSerializer)
def list_items(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Items, with their finals and without their annotations."""
    items = Item.objects.filter(project=project)
    if "q" in given:
        items = search(items, given.pop("q"))
    return _listed(request, project, items.filter(**given))


@api.post("items/", Role.MANAGER, body=NewItemsSerializer, gives={201: OutcomeSerializer})
def add_items(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Add up to 1,000 items at once.
    An item that is there already is left alone, so a request can be repeated. Errors count items as lines, from 1.
    """
    content = io.BytesIO("".join(f"{json.dumps(each)}\n" for each in given["items"]).encode())
    options = ImportOptions(format="jsonl", **{name: value for name, value in given.items() if name != "items"})
    job = exchange.start_import(
        actor=request.user, project=project, content=content, name="through the API", options=options, send=False
    )
    done = running.run_at_once(job, lambda run: exchange.run_import(run, _no_model, is_awaited=True))
    return Response(OutcomeSerializer(done).data, 201)


@api.get("items/<int:item_id>/", *STAFF, query=RevealSerializer, gives={200: WholeItemSerializer})
def get_item(request: Request, project: Project, item_id: int, given: dict[str, Any]) -> Response:
    """An item with its annotations.
    Whoever has seen them is not served the item, and can no longer change their own answer.
    """
    item = item_or_404(project, item_id)
    could_label = Role.ANNOTATOR in request.roles and item.state in OPEN
    if could_label and not given["reveal"] and would_unblind(request.user, [item]):
        raise Refused("Someone else has read this item, and you could still label it. Add reveal=true to give that up.")
    record_seen(actor=request.user, project=project, items=[item])
    [shown] = serialized(project, [item], with_work=True)
    # It may be one of the items that are served with no pre-label.
    if could_label:
        shown.pop("prediction", None)
        shown.pop("predictions", None)
    return Response(shown)


@api.post("items/<int:item_id>/ruling/", *STAFF, body=RulingSerializer, gives={200: ItemSerializer})
def rule(request: Request, project: Project, item_id: int, given: dict[str, Any]) -> Response:
    """Settle, discard or reopen an item, or dismiss its flags.
    A manager can only reopen. A ruling on an item that has changed since `revision` is refused.
    """
    item = item_or_404(project, item_id)
    answer = answer_in(given, project) if given["outcome"] == Ruling.Outcome.SETTLED else None
    ruling = {name: given[name] for name in ("revision", "outcome", "reason", "note", "as_example") if name in given}
    record_seen(actor=request.user, project=project, items=[item])
    adjudication.rule(actor=request.user, project=project, item_id=item.pk, answer=answer, **ruling)
    return Response(serialized(project, [item_or_404(project, item_id)])[0])


@api.get("finals/", *STAFF, lists=ItemSerializer, per_question=True)
def list_finals(request: Request, project: Project) -> Response:
    """The items that have a final.
    With `question`, those whose final answers it.
    """
    items = Item.objects.filter(answering(project, "final__answer"), project=project, state=Item.State.FINAL)
    return _listed(request, project, items)


@api.get("agreement/", *STAFF, gives={200: AgreementSerializer}, per_question=True)
def get_agreement(request: Request, project: Project) -> Response:
    """How far the annotators agree."""
    return Response(report.of_project(project))
