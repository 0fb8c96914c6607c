"""Reading, editing and comparing the guidelines."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.core.word_diff import DiffPassage, changed_passages
from apps.projects.access import Request, project_view
from apps.projects.forms import GuidelinesForm, refusals_shown_on
from apps.projects.models import GuidelinesRevision, Project, Role
from apps.projects.services import guidelines as services

_REVISIONS_PER_PAGE = 50


def _passages(project: Project, since: int, text: str) -> list[DiffPassage]:
    earlier = GuidelinesRevision.objects.filter(project=project, number=since).first()
    return changed_passages(earlier.text if earlier else "", text)


def _number(given: str, project: Project) -> int:
    """A revision's number from a request, or 0."""
    return min(int(given), project.guidelines_revision) if given.isdecimal() and len(given) < 10 else 0


def _outline(project: Project) -> str:
    """A heading for each question and label, in place of a blank page."""
    level, passages = "###" if project.has_several_questions else "##", []
    for question in project.asked_questions:
        if project.has_several_questions:
            passages.append(f"## {question.prompt}")
        passages += [f"{level} {label.name}\n\n{label.description}".strip() for label in question.offered_labels]
    return "\n\n".join(passages)


@project_view()
def guidelines(request: Request, project: Project) -> HttpResponse:
    revisions = GuidelinesRevision.objects.filter(project=project, number=project.guidelines_revision)
    return render(request, "projects/guidelines.html", {"revision": revisions.select_related("by").first()})


@project_view(Role.MANAGER)
def edit(request: Request, project: Project) -> HttpResponse:
    form = GuidelinesForm(request.POST or None, initial={"text": project.guidelines or _outline(project)})
    if request.htmx:
        return render(request, "projects/_prose.html", {"source": request.POST.get("text", "")})
    if form.is_valid():
        with refusals_shown_on(form):
            based_on = request.POST.get("based_on", "")
            if services.write_guidelines(actor=request.user, project=project, based_on=based_on, **form.cleaned_data):
                messages.success(request, f"Guidelines saved as revision {project.guidelines_revision}.")
            else:
                messages.success(request, "The text is unchanged, so there is no new revision.")
            return redirect("guidelines", project.slug)
    return render(request, "projects/edit_guidelines.html", {"form": form})


@project_view()
def history(request: Request, project: Project) -> HttpResponse:
    revisions = GuidelinesRevision.objects.filter(project=project).select_related("by").defer("text")
    page = Paginator(revisions.order_by("-number"), _REVISIONS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "projects/guidelines_history.html", {"page": page})


@project_view()
def revision(request: Request, project: Project, number: int) -> HttpResponse:
    shown = get_object_or_404(GuidelinesRevision.objects.select_related("by"), project=project, number=number)
    context = {"revision": shown, "passages": _passages(project, number - 1, shown.text)}
    return render(request, "projects/guidelines_revision.html", context)


@project_view(Role.MANAGER)
@require_POST
def restore(request: Request, project: Project, number: int) -> HttpResponse:
    get_object_or_404(GuidelinesRevision, project=project, number=number)
    if services.restore_guidelines(actor=request.user, project=project, number=number):
        messages.success(request, f"Revision {number} is in force again, as revision {project.guidelines_revision}.")
    else:
        messages.success(request, f"The guidelines in force already read as revision {number} does.")
    return redirect("guidelines", project.slug)


@project_view()
def changes(request: Request, project: Project) -> HttpResponse:
    """The changes since a revision, for the notice on the labelling page."""
    passages = _passages(project, _number(request.GET.get("since", ""), project), project.guidelines)
    return render(request, "projects/_changes_unfolded.html", {"passages": passages})


@project_view()
@require_POST
def mark_read(request: Request, project: Project) -> HttpResponse:
    services.mark_read(actor=request.user, project=project, number=_number(request.POST.get("number", ""), project))
    return render(request, "projects/_changes_read.html") if request.htmx else redirect("guidelines", project.slug)
