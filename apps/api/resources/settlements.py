from collections.abc import Sequence
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.adjudication.models import Settlement
from apps.adjudication.rules import queries, services
from apps.adjudication.rules.voting import NAMES
from apps.api.base import STAFF, Router, page
from apps.api.resources.jobs import JobSerializer, started
from apps.jobs.models import Job
from apps.projects.models import Project, Role
from apps.questions import answers

api = Router("settlements")


class RuleSerializer(serializers.Serializer):
    rule = serializers.ChoiceField(list(NAMES))


class SettlementSerializer(RuleSerializer):
    number = serializers.IntegerField()
    questions = serializers.DictField(child=serializers.CharField(), help_text="By key, the rule that each one got")
    items = serializers.IntegerField(help_text="How many disputes it settled")
    standing = serializers.IntegerField(help_text="Of its finals, those neither overruled nor withdrawn")
    at = serializers.DateTimeField()
    undone_at = serializers.DateTimeField(allow_null=True)


def _rows(help_text: str) -> serializers.Field:
    return serializers.ListField(child=serializers.DictField(), help_text=help_text)


class RulePreviewSerializer(RuleSerializer):
    at = serializers.DateTimeField(help_text="When it was worked out")
    disputes = serializers.IntegerField()
    settles = serializers.IntegerField()
    sources = serializers.DictField(child=serializers.IntegerField(), help_text="How many finals would name each rule")
    stays = _rows("Each has a `question`, a `reason` and a number of `items`")
    remarks = _rows("Each has a `remark` on weak ground, and a number of `items`")
    questions = _rows("Each has a `key`, the `rule` that it gets, and `how`")
    cautions = serializers.ListField(child=serializers.CharField())
    labels = _rows("By `question`: each label's count among the `finals` now, and among those `added`")
    examples = _rows("Each has an `item`, and its `final` or the `reason` why it stays")


_DONE_OR_STARTED = {200: JobSerializer, 202: JobSerializer}


def _finished_or_started(job: Job) -> Response:
    return Response(JobSerializer(services.run_here(job)).data) if job.is_foreground else started(job)


@api.get("settlements/", *STAFF, lists=SettlementSerializer)
def list_settlements(request: Request, project: Project) -> Response:
    """The rules that have been applied to disputes."""
    standing = queries.standing_counts(project)

    def show(rows: Sequence[Settlement]) -> Any:
        return SettlementSerializer([vars(row) | {"standing": standing[row.number]} for row in rows], many=True).data

    return page(request, Settlement.objects.filter(project=project), show)


@api.post(
    "settlements/preview/", Role.MANAGER, body=RuleSerializer, gives={200: RulePreviewSerializer, 202: JobSerializer}
)
def preview_rule(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """What a rule would do to the disputes.
    In a large project the reply is a job: ask again when it is done.
    """
    if (found := services.preview_for(actor=request.user, project=project, **given)) is None:
        return started(services.start_preview(actor=request.user, project=project, **given))
    for example in found["examples"]:
        answer = example.pop("answer")
        example["final"] = None if answer is None else answers.to_native(answer, project)
    return Response(found)


@api.post("settlements/", Role.MANAGER, body=RuleSerializer, gives=_DONE_OR_STARTED)
def settle(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Settle disputes by a rule.
    Ties stay in dispute. The job is done at once in a small project, and else left to a worker.
    """
    send = queries.needs_worker(project)
    return _finished_or_started(services.start_settling(actor=request.user, project=project, send=send, **given))


@api.post("settlements/<int:number>/undo/", Role.MANAGER, gives=_DONE_OR_STARTED)
def undo_settlement(request: Request, project: Project, number: int) -> Response:
    """Withdraw a settlement's finals. What an adjudicator has ruled since stays."""
    get_object_or_404(Settlement, project=project, number=number)
    send = queries.needs_worker(project)
    return _finished_or_started(services.start_undo(actor=request.user, project=project, number=number, send=send))
