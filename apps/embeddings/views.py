from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.corpus.queries import item_or_404
from apps.embeddings import refitting, services, similar
from apps.jobs.models import Job
from apps.jobs.recovery import served_queues
from apps.projects.access import Request, about_one_question, project_view, question_url
from apps.projects.exposure_limits import limit_reached
from apps.projects.models import Project, Role

_SHOWN = 5


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def similar_items(request: Request, project: Project, item_id: int) -> HttpResponse:
    """A part of the item's page or of the adjudicator's desk, which fetch it only when asked. A POST embeds."""
    item, finals_only = item_or_404(project, item_id), bool(request.GET.get("finals"))
    if request.method == "POST":
        services.start_embedding(actor=request.user, project=project)
    if not request.htmx:
        return redirect("item", project.slug, item.pk)
    context: dict[str, object] = {"item": item, "finals_only": finals_only, "is_open": True}
    job = Job.objects.filter(project=project, name=services.JOB).order_by("pk").last()
    is_awaited = request.method == "POST" or bool(request.GET.get("waiting"))
    if job and job.is_active and is_awaited:
        context |= {"waiting": job, "has_worker": job.queue in served_queues()}
    elif limit_reached(request.user, project):
        context["limit_reached"] = True
    else:
        found = similar.find(project, item, count=_SHOWN, finals_only=finals_only)
        found = similar.shown_to(request.user, project, found)
        context |= {"found": found, "job": job if found.missing else None}
    return render(request, "embeddings/_similar.html", context)


@project_view(Role.MANAGER)
@require_POST
@about_one_question
def set_refitting(request: Request, project: Project) -> HttpResponse:
    version = refitting.set_refitting(actor=request.user, project=project, is_on=bool(request.POST.get("is_on")))
    state = "is refitted as finals arrive" if version.is_refitted else "stays as it is"
    messages.success(request, f"{version} {state}.")
    return redirect(question_url("taggers", project))
