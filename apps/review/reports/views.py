from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.core.errors import Refused
from apps.core.forms import cleaned
from apps.core.wording import counted
from apps.jobs import queries as job_queries
from apps.jobs.models import Job
from apps.jobs.recovery import served_queues
from apps.people.access import is_administrator
from apps.projects.access import Request
from apps.projects.models import Project, Role
from apps.review import servers
from apps.review.access import review_view
from apps.review.cases.views.case import case_or_404
from apps.review.forms import ids_in, name_in
from apps.review.models import Connection, Report
from apps.review.reports import connecting, fetching, pulling
from apps.review.reports.dismissing import dismiss_reports

_SCHEDULES = {0: "Only when someone asks", 5: "Every 5 minutes", 15: "Every 15 minutes", 60: "Every hour"}


class ConnectingForm(forms.Form):
    host = forms.CharField(label="Server")
    every_minutes = forms.IntegerField(min_value=0, max_value=connecting.MOST_MINUTES, label="Schedule")


@review_view(Role.MANAGER)
def server(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        _change_connection(request, project)
        return redirect("setup-server", project.slug)
    try:
        installed, problem = servers.installed(), ""
    except Refused as refusal:
        installed, problem = None, str(refusal)
    connection = Connection.objects.filter(project=project, address=installed.address).first() if installed else None
    minutes = connection.every_minutes if connection else 15
    context = {
        "server": installed,
        "problem": problem,
        "connection": connection,
        "is_administrator": is_administrator(request.user),
        "minutes": minutes,
        "schedules": {minutes: f"Every {counted(minutes, 'minute')}"} | _SCHEDULES,
        "count": Report.objects.filter(project=project).count(),
        "panel": job_queries.panel(project, pulling.JOB),
    }
    return render(request, "review/reports/server.html", context)


def _change_connection(request: Request, project: Project) -> None:
    if action := request.POST.get("stop"):
        connecting.disconnect(actor=request.user, project=project, withdraw_consent=action == "withdraw")
        messages.success(request, "The project does not read the server. The reports that have come stay.")
    else:
        fields = cleaned(ConnectingForm(request.POST))
        installed = connecting.require_installed()
        if not (is_administrator(request.user) or connecting.has_consent(project, installed)):
            raise Refused("The token reads all of the server's reports, so an administrator must opt in.")
        connecting.connect(actor=request.user, project=project, **fields)
        messages.success(request, f"The project reads {installed.host}.")


def _wait_for(job: Job) -> HttpResponse:
    return redirect("server-job", job.project.slug, job.pk)


@review_view(Role.MANAGER, Role.MODERATOR)
@require_POST
def pull(request: Request, project: Project) -> HttpResponse:
    return _wait_for(pulling.start_pull(actor=request.user, project=project))


@review_view(Role.MANAGER)
@require_POST
def take_rules(request: Request, project: Project) -> HttpResponse:
    return _wait_for(fetching.start_rules(actor=request.user, project=project))


@review_view(Role.MODERATOR)
@require_POST
def fetch_and_open(request: Request, project: Project) -> HttpResponse:
    name, reason = name_in(request), request.POST.get("reason", "")
    return _wait_for(fetching.start_opening(actor=request.user, project=project, name=name, reason=reason))


@review_view(Role.MODERATOR)
@require_POST
def fetch_timeline(request: Request, project: Project, case_id: int) -> HttpResponse:
    return _wait_for(fetching.start_timeline(actor=request.user, project=project, case=case_or_404(project, case_id)))


@review_view(Role.MANAGER, Role.MODERATOR)
@never_cache
def wait(request: Request, project: Project, job_id: int) -> HttpResponse:
    """Shown while a job asks the server. Then it leads to the job's result, with its message."""
    job = get_object_or_404(Job, project=project, pk=job_id)
    back = "review-queue" if Role.MODERATOR in request.roles else "setup-server"
    url = reverse("rules" if job.name == fetching.RULES_JOB else back, args=[project.slug])
    is_own = job.name in (fetching.ACCOUNT_JOB, fetching.RULES_JOB) and job.actor == request.user
    if not (is_own or job.name == pulling.JOB):
        return redirect(back, project.slug)
    if job.is_active:
        context = {"job": job, "back": url, "has_worker": job.queue in served_queues()}
        return render(request, "review/reports/waiting.html", context)
    level, result = messages.SUCCESS if job.state == Job.State.DONE else messages.ERROR, job.result or {}
    messages.add_message(request, messages.WARNING if result.get("is_empty") else level, job.message)
    url = reverse("case", args=[project.slug, result["case"]]) if result else url
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


@review_view(Role.MODERATOR)
@require_POST
def dismiss(request: Request, project: Project, case_id: int) -> HttpResponse:
    case, through = case_or_404(project, case_id), max(ids_in(request, "through"), default=0)
    if not (count := dismiss_reports(actor=request.user, project=project, case_id=case.pk, through=through)):
        raise Refused("Nothing was dismissed: those reports have been answered already.")
    messages.success(request, f"Dismissed {counted(count, 'report')}. The decision is as it was.")
    return redirect("review-queue", project.slug)
