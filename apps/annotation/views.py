import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.http import Http404, HttpResponse, HttpResponseNotFound
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.annotation import queries
from apps.annotation.models import Lease
from apps.annotation.services import answers, drafts, leases
from apps.corpus.answers import kind_of
from apps.corpus.models import Item
from apps.corpus.queries import item_or_404
from apps.formats.records import Answer
from apps.projects.access import Request, View, project_view
from apps.projects.care import limit_reached
from apps.projects.models import Project, Role
from apps.projects.presets import PRESETS

_GONE = "This item has been removed from the project. Open the Label tab for the next one."


class Place(forms.Form):
    """Where the annotator is. The page carries its own counts, because counting would scan the project."""

    done = forms.IntegerField(min_value=0, max_value=2**62, required=False)
    total = forms.IntegerField(min_value=0, max_value=2**62, required=False)
    based_on = forms.IntegerField(min_value=0, max_value=2**62, required=False)
    submissions = forms.IntegerField(min_value=0, max_value=2**62, required=False)

    def __init__(self, request: Request) -> None:
        super().__init__(request.POST or request.GET)
        self.is_valid()

    def number(self, name: str) -> int:
        return self.cleaned_data.get(name) or 0


def _card(
    request: Request,
    project: Project,
    lease: Lease | None,
    ahead: Lease | None = None,
    *,
    status: str = "",
    saved: Answer | None = None,
    added: int = 0,
) -> HttpResponse:
    user, place = request.user, Place(request)
    if request.htmx and place.number("total"):
        done, total = place.number("done") + added, place.number("total")
    else:
        done = queries.answered_count(user, project)
        total = done + queries.waiting_count(user, project)
    context: dict[str, Any] = {
        "lease": lease,
        "ahead": ahead,
        "previous": queries.lease_before(user, project, lease),
        "done": done,
        "total": max(total, done + (lease.state == Lease.State.HELD)) if lease else done,
        "status": status,
        "just_saved": saved,
        "question": PRESETS[project.task].question,
        "kind": kind_of(project),
    }
    if lease is None:
        context["limit_reached"] = limit_reached(user, project)
        context["round"] = queries.open_round(project)
        context["quota_met"] = queries.quota_left(user, project) == 0
        context["skipped"] = leases.skipped_and_open(user, project).count()
        context["has_items"] = Item.objects.filter(project=project).exists()
    elif lease.state == Lease.State.ANSWERED:
        context["own"] = queries.own_annotation(user, lease.item)
        context["rework"] = queries.open_rework(user, lease.item)
        context["frozen"] = queries.why_frozen(user, lease.item)
    if lease and not context.get("frozen"):
        context["draft"] = lease.draft
    return render(request, "annotation/_card.html" if request.htmx else "annotation/label.html", context)


def _next_card(request: Request, project: Project, **news: Any) -> HttpResponse:
    return _card(request, project, *leases.serve_with_next(actor=request.user, project=project), **news)


def _on_item(view: Callable[[Request, Project, Item], HttpResponse]) -> View:
    """Swap the URL's id for its item, which may have gone with an undone import while it was on the desk."""

    @wraps(view)
    def fetched(request: Request, project: Project, item_id: int) -> HttpResponse:
        try:
            item = item_or_404(project, item_id)
        except Http404:
            if not request.htmx:
                raise
            return HttpResponseNotFound(_GONE, content_type="text/plain; charset=utf-8")
        return view(request, project, item)

    return fetched


@project_view(Role.ANNOTATOR)
@never_cache
def label(request: Request, project: Project) -> HttpResponse:
    return _next_card(request, project)


@project_view(Role.ANNOTATOR)
@never_cache
@_on_item
def revisit(request: Request, project: Project, item: Item) -> HttpResponse:
    return _card(request, project, get_object_or_404(Lease, item=item, annotator=request.user))


@project_view(Role.ANNOTATOR)
@require_POST
@_on_item
def submit(request: Request, project: Project, item: Item) -> HttpResponse:
    based_on = Place(request).number("based_on")
    answer = kind_of(project).from_form(request.POST)
    saved = answers.submit(actor=request.user, project=project, item_id=item.pk, answer=answer, based_on=based_on)
    if saved.is_late:
        return _next_card(request, project, status="Saved, but not counted: the item had closed", added=not based_on)
    return _next_card(request, project, status="Saved", saved=saved.answer, added=not based_on)


@project_view(Role.ANNOTATOR)
@require_POST
@_on_item
def draft(request: Request, project: Project, item: Item) -> HttpResponse:
    drafts.keep(
        actor=request.user,
        project=project,
        item_id=item.pk,
        answer=kind_of(project).from_form(request.POST),
        decided=[int(index) for index in re.findall(r"[0-9]{1,9}", request.POST.get("decided", ""))],
        submissions=Place(request).number("submissions"),
    )
    return HttpResponse(status=204)


@project_view(Role.ANNOTATOR)
@require_POST
@_on_item
def skip(request: Request, project: Project, item: Item) -> HttpResponse:
    leases.skip(actor=request.user, project=project, item_id=item.pk)
    return _next_card(request, project, status="Kept" if "keeps" in request.POST else "Skipped")


@project_view(Role.ANNOTATOR)
@require_POST
@_on_item
def flag(request: Request, project: Project, item: Item) -> HttpResponse:
    answers.flag(actor=request.user, project=project, item_id=item.pk, text=request.POST.get("text", ""))
    return HttpResponse("Flagged. Now answer or skip")


@project_view(Role.ANNOTATOR)
@require_POST
def bring_back_skipped(request: Request, project: Project) -> HttpResponse:
    leases.bring_back_skipped(actor=request.user, project=project)
    return _next_card(request, project)
