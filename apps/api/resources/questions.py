"""The serializers only describe the fields. `apps.questions.spec` checks them, as it does for the file and the page."""

from typing import Any

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import Router
from apps.projects.models import Project, Role
from apps.questionnaire import services
from apps.questions.models import Question, Scale

api = Router("questions")


class NewQuestionSerializer(serializers.Serializer):
    key = serializers.CharField(help_text="Its name in answers and files")
    kind = serializers.CharField(help_text="label, labels, scale, text, ranking or spans")
    prompt = serializers.CharField(required=False)
    help = serializers.CharField(required=False, allow_blank=True)
    labels = serializers.JSONField(required=False, help_text="Names, or `{name, description}`. Default: from imports")
    scale = serializers.ChoiceField(Scale.values, required=False)
    ends = serializers.ListField(child=serializers.CharField(), required=False, help_text="Of a scale, lowest first")
    required = serializers.BooleanField(required=False)
    when = serializers.DictField(required=False, help_text="Asked only after these labels: `{key: [label]}`")
    labels_from_imports = serializers.BooleanField(required=False)
    retired = serializers.BooleanField(required=False, help_text="Its answers stay, and it is no longer asked")
    added_at = serializers.DateTimeField(read_only=True, allow_null=True, help_text="Null: before the first answer")


class QuestionChangeSerializer(NewQuestionSerializer):
    key = serializers.CharField(required=False, help_text="Only while nothing answers it")
    kind = serializers.CharField(required=False, help_text="Only while nothing answers it")
    place = serializers.IntegerField(required=False, min_value=1, max_value=1000, help_text="In the list, from 1")


class QuestionsSerializer(serializers.Serializer):
    questions = NewQuestionSerializer(many=True)


class ChangedQuestionsSerializer(QuestionsSerializer):
    message = serializers.CharField(help_text="What was stored")


def _described(question: Question) -> dict[str, Any]:
    return {
        "key": question.key,
        "kind": question.kind_name,
        "prompt": question.prompt,
        "help": question.help,
        "labels": [
            {
                "name": each.name,
                "description": each.description,
                "set_apart": each.set_apart,
                "retired": each.is_retired,
            }
            for each in question.label_list
        ],
        "scale": question.scale,
        "ends": question.ends,
        "required": question.is_required,
        "when": question.when,
        "labels_from_imports": question.kind.has_labels and question.takes_new_labels,
        "retired": question.is_retired,
        "added_at": question.added_at,
    }


def _all(project: Project) -> dict[str, Any]:
    return {"questions": [_described(question) for question in project.question_list]}


def _known(project: Project, key: str) -> str:
    if all(question.key != key for question in project.question_list):
        raise Http404
    return key


@api.get("questions/", gives={200: QuestionsSerializer})
def list_questions(request: Request, project: Project) -> Response:
    """The project's questions, in order."""
    return Response(_all(project))


@api.post("questions/", Role.MANAGER, body=QuestionsSerializer, gives={200: ChangedQuestionsSerializer})
def save_questions(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Add questions, or replace those of the same key.
    The others stay. If all are given, their order is taken too.
    """
    changes = services.save_questions(actor=request.user, project=project, entries=given["questions"])
    return Response({**_all(project), "message": str(changes)})


_ONE = "questions/<str:question_key>/"


@api.patch(_ONE, Role.MANAGER, body=QuestionChangeSerializer, gives={200: ChangedQuestionsSerializer})
def change_question(request: Request, project: Project, question_key: str, given: dict[str, Any]) -> Response:
    """Change, move or retire a question, or bring it back."""
    key, place = _known(project, question_key), given.pop("place") - 1 if "place" in given else None
    changes = services.change_question(actor=request.user, project=project, key=key, fields=given, place=place)
    return Response({**_all(project), "message": str(changes)})


@api.delete(_ONE, Role.MANAGER, gives={204: None})
def delete_question(request: Request, project: Project, question_key: str) -> Response:
    """Delete a question that nothing answers."""
    services.delete_question(actor=request.user, project=project, key=_known(project, question_key))
    return Response(status=204)
