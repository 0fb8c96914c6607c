"""The shapes that several resources share, as the native file has them."""

from typing import Any

from rest_framework import serializers

from apps.corpus.models import Item
from apps.formats.records import ANSWER_KEYS, Answer


class MentionSerializer(serializers.Serializer):
    start = serializers.IntegerField(min_value=0, help_text="In code points")
    end = serializers.IntegerField(min_value=1, help_text="Exclusive")


class SpanSerializer(MentionSerializer):
    label = serializers.CharField()


class AnswerSerializer(serializers.Serializer):
    """One of the three, as the project's task asks."""

    label = serializers.CharField(required=False)
    labels = serializers.ListField(child=serializers.CharField(), required=False)
    spans = SpanSerializer(many=True, required=False)


class PredictionSerializer(AnswerSerializer):
    tagger = serializers.CharField()
    score = serializers.FloatField(required=False)
    version = serializers.IntegerField(required=False)


def answer_in(given: dict[str, Any]) -> Answer:
    answer = {key: given[key] for key in ANSWER_KEYS if key in given}
    if len(answer) != 1:
        raise serializers.ValidationError("Give exactly one of label, labels and spans.")
    return answer


def mention_of(item: Item) -> dict[str, int] | None:
    return {"start": item.mention[0], "end": item.mention[1]} if item.mention else None
