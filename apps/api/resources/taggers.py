import time
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.answers import MentionSerializer
from apps.api.base import STAFF, Router, page
from apps.api.resources.jobs import JobSerializer, started
from apps.api.resources.prompts import start_llm
from apps.core.errors import Refused
from apps.jobs.models import ACTIVE, Job
from apps.jobs.recovery import served_queues
from apps.projects.models import Project, Role
from apps.taggers import queries, services
from apps.taggers.catalogue import LLM
from apps.taggers.models import Version

api = Router("taggers")
_MOST_WAITING = 3  # a request that waits holds one of the server's processes
_POLL_SECONDS = 0.03


class VersionSerializer(serializers.ModelSerializer):
    question = serializers.CharField(source="question.key")

    class Meta:
        model = Version
        fields = (
            "number",
            "question",
            "tagger",
            "base",
            "settings",
            "is_active",
            "is_refitted",
            "learned_from",
            "method",
            "scores",
            "created_at",
        )


class RecipeSerializer(serializers.Serializer):
    """What is left out comes from the active version."""

    tagger = serializers.CharField(required=False)
    base = serializers.CharField(required=False, max_length=500, help_text="A Hugging Face model")
    settings = serializers.DictField(child=serializers.CharField(), required=False)


class TrainingSerializer(RecipeSerializer):
    """What is left out takes the tagger's default."""

    tagger = serializers.CharField(help_text="A built-in tagger, such as classifier, or a plug-in's")
    then_prelabel = serializers.BooleanField(required=False)


class TextSerializer(serializers.Serializer):
    text = serializers.CharField(trim_whitespace=False, max_length=100_000)
    mention = MentionSerializer(required=False, help_text="For an address project")


class TagSerializer(serializers.Serializer):
    texts = TextSerializer(many=True, min_length=1, max_length=100)
    wait = serializers.IntegerField(min_value=0, max_value=60, default=20, help_text="Seconds")


@api.get("taggers/", Role.MANAGER, lists=VersionSerializer, per_question=True)
def list_versions(request: Request, project: Project) -> Response:
    """The tagger versions, with their scores."""
    return page(
        request,
        queries.versions(project).select_related("question"),
        lambda rows: VersionSerializer(rows, many=True).data,
    )


@api.post("taggers/", Role.MANAGER, body=TrainingSerializer, gives={202: JobSerializer}, per_question=True)
def train(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Train a new version, which becomes the active one."""
    if given["tagger"] == LLM.name:
        return started(start_llm(request.user, project, given, activate=True, run=given.get("then_prelabel", False)))
    return started(services.start_training(actor=request.user, project=project, **given))


@api.post("taggers/<int:number>/activate/", Role.MANAGER, gives={200: VersionSerializer})
def activate_version(request: Request, project: Project, number: int) -> Response:
    """Make a version the active one."""
    version = get_object_or_404(queries.versions(project), number=number)
    services.activate_version(actor=request.user, version=version)
    return Response(VersionSerializer(version).data)


@api.post("prelabel/", Role.MANAGER, body=RecipeSerializer, gives={202: JobSerializer}, per_question=True)
def prelabel(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Bring every item without a final up to date with the tagger.
    A language model runs only if llm is named here, and it also answers the items that have a final.
    """
    if given.get("tagger") == LLM.name:
        return started(start_llm(request.user, project, given, activate=False, run=True))
    return started(services.start_prelabelling(actor=request.user, project=project, **given))


@api.post("tag/", *STAFF, body=TagSerializer, gives={200: JobSerializer, 202: JobSerializer}, per_question=True)
def tag(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Tag texts with the active tagger and the gazetteer, making no items.
    200 brings the `predictions`. After `wait` seconds, 202 brings the job to ask again for.
    """
    job = services.start_tagging(actor=request.user, project=project, texts=given["texts"])
    ahead = Job.objects.filter(name=job.name, state__in=ACTIVE, pk__lt=job.pk)
    if job.queue in served_queues() and ahead.count() < _MOST_WAITING:
        deadline = time.monotonic() + given["wait"]
        while job.is_active and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            job.refresh_from_db()
    if job.state == Job.State.FAILED:
        raise Refused(job.message)
    return Response(JobSerializer(job).data, 202 if job.is_active else 200)
