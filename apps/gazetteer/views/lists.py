"""The editor's left side: errors, entries, a sentence to try, and the history."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from apps.core.forms import cleaned
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.gazetteer import conflicts, queries
from apps.gazetteer import inbox as inboxes
from apps.gazetteer.forms import MAX_SENTENCE, EntriesFileForm, PageForm
from apps.gazetteer.services import files, harvesting, tagging
from apps.gazetteer.services.changes import EDITORS, require_editor
from apps.jobs.models import Job
from apps.jobs.queries import panel
from apps.projects.access import Request, View, project_view
from apps.projects.models import Project, Role
from apps.taggers.queries import active_trained, active_version, may_train_first, type_gaps
from apps.taggers.services import start_first_training


def editor_view(view: Callable[..., HttpResponseBase]) -> View:
    @project_view(*EDITORS)
    @wraps(view)
    def in_a_span_project(request: Request, project: Project, **kwargs: Any) -> HttpResponseBase:
        request.project = require_editor(request.user, project)
        return view(request, request.project, **kwargs)

    return in_a_span_project


def is_blind(request: Request) -> bool:
    """Someone who also labels here is shown finals, but no annotator's answer and no prediction on any other item."""
    return Role.ANNOTATOR in request.roles


def _page(request: Request, project: Project, name: str, context: dict[str, Any]) -> HttpResponse:
    version = context["version"] if "version" in context else active_trained(project)
    if version and not request.htmx:
        tagging.warm_up(actor=request.user, version=version)
    jobs = panel(project, "train,prelabel,check,retag-rest,import-gazetteer")
    # What is under way, or else the latest job if it has something to say that the lists do not.
    news = [job for job in jobs.jobs[:1] if job.state != Job.State.DONE or job.name == "import-gazetteer"]
    context |= {
        "version": version,
        "panel": replace(jobs, jobs=[job for job in jobs.jobs if job.is_active] or news),
        "prompted": None if version else active_version(project),
        "may_train": not version and may_train_first(project, request.roles),
    }
    return render(request, f"gazetteer/{name}.html", context)


@editor_view
def inbox(request: Request, project: Project) -> HttpResponse:
    version = active_trained(project)
    found = {"inbox": inboxes.inbox(version, blind=is_blind(request)), "gaps": type_gaps(version)} if version else {}
    return _page(request, project, "inbox", {"version": version, **found})


@editor_view
def entries(request: Request, project: Project) -> HttpResponse:
    form = EntriesFileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        files.start_import(actor=request.user, project=project, content=file, name=file.name, then_retag=True)
        return redirect("entries", project.slug)
    page = cleaned(PageForm(request.GET))
    found, more = queries.search(project, page["q"], page["after"])
    rows = list(zip(found, conflicts.overruled(project, found), strict=True))
    return _page(request, project, "entries", {"entries": found, "rows": rows, "more": more, "form": form, **page})


@editor_view
def try_sentence(request: Request, project: Project) -> HttpResponse:
    item = Item.objects.filter(project=project, pk=cleaned(PageForm(request.GET))["item"]).first()
    if item and is_blind(request) and item.state != Item.State.FINAL:
        messages.error(request, "You also label in this project, so the tagger is shown only on items that are final.")
        item = None
    return _page(
        request, project, "try", {"max_length": MAX_SENTENCE, "sentence": item.text[:MAX_SENTENCE] if item else ""}
    )


@editor_view
def changes(request: Request, project: Project) -> HttpResponse:
    found = queries.changes(project, cleaned(PageForm(request.GET))["after"])
    context = {"changes": found[: queries.PAGE_SIZE], "more": len(found) > queries.PAGE_SIZE}
    return _page(request, project, "changes", context | {"undone": queries.undone(project)})


@editor_view
@require_POST
def train(request: Request, project: Project) -> HttpResponse:
    start_first_training(actor=request.user, project=project)
    return redirect("inbox", project.slug)


@editor_view
@require_POST
def check(request: Request, project: Project) -> HttpResponse:
    tagging.start_check(actor=request.user, project=project)
    return redirect("inbox", project.slug)


@editor_view
@require_POST
def harvest(request: Request, project: Project) -> HttpResponse:
    moved = harvesting.harvest(actor=request.user, project=project)
    if moved and active_trained(project):
        tagging.start_check(actor=request.user, project=project)
    messages.success(request, f"The finals changed {counted(moved, 'entry,entries')}.")
    return redirect("entries", project.slug)


@editor_view
@require_POST
def export(request: Request, project: Project) -> HttpResponseBase:
    headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}-gazetteer.csv")}
    content = files.export(actor=request.user, project=project)
    return StreamingHttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)
