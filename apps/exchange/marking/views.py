from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.core.errors import Refused
from apps.exchange.importing.model_names import looks_like_a_model
from apps.exchange.marking import queries, services
from apps.jobs.queries import panel
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role

_PER_PAGE = 50


@project_view(Role.MANAGER)
def models(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    try:
        if request.method == "POST":
            start = services.start_undo if "undo" in request.POST else services.start_marking
            services.run_here(start(actor=request.user, project=project, name=_name(request.POST.get("name", ""))))
            return redirect("annotators-models", project.slug)
        if name := _name(request.GET.get("name", "")):
            return render(request, "exchange/mark_model.html", {"preview": queries.preview(project, name)})
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("annotators-models", project.slug)
    names = queries.imported_annotators(project).values_list("username", flat=True)
    rows = sorted(((name, looks_like_a_model(name)) for name in names), key=lambda row: not row[1])
    context = {
        "page": Paginator(rows, _PER_PAGE).get_page(request.GET.get("page")),
        "markings": queries.markings(project),
        "panel": panel(project, f"{services.JOB},{services.UNDO_JOB}"),
    }
    return render(request, "exchange/models.html", context)


def _name(given: str) -> str:
    return given.replace("\0", "")  # which PostgreSQL cannot look for
