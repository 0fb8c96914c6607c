from dataclasses import replace
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.core.files.storage import default_storage
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.core.wording import joined
from apps.corpus.models import Item, Person
from apps.exchange import services, uploading
from apps.exchange.importing import remembering
from apps.exchange.importing.forms import ImportForm, UploadForm
from apps.exchange.importing.head import head_of
from apps.exchange.importing.mapping_form import CHANGED
from apps.exchange.importing.options import ImportOptions, formats_for
from apps.exchange.importing.preview import Preview, preview
from apps.exchange.models import Upload
from apps.exchange.undoing import services as undoing
from apps.exchange.undoing.queries import allows_agreement, latest_imports, undo_effects
from apps.formats import headers
from apps.formats.controls import on_a_page
from apps.formats.workbooks.sheet import previewed_once
from apps.jobs import folders
from apps.jobs.models import Job
from apps.jobs.queries import panel
from apps.projects.access import Gone, Request, project_view
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role

_LISTED = 10
_GENERAL_FORMATS = ("csv", "xlsx", "parquet", "jsonl", "text")  # the others are annotation tools' own


@project_view(Role.MANAGER)
def import_items(request: Request, project: Project) -> HttpResponse:
    if not project.preset.has_items:
        project.require_question()
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with refusals_shown_on(form):
            upload = uploading.keep_upload(actor=request.user, project=project, files=form.cleaned_data["file"])
            return redirect("import-preview", project.slug, upload.pk)
    fitting = formats_for(project)
    imports = latest_imports(project, _LISTED)
    context = {
        "form": form,
        "tools": joined((each.title for each in fitting if each.name not in _GENERAL_FORMATS), "or"),
        "panel": panel(project, f"{services.JOB},{undoing.JOB}"),
        "imports": imports,
        "remembered": remembering.latest(project),
        "waiting": uploading.waiting(project).select_related("job")[:_LISTED],
        "days_kept": uploading.DAYS_KEPT,
        "brings_agreement": bool(imports) and allows_agreement(project, imports[0][0]),
        "has_items": Item.objects.filter(project=project).exists(),
        "roster_size": Person.objects.filter(project=project).count(),
    }
    return render(request, "exchange/import.html", context)


def _upload(project: Project, upload_id: int) -> Upload:
    if upload := Upload.objects.select_related("job").filter(project=project, pk=upload_id).first():
        return upload
    raise Gone("This file has been imported or discarded, or has expired. The Import page lists what imports added.")


def _settle(form: ImportForm, project: Project, head: Path, name: str) -> ImportOptions:
    def options(given: dict[str, Any]) -> ImportOptions:
        return remembering.recalled(project, ImportOptions(**given, **form.identities(), file_name=name))

    return options(form.settle(lambda given: replace(options(given), may_guess=True).propose(head, project)))


@project_view(Role.MANAGER)
def preview_upload(request: Request, project: Project, upload_id: int) -> HttpResponse:
    upload = _upload(project, upload_id)
    if not default_storage.exists(upload.file):
        messages.error(request, services.FILE_IS_GONE)
        return redirect("import", project.slug)
    data = request.POST if request.method == "POST" else request.GET
    is_reopened = upload.job and request.method != "POST" and not data
    form = ImportForm(project, data, ImportOptions.of_job(upload.job.arguments) if upload.job and is_reopened else None)
    with folders.borrowed_file(upload.file) as path, head_of(path) as head, previewed_once():
        options = _settle(form, project, head, upload.name)
        if request.method == "POST" and not form.is_as_shown:
            form.add_error(None, CHANGED)
        if request.method == "POST" and form.is_valid() and not (form.proposal and form.doubt):
            with refusals_shown_on(form):
                services.import_upload(actor=request.user, project=project, upload=upload, options=options)
                return redirect("import", project.slug)
        if form.doubt or form.problem:
            shown = Preview(options, problem="" if form.doubt else form.problem, doubt=form.doubt)
        else:
            shown = preview(request.user, project, head, options, is_cut=head != path)
        shown.refusal = [upload.job.message, *upload.job.details] if upload.job else []
        form.fit_to(shown, headers.sheets_of(head))
    # The import itself may have met further names, beyond the rows of the preview.
    remedy = upload.job.remedy if upload.job and upload.job.remedy else {}
    questions = form.questions([*shown.people.in_doubt, *remedy.get("arguments", {}).get("logins", ())])
    asked = dict(questions)
    context = {
        "questions": questions,
        "is_unanswered": form.doubt or not all(asked.values()),
        "remarks": [
            *(shown.people.remark(name) for name in shown.people.usernames if name not in asked),
            *map(on_a_page, shown.remarks),
        ],
        "notes": [(on_a_page(note), count) for note, count in shown.notes if count],
        "upload": upload,
        "form": form,
        "preview": shown,
        "problem": on_a_page(shown.problem),
        "bad_rows": [on_a_page(str(row)) for row in shown.bad_rows],
    }
    return render(request, "exchange/preview.html", context)


@project_view(Role.MANAGER)
@require_POST
def discard_upload(request: Request, project: Project, upload_id: int) -> HttpResponse:
    uploading.discard_upload(actor=request.user, project=project, upload=_upload(project, upload_id))
    return redirect("import", project.slug)


@project_view(Role.MANAGER)
@require_POST
def forget_mapping(request: Request, project: Project) -> HttpResponse:
    remembering.forget(actor=request.user, project=project)
    messages.success(request, "The mapping is forgotten. The next file’s columns are told from the file.")
    return redirect("import", project.slug)


@project_view(Role.MANAGER)
def undo_import(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, project=project, name=services.JOB, pk=job_id)
    try:
        if request.POST.get("confirmed"):
            undoing.start_undo(actor=request.user, project=project, job=job)
            return redirect("import", project.slug)
        undoing.check_undo(actor=request.user, project=project, job=job)
    except Refused as refusal:
        return render(request, "exchange/undo.html", {"job": job, "refusal": str(refusal)})
    return render(request, "exchange/undo.html", {"job": job, "goes": undo_effects(project, job)})
