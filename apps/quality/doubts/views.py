from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.annotation.services.blindness import record_seen
from apps.core.errors import Refused
from apps.corpus.queries import item_or_404, usable_finals
from apps.jobs.queries import panel
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role
from apps.quality.doubts import queries, services
from apps.quality.models import OutOfFold

_PER_PAGE = 25


class SearchForm(forms.Form):
    confidence = forms.TypedChoiceField(
        label="Lowest score to list",
        choices=[(score, f"{score:.2f}") for score in (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)],
        coerce=float,
        initial=services.CONFIDENCE,
    )
    folds = forms.TypedChoiceField(choices=[(n, str(n)) for n in (2, 3, 5, 10)], coerce=int, initial=services.FOLDS)


class DismissalForm(forms.Form):
    revision = forms.IntegerField(min_value=0)
    restore = forms.BooleanField(required=False)


def _list(request: Request, project: Project, **more: object) -> HttpResponse:
    kind, doubts = project.question.kind, queries.current_doubts(project)
    shows_confirmed = request.GET.get("show") == "confirmed"
    shown = [each for each in doubts if each.is_open != shows_confirmed]
    page = Paginator(shown, _PER_PAGE).get_page(request.GET.get("page"))
    record_seen(actor=request.user, project=project, items=[each.item for each in page], discussed=True)
    open_count = sum(each.is_open for each in doubts)
    context = {
        "kind": kind,
        "page": page,
        "shows_confirmed": shows_confirmed,
        "open_count": open_count,
        "confirmed_count": len(doubts) - open_count,
        "checked": OutOfFold.objects.filter(project=project).count(),
        "has_finals": usable_finals(project).exists(),
        "recipe": queries.recipe(project),
        "form": SearchForm(),
        "panel": panel(project, "doubts"),
    }
    return render(request, "quality/doubts/list.html", context | more)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@never_cache
def doubts(request: Request, project: Project) -> HttpResponse:
    return _list(request, project)


@project_view(Role.MANAGER)
@require_POST
def search(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    form = SearchForm(request.POST)
    if not form.is_valid():
        raise Refused("Choose a score and a number of folds from those offered.")
    services.start_search(actor=request.user, project=project, **form.cleaned_data)
    return redirect("doubts", project.slug)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@require_POST
def dismiss(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, form = item_or_404(project, item_id), DismissalForm(request.POST)
    if not form.is_valid():
        raise Refused("Nothing was saved. Reload the page and try again.")
    revision, restore = form.cleaned_data["revision"], form.cleaned_data["restore"]
    services.dismiss(actor=request.user, project=project, item_id=item.pk, revision=revision, dismissed=not restore)
    if not request.htmx:
        return redirect("doubts", project.slug)
    return _list(request, project, last=item, was_restored=restore)
