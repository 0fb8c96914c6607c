from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.core.forms import cleaned
from apps.projects.access import Request, check_roles
from apps.projects.models import Project, Role
from apps.review.access import review_view
from apps.review.cases.views.case import back_to, case_or_404
from apps.review.forms import ids_in
from apps.review.measures import choices, defining, discussing, interim
from apps.review.models import Measure
from apps.review.models.cases import BREACHES

_TEXTS = ("name", "action", "outcome", "label")


class StepForm(forms.Form):
    revision = forms.IntegerField(min_value=0)


class InterimForm(forms.Form):
    measure_id = forms.IntegerField(label="Measure")


@review_view(Role.MODERATOR, Role.MANAGER)
def measures(request: Request, project: Project) -> HttpResponse:
    current = list(choices.current(project))
    shown, replaces, error = defining.definitions(project), [each.pk for each in current], ""
    if request.method == "POST":
        check_roles(request.roles, (Role.MANAGER,))
        try:
            if "usual" in request.POST:
                defining.offer_usual(actor=request.user, project=project, server=request.POST["usual"])
            else:
                shown, replaces = _typed(request), ids_in(request, "replaces")
                defining.set_measures(actor=request.user, project=project, measures=shown, replaces=replaces)
        except Refused as refusal:
            error = str(refusal)
        else:
            messages.success(request, "The measures are saved.")
            return redirect("measures", project.slug)
    rows: list[dict[str, Any]] = [*map(asdict, shown), *[{}] * (defining.MOST - len(shown))]
    context = {"measures": current, "rows": rows, "replaces": replaces, "error": error}
    options = {"actions": list(Measure.Action), "outcomes": BREACHES}
    return render(request, "review/measures/measures.html", context | options)


def _typed(request: Request) -> list[defining.Definition]:
    """A row without a name is left out."""
    sent = request.POST
    if "name-1" not in sent:  # or a request that lost its fields would retire them all
        raise Refused("The form arrived empty. Open the page again.")
    typed = []
    for row in range(1, defining.MOST + 1):
        name, action, outcome, label = (sent.get(f"{field}-{row}", "").strip() for field in _TEXTS)
        label = label if action == Measure.Action.LABEL else ""  # its field is hidden, but still sent
        if name:
            typed.append(defining.Definition(name, action, outcome, f"needs_two-{row}" in sent, label))
    # Sorted, so that a new light measure can be typed in the empty row at the end.
    places: dict[str, int] = {outcome: place for place, outcome in enumerate(BREACHES)}
    return sorted(typed, key=lambda each: (places.get(each.outcome, 0), each.action == Measure.Action.SUSPEND))


@review_view(Role.MODERATOR)
@require_POST
def impose(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    interim.impose(actor=request.user, project=project, case_id=case.pk, **cleaned(InterimForm(request.POST)))
    return back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def withdraw(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    interim.withdraw(actor=request.user, project=project, case_id=case.pk)
    return back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def write(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    discussing.write(actor=request.user, project=project, case_id=case.pk, text=request.POST.get("text", ""))
    return back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def settle(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    discussing.settle(actor=request.user, project=project, case_id=case.pk, **cleaned(StepForm(request.POST)))
    return back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def call_third(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    discussing.call_third(actor=request.user, project=project, case_id=case.pk, **cleaned(StepForm(request.POST)))
    return back_to(request, case)
