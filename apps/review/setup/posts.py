"""The pages on which an import of posts is previewed and undone."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.projects.access import Request
from apps.projects.models import Project, Role
from apps.review.access import review_view
from apps.review.data import importing
from apps.review.data.posts import undoing


@review_view(Role.MANAGER)
def undo_import(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = Job.objects.filter(project=project, name=importing.JOB, pk=job_id).first()
    if not job:
        messages.error(request, "This project has no such import.")
        return redirect("setup-data", project.slug)
    try:
        if request.POST.get("confirmed"):
            undoing.start_undo(actor=request.user, project=project, job=job)
            return redirect("setup-data", project.slug)
        undoing.check_undo(actor=request.user, project=project, job=job)
    except Refused as refusal:
        return render(request, "review/setup/undo.html", {"job": job, "refusal": str(refusal)})
    return render(request, "review/setup/undo.html", {"job": job, **undoing.effects(job)})
