from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.core.wording import counted
from apps.corpus.queries import usable_finals
from apps.jobs.models import Job
from apps.jobs.queries import panel
from apps.projects.access import Request, about_one_question, project_view, question_url
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role
from apps.taggers import catalogue, choosing, overview, queries, services
from apps.taggers.forms import TrainingForm
from apps.taggers.lessons import VERSION_PANELS

_COMPARED = 6


@project_view(Role.MANAGER)
@about_one_question
def taggers(request: Request, project: Project) -> HttpResponse:
    chosen = request.POST.get("tagger")
    forms = [
        TrainingForm(tagger, queries.bases_for(project, tagger), request.POST if tagger.name == chosen else None)
        for tagger in catalogue.for_question(project.question)
    ]
    for form in forms:
        if form.is_valid():
            with refusals_shown_on(form):
                services.start_training(
                    actor=request.user,
                    project=project,
                    tagger=form.tagger.name,
                    base=form.cleaned_data["base"],
                    settings=form.settings(),
                    then_prelabel=True,
                )
                return redirect(question_url("taggers", project))
    active = queries.active_version(project)
    context = {
        "forms": forms,
        "active": active,
        "version_panels": VERSION_PANELS,
        "can_refit": active and catalogue.named(active.tagger).embeds,
        "missing": active and catalogue.named(active.tagger).fault,
        "versions": queries.versions(project),
        "awaiting": (queries.awaiting_prelabel(active) if active else queries.without_final(project)).count(),
        "finals": usable_finals(project).count(),
        "lacking": queries.finals_lacking(project),
        "overview": overview.of(project.question),
        "panel": panel(project, f"{choosing.SHOW_JOB},{choosing.DELETE_JOB},refit,train,prelabel,check"),
    }
    return render(request, "taggers/list.html", context)


@project_view(Role.MANAGER)
def version(request: Request, project: Project, number: int) -> HttpResponse:
    shown = get_object_or_404(queries.versions(project), number=number)
    if shown.is_prompted:
        return redirect("prompt-version", project.slug, number)
    request.project = shown.focused_project
    context = {
        "version": shown,
        "since": queries.scores_since_training(shown),
        "gaps": [*filter(None, [catalogue.named(shown.tagger).fault]), *queries.type_gaps(shown)],
        "settings": queries.titled_settings(shown),
        "version_panels": VERSION_PANELS,
    }
    return render(request, "taggers/version.html", context)


@project_view(Role.MANAGER)
@about_one_question
def compare(request: Request, project: Project) -> HttpResponse:
    chosen = request.GET.getlist("version")
    wanted = [each for each in queries.versions(project).reverse() if not chosen or str(each.number) in chosen]
    shown = wanted[-_COMPARED:]
    by_label = [{row["label"]: row for row in (each.scores or {}).get("labels", [])} for each in shown]
    context = {
        "versions": shown,
        "settings": [queries.titled_settings(each) for each in shown],
        "same_finals": len({each.fingerprint for each in shown}) == 1,
        "rows": [(label, [rows.get(label) for rows in by_label]) for label in queries.trained_labels(project.question)],
    }
    return render(request, "taggers/compare.html", context)


@project_view(Role.MANAGER)
@require_POST
def activate(request: Request, project: Project, number: int) -> HttpResponse:
    chosen = get_object_or_404(queries.versions(project), number=number)
    services.activate_version(actor=request.user, version=chosen)
    awaiting = queries.awaiting_prelabel(chosen).count()
    advice = f" Pre-label to bring {counted(awaiting, 'item')} up to date with it." if awaiting else ""
    messages.success(request, f"{chosen} is the active tagger.{advice}")
    return redirect(question_url("taggers", chosen.focused_project))


@project_view(Role.MANAGER)
@require_POST
@about_one_question
def prelabel(request: Request, project: Project) -> HttpResponse:
    services.start_prelabelling(actor=request.user, project=project)
    return redirect(question_url("taggers", project))


@project_view(Role.MANAGER)
@require_POST
@about_one_question
def show(request: Request, project: Project) -> HttpResponse:
    mode, _, tagger = request.POST.get("show", "").partition(":")
    return _after(
        request, project, choosing.start_showing(actor=request.user, project=project, mode=mode, tagger=tagger)
    )


@project_view(Role.MANAGER)
@require_POST
@about_one_question
def delete(request: Request, project: Project) -> HttpResponse:
    tagger = request.POST.get("tagger", "")
    return _after(request, project, choosing.start_deleting(actor=request.user, project=project, tagger=tagger))


def _after(request: Request, project: Project, job: Job) -> HttpResponse:
    if not job.is_active:
        messages.success(request, job.message)
    return redirect(question_url("taggers", project))
