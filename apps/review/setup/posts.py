"""The pages on which an import of posts is previewed and undone."""

from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.exchange.importing.head import head_of
from apps.exchange.importing.mapping_form import CHANGED
from apps.formats.doubts import Doubt
from apps.formats.records import FormatError, ReadOptions
from apps.formats.workbooks.sheet import previewed_once
from apps.jobs import folders, uploads
from apps.jobs.models import Job
from apps.projects.access import Gone, Request
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role
from apps.review.access import review_view
from apps.review.data import importing
from apps.review.data.posts import undoing, uploading
from apps.review.models import PostsUpload, Setup
from apps.review.readers.post_columns import ROLE_TITLES, PostRole
from apps.review.setup import previewing
from apps.review.setup.forms import PostsForm

_HOW_TO_READ = ("encoding", "sheet", "date_order", "header_line", "header_rows", "columns")


def receive(request: Request, project: Project, file: IO[bytes], options: dict[str, Any]) -> str:
    """Import a file that leaves nothing to choose, or keep it and return the address of its preview."""
    given = _how_to_read(options)
    with uploads.on_disk(file) as path:
        needs_preview = previewing.needs_preview(path, _read_options(project, given))
    file.seek(0)
    if not needs_preview:
        importing.start_import(actor=request.user, project=project, kind="posts", content=file, **options)
        return ""
    upload = uploading.keep_upload(actor=request.user, project=project, content=file)
    if not str(given.get("sheet")).isdecimal():  # a name may be an account's, which has no place in an address
        given.pop("sheet", None)
    return f"{reverse('setup-preview', args=[project.slug, upload.pk])}?{urlencode(given)}".rstrip("?")


def _how_to_read(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in _HOW_TO_READ if options.get(name) is not None}


def _read_options(project: Project, given: dict[str, Any]) -> ReadOptions:
    return ReadOptions(**_how_to_read(given), remembered=Setup.of(project).posts_mapping)


@review_view(Role.MANAGER)
@never_cache
def preview(request: Request, project: Project, upload_id: int) -> HttpResponse:
    upload = uploading.waiting(project).select_related("job").filter(pk=upload_id).first()
    if not upload or not default_storage.exists(upload.file):
        raise Gone(uploading.GONE)
    data = request.POST if request.method == "POST" else request.GET
    earlier = _how_to_read(upload.job.arguments) if upload.job and not data else None
    with folders.borrowed_file(upload.file) as path, head_of(path) as head, previewed_once():
        form = PostsForm(data, sheets=previewing.sheet_choices(head), earlier=earlier)
        options = form.settle(lambda given: previewing.propose(head, _read_options(project, given)))
        context = _previewed(form, head, _read_options(project, options), is_cut=head != path)
    # The form is posted on each change too, so that no column's name gets into a log of addresses.
    if request.method == "POST" and not request.htmx and form.is_valid() and context.get("preview"):
        with refusals_shown_on(form):
            if not form.is_as_shown:
                raise Refused(CHANGED)
            chosen = _how_to_read(options) | {"skip_bad": "skip_bad" in request.POST}
            uploading.import_upload(actor=request.user, project=project, upload=upload, **chosen)
            return redirect("setup-data", project.slug)
    return render(request, "review/setup/preview.html", {"upload": upload, "form": form, **context})


def _previewed(form: PostsForm, path: Path, options: ReadOptions, *, is_cut: bool) -> dict[str, Any]:
    if form.doubt or form.problem:
        return {}
    form.is_table = previewing.is_table(path, options)
    roles = form.proposal.roles.values() if form.proposal and len(form.proposal.columns) > 1 else PostRole
    if lacking := [ROLE_TITLES[role] for role in (PostRole.ACCOUNT, PostRole.TEXT) if role not in list(roles)]:
        return {"lacking": lacking}
    try:
        shown = previewing.preview(path, options, is_cut=is_cut)
    except FormatError as error:
        form.doubt, form.problem = error if isinstance(error, Doubt) else None, str(error)
        return {}
    return {"preview": shown, "notes": [(note, count) for note, count in shown.notes.items() if count]}


@review_view(Role.MANAGER)
@require_POST
def discard(request: Request, project: Project, upload_id: int) -> HttpResponse:
    if not (upload := PostsUpload.objects.filter(project=project, pk=upload_id).first()):
        raise Gone(uploading.GONE)
    uploading.discard_upload(actor=request.user, project=project, upload=upload)
    return redirect("setup-data", project.slug)


@review_view(Role.MANAGER)
def undo_import(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, project=project, name=importing.JOB, pk=job_id)
    try:
        if request.POST.get("confirmed"):
            undoing.start_undo(actor=request.user, project=project, job=job)
            return redirect("setup-data", project.slug)
        undoing.check_undo(actor=request.user, project=project, job=job)
    except Refused as refusal:
        return render(request, "review/setup/undo.html", {"job": job, "refusal": str(refusal)})
    return render(request, "review/setup/undo.html", {"job": job, **undoing.effects(job)})
