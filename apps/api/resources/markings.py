from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import Router, page
from apps.api.resources.jobs import JobSerializer, started
from apps.exchange.marking import effects, queries, services
from apps.exchange.models import Marking
from apps.jobs.models import Job
from apps.projects.models import Project, Role

api = Router("markings")
_DONE_OR_STARTED = {200: JobSerializer, 202: JobSerializer}


class ModelNameSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=200, help_text="Of an imported annotator")


class MarkingSerializer(ModelNameSerializer):
    at = serializers.DateTimeField()


class MarkingPreviewSerializer(ModelNameSerializer):
    answers = serializers.IntegerField(help_text="That would become predictions")
    counts = serializers.DictField(
        child=serializers.IntegerField(),
        help_text=f"{', '.join(effects.COUNTS)}. They are for the first {queries.MOST_PREVIEWED:,} answers",
    )
    cautions = serializers.ListField(child=serializers.CharField())


def _finished_or_started(job: Job) -> Response:
    return Response(JobSerializer(services.run_here(job)).data) if job.is_foreground else started(job)


@api.get("markings/", Role.MANAGER, lists=MarkingSerializer)
def list_markings(request: Request, project: Project) -> Response:
    """The imported annotators that are marked as models."""
    return page(request, Marking.objects.filter(project=project), lambda rows: MarkingSerializer(rows, many=True).data)


@api.get("markings/preview/", Role.MANAGER, query=ModelNameSerializer, gives={200: MarkingPreviewSerializer})
def preview_marking(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """What marking an imported annotator as a model would change."""
    found = queries.preview(project, given["name"])
    return Response(vars(found) | {"counts": {name: found.counts[name] for name in effects.COUNTS}})


@api.post("markings/", Role.MANAGER, body=ModelNameSerializer, gives=_DONE_OR_STARTED)
def mark_model(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Mark an imported annotator as a model, so that its answers are predictions.
    The job is done at once if it is small, and else left to a worker.
    """
    return _finished_or_started(services.start_marking(actor=request.user, project=project, **given))


@api.post("markings/undo/", Role.MANAGER, body=ModelNameSerializer, gives=_DONE_OR_STARTED)
def undo_marking(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Bring a marked annotator's annotations back."""
    return _finished_or_started(services.start_undo(actor=request.user, project=project, **given))
