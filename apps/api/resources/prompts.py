from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import Router
from apps.api.resources.jobs import JobSerializer, started
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.prompts import costs, drafts, endpoint, options, services, trials, viewing
from apps.prompts.models import FrozenPrompt, Setup
from apps.questions.answers import to_native

api = Router("prompts")
_MOST_TOKENS = int(options.SETTINGS["max_tokens"].bounds[1])


class PromptSerializer(serializers.Serializer):
    instructions = serializers.CharField()
    examples = serializers.ListField(child=serializers.CharField(), help_text="Their items' ids")
    base = serializers.CharField(help_text="The model. Empty until one is chosen")
    max_tokens = serializers.IntegerField(allow_null=True)
    host = serializers.CharField(allow_null=True, help_text="Where texts go. Null for a local model")
    has_opted_in = serializers.BooleanField()
    is_outdated = serializers.BooleanField(help_text="The guidelines, question or labels have changed since")
    stamp = serializers.CharField(help_text="Send it as `based_on`, so as to overwrite nobody's edit")
    messages = serializers.ListField(child=serializers.DictField(), help_text="As they are sent for one item")


class WhichPromptSerializer(serializers.Serializer):
    version = serializers.IntegerField(required=False, min_value=1, max_value=10**9, help_text="For its frozen prompt")


class PromptChangeSerializer(serializers.Serializer):
    """What is left out stays."""

    reset = serializers.BooleanField(default=False, help_text="First write it anew from the guidelines and finals")
    instructions = serializers.CharField(required=False, allow_blank=True)
    examples = serializers.ListField(child=serializers.CharField(), required=False, help_text="Those to keep")
    base = serializers.CharField(required=False)
    max_tokens = serializers.IntegerField(required=False, min_value=0, max_value=_MOST_TOKENS, help_text="0: automatic")
    based_on = serializers.CharField(required=False)


class OptInSerializer(serializers.Serializer):
    host = serializers.CharField(help_text="As prompt/ gives it, to show that you know where texts will go")


class TokensQuerySerializer(serializers.Serializer):
    items = serializers.ChoiceField(options.SETTINGS["items"].choices, required=False)
    invalid = serializers.ChoiceField(options.SETTINGS["invalid"].choices, required=False)


class TokensSerializer(serializers.Serializer):
    items = serializers.IntegerField()
    calls = serializers.IntegerField()
    tokens_in = serializers.IntegerField(help_text="Estimated from the length of the texts")
    most_tokens_out = serializers.IntegerField()
    left_out = serializers.ListField(child=serializers.CharField())


class TriedSerializer(serializers.Serializer):
    id = serializers.CharField()
    answer = serializers.DictField(allow_null=True)
    rationale = serializers.CharField(allow_null=True)
    abstention = serializers.CharField(allow_null=True)
    people = serializers.ListField(child=serializers.DictField(), help_text="The final, or else each reader's answer")
    agrees = serializers.BooleanField(allow_null=True, help_text="With the final")


class TrialSerializer(serializers.Serializer):
    job = JobSerializer()
    results = TriedSerializer(many=True)


def _described(request: Request, project: Project, setup: Setup) -> Response:
    described = {
        "instructions": setup.parsed.instructions,
        "examples": [each.key for each in setup.parsed.examples],
        "base": setup.base,
        "max_tokens": setup.max_tokens,
        "host": setup.host or None,
        "has_opted_in": endpoint.has_opted_in(project, setup.address),
        "is_outdated": drafts.is_outdated(setup, project.question),
        "stamp": setup.stamp,
        "messages": viewing.show(actor=request.user, setup=setup, question=project.question).messages,
    }
    return Response(described)


@api.get("prompt/", Role.MANAGER, query=WhichPromptSerializer, gives={200: PromptSerializer}, per_question=True)
def get_prompt(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """The prompt that the llm tagger's next trial or run will use."""
    if "version" not in given:
        return _described(request, project, drafts.current(project.question))
    frozen = get_object_or_404(FrozenPrompt, project=project, version__number=given["version"])
    return _described(request, project.about(frozen.version.question.key), frozen)


@api.patch("prompt/", Role.MANAGER, body=PromptChangeSerializer, gives={200: PromptSerializer}, per_question=True)
def change_prompt(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Edit or reset the prompt, or choose its model."""
    draft, based_on = drafts.current(project.question, afresh=given.pop("reset")), given.pop("based_on", None)
    draft = drafts.changed(request.user, draft, **given)
    services.save_draft(actor=request.user, draft=draft, based_on=based_on)
    return _described(request, project, draft)


@api.put("prompt/opt-in/", Role.MANAGER, body=OptInSerializer, gives={204: None})
def opt_in(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Allow the project's texts to go to the language model's address."""
    services.opt_in(actor=request.user, project=project, host=given["host"])
    return Response(status=204)


@api.delete("prompt/opt-in/", Role.MANAGER, gives={204: None})
def opt_out(request: Request, project: Project) -> Response:
    """Stop sending texts, and cancel the jobs that do."""
    services.opt_out(actor=request.user, project=project)
    return Response(status=204)


@api.get("prompt/tokens/", Role.MANAGER, query=TokensQuerySerializer, gives={200: TokensSerializer}, per_question=True)
def estimate_tokens(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Estimate what a run would take. prelabel/ with the tagger llm starts one."""
    setups = [(project.question, drafts.current(project.question))]
    return Response(TokensSerializer(costs.estimate(setups, options.Options(**given))[0]).data)


@api.post("prompt/trial/", Role.MANAGER, gives={202: JobSerializer}, per_question=True)
def try_prompt(request: Request, project: Project) -> Response:
    """Try the prompt on 20 items."""
    return started(services.start_trial(actor=request.user, draft=drafts.current(project.question)))


@api.get("prompt/trial/", Role.MANAGER, gives={200: TrialSerializer}, per_question=True)
def get_trial(request: Request, project: Project) -> Response:
    """The latest trial's answers, beside people's. You are no longer served these items."""
    if not (trial := services.latest_trial(project.question)):
        raise Http404
    rows = [row for row in trials.rows_of(trial, project.question) if row.has_reply]
    results = [
        {
            "id": row.item.key,
            "answer": row.reading and to_native(row.reading.answer, project),
            "rationale": row.reading and row.reading.rationale,
            "abstention": row.abstention or None,
            "people": [to_native(each, project) for each in row.people],
            "agrees": row.agrees,
        }
        for row in trials.show(actor=request.user, rows=rows, question=project.question)
    ]
    return Response({"job": JobSerializer(trial.job).data, "results": results})


def start_llm(actor: User, project: Project, given: dict[str, Any], *, activate: bool, run: bool) -> Job:
    """What taggers/ and prelabel/ do where they name the tagger llm."""
    settings = given.get("settings", {})
    parsed, max_tokens = options.parse(settings) if run else (options.Options(), options.parse_for_version(settings))
    each = drafts.of_each(actor, project, base=given.get("base"), max_tokens=max_tokens)
    for draft in each if run else ():
        endpoint.require_may_call(project, draft)
    frozen = [services.freeze(actor=actor, draft=draft, activate=True) for draft in each if activate]
    return services.start_run(actor=actor, project=project, setups=each, options=parsed) if run else frozen[-1].job
