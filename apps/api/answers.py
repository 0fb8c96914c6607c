"""Serializers for answers, shaped as in the native file. Each kind of question adds a field, made from its schema."""

from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from typing import Any

from drf_spectacular.utils import inline_serializer
from rest_framework import serializers

from apps.api.validation import validated
from apps.core.wording import joined
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers, kinds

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


def _own_keys() -> list[str]:
    """The kinds whose name holds the answer in a project with one question."""
    return [name for name in kinds.KINDS if kinds.load(name).has_own_native_key]


class AnswerSerializer(serializers.Serializer):
    """It has one of the fields for an answer: `answers` with several questions, or else the one for its kind."""

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = {name: deepcopy(_value_field(name)) for name in _own_keys()}
        fields["answers"] = serializers.DictField(
            required=False, help_text="A value under each question's key. A question that did not apply has none"
        )
        return fields | super().get_fields()


class PredictionSerializer(AnswerSerializer):
    tagger = serializers.CharField()
    score = serializers.FloatField(required=False)
    version = serializers.IntegerField(required=False)
    probabilities = serializers.DictField(required=False, help_text="By label. Beside `answers`, under each one's key")
    rationale = serializers.CharField(required=False)


def answer_in(given: dict[str, Any], project: Project) -> Answer:
    """From a validated `AnswerSerializer` to an answer as it is stored. `answers.to_native` is the way back."""
    fields = {key: given[key] for key in (*_own_keys(), "answers") if key in given}
    if len(fields) != 1:
        raise serializers.ValidationError(f"Give exactly one of {joined([*_own_keys(), 'answers'])}.")
    answer = answers.from_native(fields, project)
    if "answers" not in fields:
        return answer
    # Only now is it known which kind each value is of. An unknown key is left for the service to refuse.
    asked = {each.key: deepcopy(_value_field(each.kind_name)) for each in project.question_list if each.key in answer}
    form = serializers.Serializer(data={"answers": {key: answer[key] for key in asked}})
    form.fields["answers"] = serializers.Serializer()
    for key, field in asked.items():
        form.fields["answers"].fields[key] = field
    return answer | validated(form)["answers"]
