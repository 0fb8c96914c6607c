from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.annotation.services.blindness import record_seen
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.corpus.queries import item_or_404
from apps.jobs.queries import panel
from apps.projects.access import Request, project_view
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role
from apps.quality.serving import gold, queries, ranking, services
from apps.quality.serving.forms import AddGoldForm, GoldShareForm, ServingForm

_PAGE_SIZE = 50


@project_view(Role.MANAGER)
def serving(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    form = ServingForm(project, request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            services.change_serving(actor=request.user, project=project, **form.arguments())
            messages.success(request, "Saved.")
            return redirect("serving", project.slug)
    key = ranking.ordering_question(project).key
    scores = queries.scores_by_share(project.about(key)) if project.serves_uncertain else []
    context = {"form": form, "scores": scores, "key": key, "panel": panel(project, "rank")}
    return render(request, "quality/serving.html", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def gold_items(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    items = Item.objects.filter(project=project, is_gold=True).select_related("final").order_by("pk")
    page = Paginator(items, _PAGE_SIZE).get_page(request.GET.get("page"))
    record_seen(actor=request.user, project=project, items=list(page))
    sources = gold.candidates(project).values_list("source").annotate(n=Count("pk")).order_by("source")
    context = {"page": page, "rows": queries.gold_results(project, list(page)), "sources": sources}
    return render(request, "quality/gold.html", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@require_POST
def add_gold(request: Request, project: Project) -> HttpResponse:
    form = AddGoldForm(request.POST)
    if not form.is_valid():
        raise Refused(f"Choose a kind of final, and from 1 to {gold.MOST_AT_ONCE} items.")
    added = gold.add_at_random(actor=request.user, project=project, **form.cleaned_data)
    messages.success(request, f"Made gold of {counted(added, 'item')}.")
    return redirect("gold", project.slug)


@project_view(Role.MANAGER)
@require_POST
def set_gold_share(request: Request, project: Project) -> HttpResponse:
    form = GoldShareForm(request.POST)
    if not form.is_valid():
        raise Refused("The share must be a whole number from 0 to 100.")
    gold.set_share(actor=request.user, project=project, **form.cleaned_data)
    messages.success(request, "Saved.")
    return redirect("gold", project.slug)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@require_POST
def mark_gold(request: Request, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    gold.mark(actor=request.user, project=project, item_id=item.pk, is_gold=bool(request.POST.get("is_gold")))
    return redirect("gold", project.slug) if "listed" in request.POST else redirect("item", project.slug, item.pk)
