from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.analysis.estimate import wording
from apps.analysis.estimate.estimating import estimate
from apps.analysis.estimate.forms import spec_of
from apps.annotation.sampling import services as sampling
from apps.annotation.sampling.progress import Progress, progress
from apps.api.base import Router
from apps.projects.models import Project, Role

api = Router("estimates")


class EstimateQuerySerializer(serializers.Serializer):
    label = serializers.CharField(required=False, trim_whitespace=False, help_text="Without it, a numeric scale's mean")
    tagger = serializers.CharField(required=False, help_text="By default, the one whose pre-labels are shown")
    by = serializers.CharField(required=False, help_text="A metadata column, for `groups` and `differences`")
    cluster = serializers.CharField(required=False, help_text="A column whose equal values are not independent")
    assume_random = serializers.BooleanField(required=False, help_text="The imported labels are a random sample")
    width = serializers.FloatField(required=False, help_text="Of the interval that is `wanted`, from end to end")
    epsilon = serializers.FloatField(required=False, help_text="Of the alt-test in `methods`")


class EstimatedFigureSerializer(serializers.Serializer):
    value = serializers.FloatField(help_text="A rate is a share of 1")
    ci = serializers.ListField(child=serializers.FloatField(), help_text="The 95% interval")


class CorrectedEstimateSerializer(EstimatedFigureSerializer):
    people_only = EstimatedFigureSerializer()
    n = serializers.IntegerField(help_text="The items on which people's labels count")
    items = serializers.IntegerField(help_text="That the estimate is about")
    clusters = serializers.IntegerField(allow_null=True)
    question = serializers.CharField()
    label = serializers.CharField(allow_null=True)
    tagger = serializers.CharField(allow_null=True)
    why_people_only = serializers.CharField(allow_null=True, help_text="Why the tagger's answers were not used")
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="Items, by reason")
    methods = serializers.CharField()
    groups = serializers.ListField(
        child=serializers.DictField(), required=False, help_text="Each has its `group`, and figures as above"
    )
    differences = serializers.ListField(
        child=serializers.DictField(), required=False, help_text="Each is of a `group`, `minus` another, with `p`"
    )
    notes = serializers.ListField(child=serializers.CharField(), required=False, help_text="On the groups")
    wanted = serializers.DictField(required=False, help_text="`more_labels`, and the `sample_size` to ask for")

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"lambda": serializers.FloatField(help_text="The tagger's weight, from 0 to 1")}


class SampleSizeSerializer(serializers.Serializer):
    size = serializers.IntegerField(help_text="Items, with those that are already labelled")


class SampleSerializer(SampleSizeSerializer):
    question = serializers.CharField(allow_null=True, help_text="Null if no sample is being served")
    read = serializers.IntegerField()
    fresh = serializers.IntegerField(help_text="Closed items that wait for a reading without a pre-label")
    why_stuck = serializers.ListField(child=serializers.CharField())


def _sample(served: Progress | None) -> Response:
    nothing: dict[str, object] = {"question": None, "size": 0, "read": 0, "fresh": 0, "why_stuck": []}
    return Response(SampleSerializer(served or nothing).data)


@api.get(
    "estimate/",
    Role.MANAGER,
    query=EstimateQuerySerializer,
    gives={200: CorrectedEstimateSerializer},
    per_question=True,
)
def get_estimate(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """A label's rate or a scale's mean, from a tagger corrected by people's random sample.
    Refused with 409 while there is no sample that is known to be random.
    """
    return Response(wording.as_json(estimate(project, spec_of(project, given))))


@api.get("sample/", Role.MANAGER, gives={200: SampleSerializer})
def get_sample(request: Request, project: Project) -> Response:
    """How far the random sample has got."""
    return _sample(progress(project))


@api.put("sample/", Role.MANAGER, body=SampleSizeSerializer, gives={200: SampleSerializer}, per_question=True)
def ask_for_sample(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Serve a random sample first, without pre-labels. A larger one holds a smaller one."""
    sampling.ask(actor=request.user, project=project, **given)
    return _sample(progress(project))


@api.delete("sample/", Role.MANAGER, gives={204: None})
def stop_sample(request: Request, project: Project) -> Response:
    """Stop serving the sample. What has been read still counts."""
    sampling.stop(actor=request.user, project=project)
    return Response(status=204)
