from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.dateparse import parse_datetime
from django.views.decorators.http import require_POST

from apps.adjudication import disputes, soft_labels
from apps.adjudication.models import Settlement
from apps.adjudication.rules import preview, queries, services, voting
from apps.adjudication.rules.preview import Preview
from apps.corpus.models import Final, Item
from apps.corpus.queries import state_counts
from apps.jobs.models import Job
from apps.jobs.queries import panel
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role
from apps.questions import answers

_OFFERS = {
    voting.MAJORITY: ("m", "The answer given most often. A tie stays in dispute."),
    voting.MEDIAN: ("e", "The middle reading on a scale. If the two middle ones differ, the item stays."),
    voting.DAWID_SKENE: (
        "d",
        "Weighs each reader by the errors that a model finds them to make. "
        f"Below a posterior of {voting.LEAST_POSTERIOR}, the item stays.",
    ),
}
_JOBS = f"{services.PREVIEW_JOB},{services.SETTLE_JOB},{services.UNDO_JOB}"


@project_view(Role.MANAGER)
def settle(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    rule, is_large = request.GET.get("rule", ""), queries.needs_worker(project)
    offers = [
        (Final.Source(name), key, about, voting.why_unusable(project, name)) for name, (key, about) in _OFFERS.items()
    ]
    standing = queries.standing_counts(project)
    settlements = Settlement.objects.filter(project=project).select_related("by").order_by("-number")
    context: dict[str, Any] = {
        "disputes": state_counts(project)[Item.State.DISPUTE],
        "offers": offers,
        "settlements": [(each, Final.Source(each.rule).label, standing[each.number]) for each in settlements],
        "is_large": is_large,
    }
    context["latest"] = next((each for each in settlements if not each.undone_at), None)
    if (jobs := panel(project, _JOBS)).active_ids or is_large:
        context["panel"] = jobs
    if context["disputes"] and not voting.why_unusable(project, rule):
        found = services.preview_for(actor=request.user, project=project, rule=rule)
        context |= {"rule": rule} | (_shown(project, found) if found else {})
    return render(request, "adjudication/settle.html", context)


def _shown(project: Project, found: Preview) -> dict[str, Any]:
    hues = {question.key: question.hues for question in project.question_list}
    return {
        "preview": found,
        "headline": preview.headline(found),
        "worked_out": parse_datetime(found["at"]),
        "staying": found["disputes"] - found["settles"],
        "stays": [
            (each["items"], preview.stay_in_words(project, each["question"], each["reason"])) for each in found["stays"]
        ],
        "by_majority": 0 if found["rule"] == voting.MAJORITY else found["sources"].get(voting.MAJORITY, 0),
        "shares": [
            (each, [(name, hues[each["question"]].get(name), cells) for name, cells in preview.share_rows(each)])
            for each in found["labels"]
            if each["added"] and each["question"] in hues
        ],
        "examples": _examples(project, found),
    }


def _examples(project: Project, found: Preview) -> list[dict[str, Any]]:
    items = Item.objects.filter(project=project).in_bulk([each["item"] for each in found["examples"]])
    readings = disputes.readings_of(project, list(items))
    return [
        {
            "item": items[each["item"]],
            "votes": _votes(project, readings[each["item"]].answers),
            "answer": each["answer"],
            "reason": preview.stay_in_words(project, each["question"], each["reason"]),
        }
        for each in found["examples"]
        if each["item"] in items
    ]


def _votes(project: Project, given: list[dict[str, Any]]) -> list[tuple[str, int, list[tuple[str, str, int]]]]:
    """For each disputed question: its key, how many answered it, and each choice with its colour and votes."""
    found = []
    for question in answers.disputed(given, project):
        count, shares = sum(question.key in each for each in given), soft_labels.vote_shares(question, given) or {}
        hues = question.hues | {name: "hue-none" for name in shares if name not in question.hues}
        choices = [(name, hue, round(shares[name] * count)) for name, hue in hues.items() if name in shares]
        found.append((question.key, count, choices))
    return found


def _report(request: Request, project: Project, job: Job) -> HttpResponse:
    if (job := services.run_here(job)).state == Job.State.DONE:
        messages.success(request, job.message)
    return redirect("settle", project.slug)


@project_view(Role.MANAGER)
@require_POST
def start_preview(request: Request, project: Project) -> HttpResponse:
    job = services.start_preview(actor=request.user, project=project, rule=request.POST.get("rule", ""))
    return redirect(reverse("settle", args=[project.slug], query={"rule": job.arguments["rule"]}))


@project_view(Role.MANAGER)
@require_POST
def apply(request: Request, project: Project) -> HttpResponse:
    rule, send = request.POST.get("rule", ""), queries.needs_worker(project)
    return _report(request, project, services.start_settling(actor=request.user, project=project, rule=rule, send=send))


@project_view(Role.MANAGER)
@require_POST
def undo(request: Request, project: Project, number: int) -> HttpResponse:
    get_object_or_404(Settlement, project=project, number=number)
    job = services.start_undo(actor=request.user, project=project, number=number, send=queries.needs_worker(project))
    return _report(request, project, job)
