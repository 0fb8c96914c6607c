from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from apps.jobs import queries, services
from apps.jobs.models import Job
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role


def _panel(request: Request, project: Project, notice: str = "") -> HttpResponse:
    panel = queries.panel(project, request.GET.get("names", ""))
    response = render(request, "jobs/_panel.html", {"panel": panel, "job_notice": notice})
    if request.GET.get("active", "") != panel.active_ids:
        # Parts of the page that show a job's results listen for this.
        trigger_client_event(response, "jobs-changed")
    return response


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def jobs(request: Request, project: Project) -> HttpResponse:
    return _panel(request, project)


@project_view(Role.MANAGER)
@require_POST
def cancel(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, project=project, pk=job_id)
    services.cancel(actor=request.user, job=job)
    too_late = job.state in (Job.State.DONE, Job.State.FAILED)
    return _panel(request, project, f"“{job}” had already ended, so it was not cancelled." if too_late else "")


@project_view(Role.MANAGER)
@require_POST
def retry(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, project=project, pk=job_id)
    services.retry(
        actor=request.user, job=job, with_remedy="remedy" in request.POST, choice=request.POST.get("choice", "")
    )
    return _panel(request, project)
