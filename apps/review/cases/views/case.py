import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.core.forms import cleaned
from apps.projects import exposure_limits
from apps.projects.access import Gone, Request
from apps.projects.models import Project, Role
from apps.repeats.middleware import idempotent
from apps.review.access import review_view
from apps.review.cases import claiming, deciding, exports, queries
from apps.review.cases.evidence import Evidence
from apps.review.cases.statement import of_decision
from apps.review.cases.status import GONE
from apps.review.follow_through.panel import panel
from apps.review.forms import ids_in
from apps.review.measures import discussing, panels
from apps.review.measures.softening import Softening
from apps.review.models import Appeal, Case, Decision
from apps.review.models.cases import MEASURES


class ChoiceForm(forms.Form):
    revision = forms.IntegerField(min_value=0, max_value=2**31 - 1)
    outcome = forms.CharField(required=False)
    severity = forms.IntegerField(required=False)
    lapses_on = forms.DateField(required=False, label="Lapse date")
    note = forms.CharField(required=False)

    def clean(self) -> dict[str, Any]:
        """Outcomes and measures share one group of radio buttons, where a measure is “m” and its id."""
        if measure := re.fullmatch(r"m([0-9]{1,18})", self.cleaned_data.get("outcome", "")):
            return self.cleaned_data | {"outcome": "", "measure_id": int(measure[1])}
        return self.cleaned_data


class DecisionForm(ChoiceForm):
    rule_id = forms.IntegerField(required=False, label="Rule")


class AppealForm(forms.Form):
    revision = forms.IntegerField(min_value=0, required=False)
    grounds = forms.CharField(required=False, strip=False)


class HearingForm(ChoiceForm):
    result = forms.CharField(required=False)


def case_or_404(project: Project, case_id: int) -> Case:
    if case := Case.objects.select_related("account", "proposal").filter(project=project, pk=case_id).first():
        return case
    raise Gone(GONE)


def back_to(request: Request, case: Case) -> HttpResponse:
    url = reverse("case", args=[request.project.slug, case.pk])
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def case_context(request: Request, case: Case) -> dict[str, Any]:
    """What this person may see of the case, and do in it."""
    decisions = list(Decision.objects.filter(case=case).select_related("author", "rule", "measure").order_by("pk"))
    discussion = discussing.visible_to(request.user, case) if decisions else None
    if case.stage == Case.Stage.SECOND:  # blind: only two who have differed see each other's view
        shared = (discussion.first_id, discussion.second_id) if discussion else ()
        decisions = [each for each in decisions if each.author == request.user or each.pk in shared]
    reviews = [decision for decision in decisions if decision.stage != Case.Stage.APPEAL]
    decided = [decision for decision in decisions if not decision.is_reversal]
    result = decided[-1] if decided and case.stage != Case.Stage.SECOND else None
    is_claimant = queries.claimant(case) == request.user
    return {
        "case": case,
        "reviews": reviews,
        "result": result,
        "discussion": discussion,
        "evidence": Evidence(case, result.posts if result else []),
        "is_claimant": is_claimant,
        "can_tick": is_claimant and case.stage != Case.Stage.APPEAL,
        "at_limit": not is_claimant and exposure_limits.limit_reached(request.user, request.project),
    }


@review_view(Role.MODERATOR)
@never_cache
def show(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    context = case_context(request, case)
    heard = Appeal.objects.filter(decision__case=case).order_by("pk")
    appeals, result = list(heard.select_related("recorded_by", "heard_by", "upheld_by")), context["result"]
    if context["is_claimant"]:
        context |= panels.decision_form(case) if context["can_tick"] else panels.hearing_form(request.user, result)
    if context["reviews"]:
        context |= panels.interim_panel(request.user, case, context["reviews"])
        context |= panels.discussion_panel(request.user, case, context["discussion"])
        context["follow"] = panel(request.user, case)
    if result and result.outcome in MEASURES:
        context["statement"] = of_decision(result)
    context |= {
        "appeals": appeals,
        "open_appeal": next((each for each in appeals if not each.result), None),
        "is_exported": result and exports.exportable(project).filter(pk=result.pk).exists(),
        "obstacle": claiming.why_unavailable(request.user, case),
        "lacks_moderator": queries.lacks_moderator(case),
        "rules": list(queries.rules(project)),
        "in_force": queries.in_force(project).filter(case__account=case.account).exclude(case=case).first(),
        "others": queries.closing_decisions(project).filter(case__account=case.account).exclude(case=case),
        "rest_count": context["evidence"].rest.count(),
        "waiting": queries.waiting_count(request.user, project),
    }
    return render(request, "review/cases/case.html", context)


@idempotent
@review_view(Role.MODERATOR)
@require_POST
def claim(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    if exposure_limits.limit_reached(request.user, project):
        return redirect("review-queue", project.slug)
    return back_to(request, claiming.claim(actor=request.user, project=project, case_id=case.pk))


@review_view(Role.MODERATOR)
@require_POST
def pass_on(request: Request, project: Project, case_id: int) -> HttpResponse:
    claiming.pass_on(actor=request.user, project=project, case_id=case_or_404(project, case_id).pk)
    messages.success(request, "Passed on. It will not be handed to you again.")
    # To the queue and not to the next case: whoever passes may want to stop.
    return redirect("review-queue", project.slug)


@review_view(Role.MODERATOR)
@require_POST
def decide(request: Request, project: Project, case_id: int) -> HttpResponse:
    case, fields = case_or_404(project, case_id), cleaned(DecisionForm(request.POST))
    fields["private_posts"] = request.POST.getlist("private_post")
    deciding.decide(actor=request.user, project=project, case_id=case.pk, post_ids=ids_in(request, "post"), **fields)
    return back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def appeal(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    deciding.record_appeal(actor=request.user, project=project, case_id=case.pk, **cleaned(AppealForm(request.POST)))
    return back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def hear(request: Request, project: Project, case_id: int) -> HttpResponse:
    case, fields = case_or_404(project, case_id), cleaned(HearingForm(request.POST))
    hearing = {name: fields.pop(name) for name in ("revision", "result", "note")}
    deciding.hear_appeal(actor=request.user, project=project, case_id=case.pk, softening=Softening(**fields), **hearing)
    return back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def look_again(request: Request, project: Project, case_id: int) -> HttpResponse:
    account = case_or_404(project, case_id).account
    return back_to(request, claiming.open_by_hand(actor=request.user, project=project, account=account))
