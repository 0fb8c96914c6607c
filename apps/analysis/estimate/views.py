import math
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.analysis import independence
from apps.analysis.estimate import estimating
from apps.analysis.estimate.forms import EstimateForm, why_impossible
from apps.analysis.estimate.wording import Words, width_of
from apps.annotation.sampling import services as sampling
from apps.annotation.sampling.progress import progress
from apps.core.errors import Refused
from apps.core.forms import whole_number
from apps.corpus.queries import state_counts
from apps.jobs.queries import panel
from apps.projects.access import Request, about_one_question, project_view
from apps.projects.models import Project, Role
from apps.taggers import sources

_USUAL_SIZE = 200


@project_view(Role.MANAGER)
@about_one_question
def estimate(request: Request, project: Project) -> HttpResponse:
    items = state_counts(project).total()
    context: dict[str, Any] = {"items": items, "why_impossible": why_impossible(project.question)}
    if items and not context["why_impossible"]:
        form = EstimateForm(project, request.GET.dict(), is_page=True)
        context |= {"form": form, "panel": panel(project, independence.JOB)}
        context |= _findings(project, form.spec()) if form.is_valid() else {}
    context["sizes"] = {
        "fewest": min(items, sampling.FEWEST),
        "usual": min(items, project.sample_size if project.sample_key else _USUAL_SIZE),
        "most": min(items, sampling.MOST),
    }
    return render(request, "analysis/estimate.html", context | {"served": progress(project)})


def _findings(project: Project, spec: estimating.EstimateSpec) -> dict[str, Any]:
    try:
        result = estimating.estimate(project, spec)
    except estimating.NoEstimate as refusal:
        return {"obstacle": refusal.cause, "offers_assuming": refusal.may_assume or spec.assume_random}
    words, source = Words(result), spec.tagger
    found: dict[str, Any] = {"result": result, "words": words, "offers_assuming": spec.assume_random}
    if result.evidence.sample.is_whole:
        return found
    if source and source.version and result.evidence.why_people_only and not independence.why_not_fillable(source):
        found["fill"] = "Cross-fit" if independence.needs_folds(source.version) else "Tag the remaining items with"
    width = width_of(result.overall)
    wanted = result.wanted(spec.width or _rounded_down(0.8 * width))
    return found | {
        "width": words.width(width),
        "wanted": wanted,
        "wanted_width": f"{wanted.width * (100 if spec.label else 1):g}",
        "wanted_sentence": words.wanted(wanted),
    }


def _rounded_down(width: float) -> float:
    """To one digit."""
    power = 10 ** math.floor(math.log10(width or 1))
    return max(1, math.floor(width / power)) * power


def _back(request: Request, project: Project) -> HttpResponse:
    """The page's forms post to addresses that carry its own query."""
    return redirect(reverse("estimate", args=[project.slug], query=request.GET))


@project_view(Role.MANAGER)
@about_one_question
@require_POST
def ask(request: Request, project: Project) -> HttpResponse:
    if (size := whole_number(request.POST, "size")) is None:
        raise Refused("Give the sample’s size as a whole number of items.")
    sampling.ask(actor=request.user, project=project, size=size)
    messages.success(request, f"A random sample of {size:,} is served first, with no pre-labels.")
    return _back(request, project)


@project_view(Role.MANAGER)
@require_POST
def stop(request: Request, project: Project) -> HttpResponse:
    sampling.stop(actor=request.user, project=project)
    messages.success(request, "No sample is being served. What has been read of one still counts.")
    return _back(request, project)


@project_view(Role.MANAGER)
@about_one_question
@require_POST
def fill(request: Request, project: Project) -> HttpResponse:
    independence.start_filling(
        actor=request.user, source=sources.find(project.question, request.POST.get("tagger", ""))
    )
    return _back(request, project)
