from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.annotation.services.blindness import record_seen
from apps.core.errors import Refused
from apps.core.forms import cleaned
from apps.core.wording import joined
from apps.corpus.queries import item_or_404, usable_finals
from apps.jobs.queries import panel
from apps.projects.access import Request, about_one_question, project_view, question_url
from apps.projects.models import Project, Role
from apps.quality.doubts import queries, services
from apps.quality.models import OutOfFold
from apps.questions import answers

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


def _row(project: Project, doubt: queries.CurrentDoubt) -> dict[str, object]:
    """With several questions, the rest of the final too, since a ruling stands for all of it."""
    if not project.has_several_questions:
        return {"doubt": doubt}
    final, accepted = doubt.final.answer, queries.if_accepted(project, doubt)
    others = [each for each in project.about_each() if each.question.key in final.keys() - {project.question.key}]
    dropped = [key for key in final if accepted is not None and key not in accepted]
    return {"doubt": doubt, "others": others, "may_accept": accepted is not None, "dropped": joined(dropped)}


def _list(request: Request, project: Project, **more: object) -> HttpResponse:
    if not queries.has_tagger(project):
        return render(request, "quality/doubts/no_tagger.html")
    kind, doubts = project.question.kind, queries.current_doubts(project)
    shows_confirmed = request.GET.get("show") == "confirmed"
    shown = [each for each in doubts if each.is_open != shows_confirmed]
    page = Paginator(shown, _PER_PAGE).get_page(request.GET.get("page"))
    record_seen(actor=request.user, project=project, items=[each.item for each in page], discussed=True)
    open_count = sum(each.is_open for each in doubts)
    context = {
        "kind": kind,
        "page": page,
        "rows": [_row(project, each) for each in page],
        "shows_confirmed": shows_confirmed,
        "open_count": open_count,
        "confirmed_count": len(doubts) - open_count,
        "checked": OutOfFold.objects.filter(question=project.question).count(),
        "has_finals": usable_finals(project).exists(),
        "recipe": queries.recipe(project),
        "form": SearchForm(),
        "panel": panel(project, "doubts"),
    }
    return render(request, "quality/doubts/list.html", context | more)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@never_cache
@about_one_question
def doubts(request: Request, project: Project) -> HttpResponse:
    return _list(request, project)


@project_view(Role.MANAGER)
@require_POST
@about_one_question
def search(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    form = SearchForm(request.POST)
    if not form.is_valid():
        raise Refused("Choose a score and a number of folds from those offered.")
    services.start_search(actor=request.user, project=project, **form.cleaned_data)
    return redirect(question_url("doubts", project))


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@require_POST
@about_one_question
def dismiss(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, form = item_or_404(project, item_id), DismissalForm(request.POST)
    if not form.is_valid():
        raise Refused("Nothing was saved. Reload the page and try again.")
    revision, restore = form.cleaned_data["revision"], form.cleaned_data["restore"]
    services.dismiss(actor=request.user, project=project, item_id=item.pk, revision=revision, dismissed=not restore)
    if not request.htmx:
        return redirect(question_url("doubts", project))
    return _list(request, project, last=item, was_restored=restore)


@project_view(Role.ADJUDICATOR)
@require_POST
@about_one_question
def accept(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, revision = item_or_404(project, item_id), cleaned(DismissalForm(request.POST))["revision"]
    ruling = services.accept(actor=request.user, project=project, item_id=item.pk, revision=revision)
    stored = ruling.answer or {}
    dropped = joined(key for key in ruling.replaced or () if key not in stored)
    message = f"Settled “{project.question.key}” of item {item.key} as {answers.describe(stored, project)}."
    messages.success(request, f"{message} That rules out {dropped}." if dropped else message)
    return redirect(question_url("doubts", project))
