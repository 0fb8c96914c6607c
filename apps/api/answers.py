"""Serializers for answers, shaped as in the native file. Each kind of question adds a field, made from its schema."""

from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from typing import Any

from drf_spectacular.utils import inline_serializer
from rest_framework import serializers

from apps.core.wording import joined
from apps.formats.records import Answer
from apps.questions import kinds

_SCALARS = {
    "string": serializers.CharField,
    "integer": serializers.IntegerField,
    "number": serializers.FloatField,
    "boolean": serializers.BooleanField,
}
_OPTIONS = {"minimum": "min_value", "maximum": "max_value", "description": "help_text"}


class MentionSerializer(serializers.Serializer):
    start = serializers.IntegerField(min_value=0, help_text="In code points")
    end = serializers.IntegerField(min_value=1, help_text="Exclusive")


def _field(schema: Mapping[str, Any], name: str, **options: Any) -> serializers.Field:
    """The field that validates this JSON schema. `name` is for an object's entry in the API's schema."""
    options |= {ours: schema[theirs] for theirs, ours in _OPTIONS.items() if theirs in schema}
    if schema["type"] == "array":
        return serializers.ListField(child=_field(schema["items"], name), **options)
    if schema["type"] == "object":
        required = schema.get("required", ())
        fields = {
            key: _field(each, name + key.title(), required=key in required)
            for key, each in schema["properties"].items()
        }
        return inline_serializer(name, fields, **options)
    return _SCALARS[schema["type"]](**options)


@cache
def _value_field(kind_name: str) -> serializers.Field:
    kind = kinds.load(kind_name)
    return _field(kind.schema, kind.noun.title(), required=False)


class AnswerSerializer(serializers.Serializer):
    """It has one of the fields for an answer, the one that the project's question takes."""

    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: deepcopy(_value_field(name)) for name in kinds.KINDS} | super().get_fields()


class PredictionSerializer(AnswerSerializer):
    tagger = serializers.CharField()
    score = serializers.FloatField(required=False)
    version = serializers.IntegerField(required=False)


def answer_in(given: dict[str, Any]) -> Answer:
    answer = {key: given[key] for key in kinds.KINDS if key in given}
    if len(answer) != 1:
        raise serializers.ValidationError(f"Give exactly one of {joined(kinds.KINDS)}.")
    return answer
