from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.archiving import scrubbing, services
from apps.archiving.deleting import DEPENDENTS, TABLES, WARNINGS
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.queries import state_counts
from apps.jobs.models import ACTIVE, Job, Queue
from apps.projects.access import Request, project_view, projects_of
from apps.projects.models import Project, Role


@project_view(Role.MANAGER)
def archive(request: Request, project: Project) -> HttpResponse:
    if (wanted := request.POST.get("archived")) in ("yes", "no"):
        services.set_archived(actor=request.user, project=project, is_archived=wanted == "yes")
        messages.success(request, f"“{project}” is {'archived' if project.is_archived else 'open for work again'}.")
        return redirect("home") if project.is_archived else redirect("overview", project.slug)
    return render(request, "archiving/archive.html")


@project_view(Role.MANAGER)
def delete(request: Request, project: Project) -> HttpResponse:
    obstacle, error = services.obstacle(project), ""
    if request.method == "POST" and not obstacle:
        try:
            is_gone = services.delete_project(actor=request.user, project=project, typed=request.POST.get("slug", ""))
            return _report(request, project, is_gone=is_gone)
        except Refused as refusal:
            error = str(refusal)
    counts = {"item": state_counts(project).total()} | {
        table.noun: table.model.objects.filter(table.counted or Q(), project=project).count()
        for table in TABLES
        if table.noun
    }
    context = {
        "obstacle": obstacle,
        "error": error,
        "counts": [counted(number, noun) for noun, number in counts.items() if number],
        "jobs": Job.objects.filter(project=project, state__in=ACTIVE).exclude(queue=Queue.PREVIEWS).count(),
        "warnings": [sentence for say in (*WARNINGS, *DEPENDENTS) if (sentence := say(project))],
        "has_copies": bool(scrubbing.copies()),
    }
    return render(request, "archiving/delete.html", context)


@require_POST
def finish(request: Request, project_id: int) -> HttpResponse:
    if project := projects_of(request.user, being_deleted=True).filter(pk=project_id).first():
        return _report(request, project, is_gone=services.resume_deletion(actor=request.user, project=project))
    return redirect("home")


def _report(request: Request, project: Project, *, is_gone: bool) -> HttpResponse:
    state = "deleted" if is_gone else "closed to everyone, and a job is deleting the rest of it"
    messages.success(request, f"“{project}” is {state}.")
    return redirect("home")
