from collections import Counter

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from apps.corpus.models import Item, Person
from apps.corpus.queries import set_apart_finals, state_counts
from apps.exchange import exporting, services
from apps.exchange.access import require_items
from apps.exchange.forms import ExportForm, ImportForm, RosterForm
from apps.formats import registry
from apps.jobs.queries import panel
from apps.projects.access import Request, project_view
from apps.projects.errors import Refused
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role
from apps.projects.templatetags.figures import counted
from apps.review.models import SampledPost


def _turned_away(request: Request, project: Project) -> HttpResponse | None:
    try:
        require_items(request.user, project)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("overview", project.slug)
    return None


@project_view(Role.MANAGER)
def import_items(request: Request, project: Project) -> HttpResponse:
    if elsewhere := _turned_away(request, project):
        return elsewhere
    form = ImportForm(project, request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        with refusals_shown_on(form):
            services.start_import(
                actor=request.user, project=project, content=file, name=file.name, options=form.options()
            )
            return redirect("import", project.slug)
    context = {
        "form": form,
        "panel": panel(project, "import"),
        "has_items": Item.objects.filter(project=project).exists(),
        "roster_size": Person.objects.filter(project=project).count(),
    }
    return render(request, "exchange/import.html", context)


@project_view(Role.MANAGER)
def roster(request: Request, project: Project) -> HttpResponse:
    form = RosterForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            size = services.import_roster(actor=request.user, project=project, content=form.cleaned_data["roster"])
            messages.success(request, f"The roster has {counted(size, 'person,people')}. Now import the texts.")
            return redirect("import", project.slug)
    people = Person.objects.filter(project=project).order_by("name")
    return render(request, "exchange/roster.html", {"form": form, "people": people[:1000], "size": people.count()})


@project_view(Role.MANAGER)
def export_items(request: Request, project: Project) -> HttpResponseBase:
    if elsewhere := _turned_away(request, project):
        return elsewhere
    form, losses = ExportForm(project, request.POST or None), None
    if form.is_valid() and "check" in request.POST:
        losses = list(exporting.losses(actor=request.user, project=project, **form.options()).items())
    elif form.is_valid():
        format, content = registry.WRITABLE[form.cleaned_data["format"]], form.cleaned_data["content"]
        chunks = exporting.export(actor=request.user, project=project, notes=Counter(), **form.options())
        name = f"{project.slug}-{content}.{format.extension}"
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return StreamingHttpResponse(chunks, content_type=format.content_type, headers=headers)
    counts, set_apart = state_counts(project), set_apart_finals(project).count()
    context = {"form": form, "total": counts.total(), "finals": counts["final"] - set_apart, "set_apart": set_apart}
    withheld = SampledPost.objects.filter(item__project=project).count()
    return render(request, "exchange/export.html", {**context, "losses": losses, "withheld": withheld})
