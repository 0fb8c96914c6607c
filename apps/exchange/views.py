from collections import Counter

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import Person
from apps.corpus.queries import set_apart_count, state_counts
from apps.exchange import exporting, services, uploading
from apps.exchange.forms import ExportForm, RosterForm
from apps.exchange.selection import EVERYTHING
from apps.exchange.withholding import withheld_count
from apps.formats import registry
from apps.formats.controls import on_a_page
from apps.projects.access import Request, project_view
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role

_PEOPLE_SHOWN = 1000


@project_view(Role.MANAGER)
def roster(request: Request, project: Project) -> HttpResponse:
    form, asks_for_sheet = RosterForm(request.POST or None, request.FILES or None), bool(request.POST.get("sheet"))
    if form.is_valid():
        content, sheet = form.cleaned_data["roster"], form.cleaned_data["sheet"]
        try:
            size = services.import_roster(actor=request.user, project=project, content=content, sheet=sheet)
        except Refused as refusal:
            asks_for_sheet |= services.ROSTER_SHEET in str(refusal)
            form.add_error(None, on_a_page(str(refusal), [services.ROSTER_SHEET]))
        else:
            messages.success(request, f"The roster has {counted(size, 'person,people')}. Now import the texts.")
            upload = uploading.waiting(project).first()
            return redirect("import-preview", project.slug, upload.pk) if upload else redirect("import", project.slug)
    people = Person.objects.filter(project=project).order_by("name")
    context = {"form": form, "asks_for_sheet": asks_for_sheet, "people": people[:_PEOPLE_SHOWN], "size": people.count()}
    return render(request, "exchange/roster.html", context)


@project_view(Role.MANAGER)
def export_items(request: Request, project: Project) -> HttpResponseBase:
    project.require_question()
    form, losses, matching = ExportForm(project, request.POST or None), None, None
    if form.is_valid():
        with refusals_shown_on(form):
            options, project = form.options(), project.about(form.cleaned_data.get("question"))
            if "config" in request.POST:
                config = exporting.label_studio_config(actor=request.user, project=project)
                headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}-config.xml")}
                return HttpResponse(config, content_type="application/xml; charset=utf-8", headers=headers)
            if options["selection"] != EVERYTHING:
                matching = exporting.count_items(project, options["selection"], options["finals_only"])
            if matching != 0 and "check" in request.POST:
                losses = list(exporting.losses(actor=request.user, project=project, **options).items())
            elif matching != 0:
                format, content = registry.WRITABLE[options["format"]], form.cleaned_data["content"]
                chunks = exporting.export(actor=request.user, project=project, notes=Counter(), **options)
                question = f"-{project.focus.key}" if project.focus else ""
                name = f"{project.slug}{question}-{content}{'-filtered' if matching else ''}.{format.extension}"
                headers = {"Content-Disposition": content_disposition_header(True, name)}
                return StreamingHttpResponse(chunks, content_type=format.content_type, headers=headers)
    counts, set_apart = state_counts(project), set_apart_count(project)
    context = {"form": form, "total": counts.total(), "finals": counts["final"] - set_apart, "set_apart": set_apart}
    context |= {"losses": losses, "matching": matching, "withheld": withheld_count(project)}
    context["set_apart_labels"] = [name for each in project.question_list for name in each.set_apart_labels]
    return render(request, "exchange/export.html", context)
