from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.core.forms import whole_number
from apps.projects.access import Gone, Request, project_view
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role
from apps.questionnaire import guards, preview, services
from apps.questionnaire.forms import FileForm, QuestionForm, kind_title, shown_kind
from apps.questions import spec_file
from apps.questions.label_set import scale_order
from apps.questions.models import Question
from apps.questions.spec import check_questions, entry_of


def _question(project: Project, question_id: int) -> Question:
    for question in project.question_list:
        if question.pk == question_id:
            return question
    raise Gone("The project no longer has that question.")


def _done(request: Request, project: Project, changes: services.Changes) -> HttpResponse:
    messages.success(request, str(changes))
    return redirect("questions", project.slug)


def _awaited_labels(project: Project, question: Question) -> list[str]:
    """Those in its condition that no import has brought yet, and that may be misspelt."""
    earlier = [each for each in project.question_list if each.key in question.when]
    return [name for each in earlier for name in question.when[each.key] if name not in each.label_names]


@project_view(Role.MANAGER)
def questions(request: Request, project: Project) -> HttpResponse:
    if not project.preset.has_items:
        project.require_question()
    form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
    if form.is_valid():
        with refusals_shown_on(form):
            entries = spec_file.read(form.cleaned_data["file"])
            changes = services.save_questions(actor=request.user, project=project, entries=entries)
            return _done(request, project, changes)
    rows = [
        (each, kind_title(shown_kind(each)), scale_order(each) is None, _awaited_labels(project, each))
        for each in project.question_list
    ]
    shown = preview.context(project, whole_number(request.GET, "from_item"))
    return render(request, "questionnaire/questions.html", {"form": form, "rows": rows, "preview": shown})


@project_view(Role.MANAGER)
def edit(request: Request, project: Project, question_id: int | None = None) -> HttpResponse:
    """Without an id, it adds a question. Requests from htmx save nothing, and get the preview."""
    if not project.preset.has_items:
        project.require_question()
    question = None if question_id is None else _question(project, question_id)
    kept = guards.why_kept(project, question) if question and not request.htmx else ""
    form = QuestionForm(project, question, request.POST or None, kept=kept)
    if form.is_valid() and not request.htmx:
        with refusals_shown_on(form):
            user, entry = request.user, form.entry()
            if question:
                changes = services.change_question(actor=user, project=project, key=question.key, fields=entry)
            else:
                changes = services.add_question(actor=user, project=project, entry=entry)
            return _done(request, project, changes)
    shown = _preview_of(project, question, form)
    template = "questionnaire/_preview.html" if request.htmx else "questionnaire/question.html"
    return render(request, template, {"form": form, "edited": question, "kept": kept, "preview": shown})


def _preview_of(project: Project, question: Question | None, form: QuestionForm) -> dict[str, Any]:
    """Of that question alone, without its condition, or nobody would see what they type."""
    stored = {each.key: entry_of(each) for each in project.question_list}
    if question:
        fields = form.entry() if form.is_bound else {}
        entries = [entry for _, entry in services.with_change(stored, question.key, fields)]
    elif form.is_bound:
        entries = [*stored.values(), form.entry()]
    else:
        return {}
    try:
        specs = check_questions(entries, project.question_list)
    except Refused as refusal:
        return {"problem": str(refusal)}
    at = list(stored).index(question.key) if question else -1
    specs[at] = replace(specs[at], when={})
    shown = preview.context(preview.with_questions(project, specs))
    return shown | {"questions": [shown["project"].question_list[at]]}


@project_view(Role.MANAGER)
@require_POST
def move(request: Request, project: Project, question_id: int) -> HttpResponse:
    key = _question(project, question_id).key
    if (place := whole_number(request.POST, "place")) is None:
        raise Refused("The question was not moved. Reload the page and try again.")
    services.change_question(actor=request.user, project=project, key=key, fields={}, place=place)
    return redirect("questions", project.slug)


@project_view(Role.MANAGER)
@require_POST
def retire(request: Request, project: Project, question_id: int) -> HttpResponse:
    key, fields = _question(project, question_id).key, {"retired": "back" not in request.POST}
    return _done(
        request, project, services.change_question(actor=request.user, project=project, key=key, fields=fields)
    )


@project_view(Role.MANAGER)
@require_POST
def delete(request: Request, project: Project, question_id: int) -> HttpResponse:
    key = _question(project, question_id).key
    return _done(request, project, services.delete_question(actor=request.user, project=project, key=key))


@project_view(Role.MANAGER)
def download(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}-questions.yaml")}
    return HttpResponse(spec_file.write(project.question_list), "application/yaml; charset=utf-8", headers=headers)
