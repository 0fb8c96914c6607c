from collections.abc import Sequence
from typing import Any

from django.db.models import Q
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.services.blindness import record_seen, would_assist
from apps.api.answers import AnswerSerializer, PredictionSerializer
from apps.api.base import Router, page
from apps.api.resources.jobs import JobSerializer
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.withholding import withheld_ids
from apps.exchange import predictions, shaping
from apps.exchange.withholding import withhold
from apps.formats import native, records
from apps.jobs.models import Job
from apps.projects.models import Project, Role
from apps.taggers import choosing, imported, overview, sources
from apps.taggers.models import Prediction

api = Router("predictions")
MOST_PUT = 1000
_ITEM: dict[str, Any] = {"min_value": 1, "max_value": 2**63 - 1, "help_text": "The item's `id` under items/"}
_DONE_OR_STARTED = {200: JobSerializer, 202: JobSerializer}


class NewPredictionSerializer(AnswerSerializer):
    """It has `item` or `key`, and an answer."""

    item = serializers.IntegerField(required=False, **_ITEM)
    key = serializers.CharField(required=False, trim_whitespace=False, help_text="The item's id in files")
    score = serializers.FloatField(required=False, allow_null=True, help_text="Default: from the probabilities")
    probabilities = serializers.DictField(
        required=False, allow_null=True, help_text="By label. Beside `answers`, under each one's key"
    )
    rationale = serializers.CharField(required=False, allow_null=True, allow_blank=True, trim_whitespace=False)


class NewPredictionsSerializer(serializers.Serializer):
    tagger = serializers.CharField(max_length=200)
    version = serializers.IntegerField(required=False, min_value=0, max_value=2**31 - 1)
    predictions = NewPredictionSerializer(many=True, min_length=1, max_length=MOST_PUT)


class StoredPredictionsSerializer(serializers.Serializer):
    """Counted a question at a time."""

    added = serializers.IntegerField()
    replaced = serializers.IntegerField()
    unchanged = serializers.IntegerField()


class ListedPredictionSerializer(PredictionSerializer):
    item = serializers.IntegerField(**_ITEM)
    key = serializers.CharField()
    is_prelabel = serializers.BooleanField()


class TaggerNameSerializer(serializers.Serializer):
    tagger = serializers.CharField(max_length=300, help_text="A `name` from predictions/taggers/")


class PredictionQuerySerializer(TaggerNameSerializer):
    reveal = serializers.BooleanField(default=False, help_text="Show them though you could still label their items")


class TaggerCountsSerializer(serializers.Serializer):
    name = serializers.CharField()
    origin = serializers.CharField(help_text="here or imported")
    base = serializers.CharField(help_text="Of one that was made here")
    predictions = serializers.IntegerField()
    prelabels = serializers.IntegerField(help_text="How many of them are shown")
    abstentions = serializers.IntegerField()


class ShownSerializer(serializers.Serializer):
    show = serializers.ChoiceField(choosing.MODES)
    tagger = serializers.CharField(required=False, max_length=300, help_text="Its name, where `show` is “tagger”")


class TaggerListSerializer(ShownSerializer):
    is_applied = serializers.BooleanField(help_text="False until the choice has reached every item")
    taggers = TaggerCountsSerializer(many=True)


def _job(job: Job) -> Response:
    return Response(JobSerializer(job).data, 202 if job.is_active else 200)


@api.put(
    "predictions/",
    Role.MANAGER,
    body=NewPredictionsSerializer,
    gives={200: StoredPredictionsSerializer},
    per_question=True,
)
def put_predictions(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Store up to 1,000 predictions of an outside tagger.
    They replace its earlier ones on these items for good. If any is refused, none is stored. A request can be repeated.
    """
    return Response(predictions.put_predictions(actor=request.user, project=project, **given)._asdict())


@api.get(
    "predictions/", Role.MANAGER, query=PredictionQuerySerializer, lists=ListedPredictionSerializer, per_question=True
)
def list_predictions(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """A tagger's predictions.
    An annotator who has seen them is not served their items.
    """
    rows = Prediction.objects.filter(sources.find(project.question, given["tagger"]).rows).select_related("item")

    def show(shown: Sequence[Prediction]) -> list[dict[str, Any]]:
        items = [each.item for each in shown]
        if Role.ANNOTATOR in request.roles and (unseen := would_assist(request.user, items)):
            if not given["reveal"]:
                count = counted(len(unseen), "item")
                raise Refused(f"You could still label {count} on this page. Add reveal=true to give that up.")
            given_up = [item for item in items if item.pk in unseen]
            record_seen(actor=request.user, project=project, items=given_up, discussed=True)
        withheld = withheld_ids(Q(item__in=items))
        return [_listed(project, each, is_withheld=each.item_id in withheld) for each in shown]

    return page(request, rows, show)


def _listed(project: Project, stored: Prediction, *, is_withheld: bool) -> dict[str, Any]:
    made = records.Prediction(*(getattr(stored, column) for column in imported.NATIVE_COLUMNS))
    record = records.Record("", prediction=made)
    if is_withheld:
        withhold(record, shaping.free_text_keys(project))
    line = native.from_record(shaping.to_native(record, project))
    return {"item": stored.item_id, "key": stored.item.key, **line["prediction"], "is_prelabel": stored.is_prelabel}


@api.delete("predictions/", Role.MANAGER, query=TaggerNameSerializer, gives=_DONE_OR_STARTED, per_question=True)
def delete_predictions(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Delete all the predictions of an outside tagger, for good.
    In a large project, 202 brings the job that does it.
    """
    return _job(choosing.start_deleting(actor=request.user, project=project, **given))


@api.get("predictions/taggers/", Role.MANAGER, gives={200: TaggerListSerializer}, per_question=True)
def list_taggers(request: Request, project: Project) -> Response:
    """Every tagger with its number of predictions, and whose are shown."""
    return Response(overview.of(project.question).as_json())


@api.put("predictions/shown/", Role.MANAGER, body=ShownSerializer, gives=_DONE_OR_STARTED, per_question=True)
def show_predictions(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Choose whose predictions are shown as pre-labels.
    In a large project, 202 brings the job that applies the choice.
    """
    return _job(choosing.start_showing(actor=request.user, project=project, mode=given.pop("show"), **given))
