from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.analysis.independence import start_filling
from apps.analysis.verdict import tables
from apps.analysis.verdict.judging import DEFAULT_EPSILON, Judging, read_epsilon
from apps.api.base import Router
from apps.api.resources.jobs import JobSerializer, started
from apps.core.errors import Refused
from apps.projects.models import Project, Role

api = Router("taggers")


class VerdictQuerySerializer(serializers.Serializer):
    tagger = serializers.CharField(required=False, help_text="Left out: every tagger")
    epsilon = serializers.FloatField(
        default=DEFAULT_EPSILON, help_text="0.1 for a crowd, 0.15 for skilled readers, 0.2 for experts"
    )

    def validate_epsilon(self, value: float) -> float:
        try:
            return read_epsilon(str(value))
        except Refused as refusal:
            raise serializers.ValidationError(str(refusal)) from refusal


class PersonsTestSerializer(serializers.Serializer):
    person = serializers.CharField()
    n = serializers.IntegerField()
    person_wins = serializers.FloatField(help_text="A share of the items. A tie is a win for both")
    tagger_wins = serializers.FloatField()
    p = serializers.FloatField(allow_null=True, help_text="Null with fewer than 30 items")
    p_adjusted = serializers.FloatField(allow_null=True)
    rejected = serializers.BooleanField(allow_null=True, help_text="True: the tagger holds its own")


class VerdictSerializer(serializers.Serializer):
    tagger = serializers.CharField()
    question = serializers.CharField()
    epsilon = serializers.FloatField()
    winning_rate = serializers.FloatField(allow_null=True)
    advantage_probability = serializers.FloatField(allow_null=True)
    passed = serializers.BooleanField(allow_null=True)
    reason = serializers.CharField(allow_null=True, help_text="Why the three above are null")
    n = serializers.IntegerField(help_text="Items, those on which it abstained included")
    abstentions = serializers.IntegerField()
    tries = serializers.IntegerField(help_text="Taggers and prompts that were set beside these people")
    sentence = serializers.CharField()
    cautions = serializers.ListField(child=serializers.CharField())
    agreement = serializers.DictField(allow_null=True, help_text="`with_people`, `among_people` and more")
    people = PersonsTestSerializer(many=True)
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="Items, by reason")
    independence = serializers.CharField()


class VerdictsSerializer(serializers.Serializer):
    results = VerdictSerializer(many=True)


class FillingSerializer(serializers.Serializer):
    tagger = serializers.CharField(help_text="As in a verdict")


@api.get("verdicts/", Role.MANAGER, query=VerdictQuerySerializer, gives={200: VerdictsSerializer}, per_question=True)
def list_verdicts(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Whether each tagger may stand in for a person, by the alt-test."""
    judging = Judging(project.question)
    sources = [judging.find(given["tagger"])] if "tagger" in given else judging.sources
    return Response({"results": [tables.as_json(judging.verdict(each, given["epsilon"])) for each in sources]})


@api.post("verdicts/fill/", Role.MANAGER, body=FillingSerializer, gives={202: JobSerializer}, per_question=True)
def fill_answers(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Tag the items that a version lacks or learned from, so that it can be judged on them."""
    return started(start_filling(actor=request.user, source=Judging(project.question).find(given["tagger"])))
