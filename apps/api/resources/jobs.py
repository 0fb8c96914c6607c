from typing import Any

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.answers import PredictionSerializer
from apps.api.base import STAFF, Router, page
from apps.api.import_keys import as_keys
from apps.jobs import services
from apps.jobs.models import Job, Queue
from apps.jobs.recovery import served_queues
from apps.projects.models import Project, Role
from apps.taggers.services import TAG_JOB

api = Router("jobs")


class ChoiceSerializer(serializers.Serializer):
    id = serializers.CharField(help_text="Send it to retry/ as `choice`, to go on with the kept file")
    title = serializers.CharField()
    options = serializers.DictField(help_text="Or send the file again, with these keys set")


class JobSerializer(serializers.ModelSerializer):
    details = serializers.ListField(child=serializers.CharField())
    has_worker = serializers.SerializerMethodField(help_text="False while no worker that could run it is up")
    predictions = serializers.SerializerMethodField(help_text="Of a finished job from tag/, one per text")
    choices = serializers.SerializerMethodField(help_text="Of a failed job: the ways on, or the answers to its message")

    class Meta:
        model = Job
        fields = (
            *("id", "name", "title", "state", "done", "total", "seconds_left", "message", "details", "created_at"),
            *("has_worker", "predictions", "choices"),
        )

    def get_has_worker(self, job: Job) -> bool:
        if "served" not in self.context:
            self.context["served"] = served_queues()
        return job.queue in self.context["served"]

    @extend_schema_field(PredictionSerializer(many=True, allow_null=True))
    def get_predictions(self, job: Job) -> Any:
        return job.result if job.name == TAG_JOB else None

    @extend_schema_field(ChoiceSerializer(many=True))
    def get_choices(self, job: Job) -> Any:
        shown = []
        for key, choice in job.choices.items():
            arguments = choice.added_to(job.arguments)
            options = as_keys({name: arguments[name] for name in choice.options})
            shown.append({"id": key, "title": choice.title, "options": options})
        return shown


class RetrySerializer(serializers.Serializer):
    with_remedy = serializers.BooleanField(
        default=False, help_text="Apply the fix that the failed job suggests, such as skipping bad rows"
    )
    choice = serializers.CharField(default="", help_text="The id of one of the job's `choices`")


def started(job: Job) -> Response:
    return Response(JobSerializer(job).data, 202)


def _jobs(project: Project) -> QuerySet[Job]:
    # The gazetteer editor's previews hold people's answers, and belong to its page.
    return Job.objects.filter(~Q(queue=Queue.PREVIEWS) | Q(name=TAG_JOB), project=project)


@api.get("jobs/", *STAFF, lists=JobSerializer)
def list_jobs(request: Request, project: Project) -> Response:
    """Imports, trainings and other long work, oldest first."""
    return page(request, _jobs(project).exclude(name=TAG_JOB), lambda rows: JobSerializer(rows, many=True).data)


@api.get("jobs/<int:job_id>/", *STAFF, gives={200: JobSerializer})
def get_job(request: Request, project: Project, job_id: int) -> Response:
    """A job's progress or outcome."""
    return Response(JobSerializer(get_object_or_404(_jobs(project), pk=job_id)).data)


@api.post("jobs/<int:job_id>/cancel/", Role.MANAGER, gives={200: JobSerializer})
def cancel_job(request: Request, project: Project, job_id: int) -> Response:
    """Stop a job. Its `message` says what stays; a job that has ended keeps its `state`."""
    services.cancel(actor=request.user, job=get_object_or_404(_jobs(project), pk=job_id))
    return Response(JobSerializer(Job.objects.get(pk=job_id)).data)


@api.post("jobs/<int:job_id>/retry/", Role.MANAGER, body=RetrySerializer, gives={202: JobSerializer})
def retry_job(request: Request, project: Project, job_id: int, given: dict[str, Any]) -> Response:
    """Try a failed or cancelled job again."""
    services.retry(actor=request.user, job=get_object_or_404(_jobs(project), pk=job_id), **given)
    return started(Job.objects.get(pk=job_id))
