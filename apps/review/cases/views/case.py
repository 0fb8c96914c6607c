from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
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
from apps.review.cases.evidence import Evidence, ShownPost
from apps.review.cases.former_posts import earlier_copies
from apps.review.cases.statement import statement
from apps.review.cases.status import GONE
from apps.review.forms import ids_in
from apps.review.models import Appeal, Case, Decision, Outcome
from apps.review.models.cases import BREACHES, MEASURES

_MEANINGS = {
    Outcome.NO_ACTION: "No rule was broken",
    Outcome.UNSURE: "Ask for a second opinion",
    Outcome.WATCH: "Nothing now; look again later",
    Outcome.ENGAGE: "Talk with them about the posts",
    Outcome.MUTE: "Goes on the mute list",
    Outcome.BLOCK: "Needs two moderators",
}
_TERMS = {"1 week": 7, "1 month": 30, "3 months": 90, "1 year": 365}
_POSTS_AT_ONCE = 25


class DecisionForm(forms.Form):
    revision = forms.IntegerField(min_value=0, max_value=2**31 - 1)
    outcome = forms.CharField(required=False)
    rule_id = forms.IntegerField(required=False, label="Rule")
    lapses_on = forms.DateField(required=False, label="Lapse date")
    note = forms.CharField(required=False)


class AppealForm(forms.Form):
    revision = forms.IntegerField(min_value=0, required=False)
    grounds = forms.CharField(required=False, strip=False)


class HearingForm(forms.Form):
    revision = forms.IntegerField(min_value=0)
    result = forms.CharField(required=False)
    note = forms.CharField(required=False)


def case_or_404(project: Project, case_id: int) -> Case:
    if case := Case.objects.select_related("account", "proposal").filter(project=project, pk=case_id).first():
        return case
    raise Gone(GONE)


def _back_to(request: Request, case: Case) -> HttpResponse:
    url = reverse("case", args=[request.project.slug, case.pk])
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def _case_context(request: Request, case: Case) -> dict[str, Any]:
    """What this person may see of the case, and do in it."""
    decisions = list(Decision.objects.filter(case=case).select_related("author", "rule").order_by("pk"))
    if case.stage == Case.Stage.SECOND:  # blind: nobody sees another's view until the case closes
        decisions = [decision for decision in decisions if decision.author == request.user]
    reviews = [decision for decision in decisions if decision.stage != Case.Stage.APPEAL]
    result = reviews[-1] if reviews and case.stage != Case.Stage.SECOND else None
    is_claimant = queries.claimant(case) == request.user
    return {
        "case": case,
        "reviews": reviews,
        "result": result,
        "evidence": Evidence(case, result.posts if result else []),
        "is_claimant": is_claimant,
        "can_tick": is_claimant and case.stage != Case.Stage.APPEAL,
        "at_limit": not is_claimant and exposure_limits.limit_reached(request.user, request.project),
    }


@review_view(Role.MODERATOR)
@never_cache
def show(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    context = _case_context(request, case)
    appeals = list(Appeal.objects.filter(decision__case=case).select_related("recorded_by", "heard_by").order_by("pk"))
    result, today = context["result"], timezone.localdate()
    meanings = dict(_MEANINGS)
    if case.stage == Case.Stage.SECOND:
        meanings[Outcome.UNSURE] = "Closes it with nothing done"
    if result and result.outcome in MEASURES:
        context["statement"] = statement(result, appeals[-1] if appeals else None)
    context |= {
        "appeals": appeals,
        "is_exported": result and exports.exportable(project).filter(pk=result.pk).exists(),
        "obstacle": claiming.why_unavailable(request.user, case),
        "lacks_moderator": queries.lacks_moderator(case),
        "outcomes": [(each, meanings[each], each in BREACHES, each in MEASURES) for each in Outcome],
        "rules": list(queries.rules(project)),
        "terms": {name: today + timedelta(days=days) for name, days in _TERMS.items()},
        "in_force": queries.in_force(project).filter(case__account=case.account).exclude(case=case).first(),
        "others": queries.closing_decisions(project).filter(case__account=case.account).exclude(case=case),
        "rest_count": context["evidence"].rest.count(),
        "waiting": queries.waiting_count(request.user, project),
    }
    return render(request, "review/cases/case.html", context)


@review_view(Role.MODERATOR)
@never_cache
def posts(request: Request, project: Project, case_id: int) -> HttpResponse:
    context = _case_context(request, case_or_404(project, case_id))
    page = Paginator(context["evidence"].rest, _POSTS_AT_ONCE).get_page(request.GET.get("page"))
    earlier = earlier_copies(context["case"], list(page))
    context |= {"page": page, "posts": [ShownPost(post, earlier=earlier.get(post.pk, ())) for post in page]}
    return render(request, "review/cases/_more_posts.html", context)


@idempotent
@review_view(Role.MODERATOR)
@require_POST
def claim(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    if exposure_limits.limit_reached(request.user, project):
        return redirect("review-queue", project.slug)
    return _back_to(request, claiming.claim(actor=request.user, project=project, case_id=case.pk))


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
    deciding.decide(actor=request.user, project=project, case_id=case.pk, post_ids=ids_in(request, "post"), **fields)
    return _back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def appeal(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    deciding.record_appeal(actor=request.user, project=project, case_id=case.pk, **cleaned(AppealForm(request.POST)))
    return _back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def hear(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    deciding.hear_appeal(actor=request.user, project=project, case_id=case.pk, **cleaned(HearingForm(request.POST)))
    return _back_to(request, case)


@review_view(Role.MODERATOR)
@require_POST
def look_again(request: Request, project: Project, case_id: int) -> HttpResponse:
    account = case_or_404(project, case_id).account
    return _back_to(request, claiming.open_by_hand(actor=request.user, project=project, account=account))
