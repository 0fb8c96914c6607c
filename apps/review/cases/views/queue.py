from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.formats.social.rows import fold
from apps.projects import care
from apps.projects.access import Request, project_view
from apps.projects.errors import Refused
from apps.projects.models import Project, Role
from apps.projects.templatetags.figures import counted
from apps.review.access import require_review
from apps.review.cases import claiming, deciding, queries
from apps.review.models import Case

_ROWS = 25


class NameForm(forms.Form):
    account = forms.CharField(max_length=300)

    def name(self) -> str:
        if not self.is_valid() or not fold(self.cleaned_data["account"]):
            raise Refused("Give the account's name, such as someone@example.org.")
        return self.cleaned_data["account"]


def ids_in(request: Request, field: str) -> list[int]:
    values = request.POST.getlist(field)
    if not all(value.isdecimal() and len(value) < 19 for value in values):
        raise Refused("The selection is not valid. Reload the page and try again.")
    return [int(value) for value in values]


@project_view(Role.MODERATOR)
@never_cache
def queue(request: Request, project: Project) -> HttpResponse:
    require_review(request.user, project)
    cases = queries.queue(request.user, project).select_related("account", "proposal", "claimed_by")
    sizes = dict(queries.open_cases(project).values_list("stage").annotate(Count("pk")))
    pages = {}
    for stage in ("appeal", "second", "first"):
        paginator = Paginator(cases.filter(stage=stage), _ROWS)
        paginator.count = sizes.get(stage, 0)  # or it would work out every case's marks once more
        pages[stage] = paginator.get_page(request.GET.get(stage))
    context = {
        **pages,
        "lapsing": Paginator(queries.lapsing(project), _ROWS).get_page(request.GET.get("lapsing")),
        "lapsing_days": queries.LAPSING_DAYS,
        "waiting": queries.waiting_count(request.user, project),
        "at_limit": care.limit_reached(request.user, project),
    }
    return render(request, "review/cases/queue.html", context)


@project_view(Role.MODERATOR)
@never_cache
def closed(request: Request, project: Project) -> HttpResponse:
    require_review(request.user, project)
    form = NameForm(request.POST or None)
    decisions = queries.closing_decisions(project)
    if form.is_bound:  # by POST, which keeps names out of access logs
        decisions = decisions.filter(case__account=queries.account_named(project, form.name()))
    page = Paginator(decisions, 2 * _ROWS).get_page(request.GET.get("page"))
    return render(request, "review/cases/closed.html", {"page": page, "name": request.POST.get("account", "")})


@project_view(Role.MODERATOR)
@require_POST
def take_next(request: Request, project: Project) -> HttpResponse:
    if care.limit_reached(request.user, project):
        return redirect("review-queue", project.slug)
    stage = request.POST.get("stage", "")
    case = claiming.claim_next(actor=request.user, project=project, stage=stage if stage in Case.Stage.values else "")
    if not case:
        messages.success(request, "No case is waiting for you.")
        return redirect("review-queue", project.slug)
    return redirect("case", project.slug, case.pk)


@project_view(Role.MODERATOR)
@require_POST
def open_by_hand(request: Request, project: Project) -> HttpResponse:
    account = queries.account_named(project, NameForm(request.POST).name(), with_posts=True)
    if not account:
        raise Refused("No posts of that account are held here. Check the spelling, or ask a manager to import them.")
    return redirect(
        "case", project.slug, claiming.open_by_hand(actor=request.user, project=project, account=account).pk
    )


@project_view(Role.MODERATOR)
@require_POST
def dismiss(request: Request, project: Project) -> HttpResponse:
    if not (chosen := set(ids_in(request, "case"))):
        raise Refused("Nothing was dismissed, because no case was ticked.")
    dismissed = deciding.dismiss(actor=request.user, project=project, case_ids=chosen)
    if dismissed:
        messages.success(request, f"Dismissed {counted(dismissed, 'case')}.")
    if skipped := len(chosen) - dismissed:
        reasons = "already decided, in someone else's hands, or about an account with a decision in force"
        messages.error(request, f"Skipped {counted(skipped, 'case')}: {reasons}.")
    return redirect("review-queue", project.slug)
