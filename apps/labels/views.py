import re
from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.core.forms import whole_number
from apps.jobs.queries import panel
from apps.labels import conditions, editing, queries, services
from apps.labels.editing import why_fixed
from apps.labels.forms import LabelForm, NewLabelsForm, OrderForm
from apps.labels.models import Relabelling
from apps.projects.access import Request, View, about_one_question, project_view, question_url
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role
from apps.questions.label_set import scale_order
from apps.questions.models import Label
from apps.questions.templatetags.answers import palette

_CHANGES_SHOWN = 100


def _label_view(view: Callable[[Request, Project, Label], HttpResponse]) -> View:
    @project_view(Role.MANAGER)
    @wraps(view)
    def with_its_label(request: Request, project: Project, label_id: int) -> HttpResponse:
        if label := Label.objects.filter(question__project=project, pk=label_id).select_related("question").first():
            request.project = project.about(label.question.key)
            return view(request, request.project, label)
        # The page may have been open since before a merge.
        merges = Relabelling.objects.filter(project=project, kind=Relabelling.Kind.MERGE, before__label__id=label_id)
        if (merged := merges.order_by("pk").last()) is None:
            raise Http404
        refusal = f"Nothing was changed: {merged.by.username} has already {merged}."
        if request.htmx:
            raise Refused(refusal)
        messages.error(request, refusal)
        return redirect(question_url("labels", project.about(merged.question.key)))

    return with_its_label


def _report(request: Request, project: Project, relabelling: Relabelling) -> HttpResponse:
    words = [f"You {relabelling}."]
    if not relabelling.is_finished:
        words.append("A job updates the stored answers, and people can go on labelling.")
    if not relabelling.undoes_id and re.search(rf"(?<!\w){re.escape(relabelling.old)}(?!\w)", project.guidelines, re.I):
        words.append(f"The guidelines still say “{relabelling.old}”.")
    messages.success(request, " ".join(words))
    return redirect(question_url("labels", project))


def _confirm_order(request: Request, project: Project) -> HttpResponse:
    try:
        names = OrderForm(request.POST).names(project.question)
        editing.confirm_order(actor=request.user, project=project, names=names)
    except Refused as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, f"The order is confirmed, from “{names[0]}” to “{names[-1]}”.")
    return redirect(question_url("labels", project))


@project_view(Role.MANAGER)
@about_one_question
def labels(request: Request, project: Project) -> HttpResponse:
    if "order" in request.POST:
        return _confirm_order(request, project)
    form = NewLabelsForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            editing.add_labels(actor=request.user, project=project, **form.cleaned_data)
            messages.success(request, "Added. Edit a label to describe it.")
            return redirect(question_url("labels", project))
    question = project.question
    if not question.kind.has_labels:
        return render(request, "labels/no_labels.html")
    uses = queries.uses(project)
    keys = {label.pk: key for label, _, key in palette(question).labels}
    context = {
        "form": form,
        "rows": [
            (each, keys.get(each.pk), uses["Annotations"][each.name], uses["Finals"][each.name])
            for each in question.label_list
        ],
        "needs_order": scale_order(question) != question.label_names,
        "is_unconfirmed": scale_order(question) is None,
        "changes": queries.relabellings(project).filter(question=question)[:_CHANGES_SHOWN],
        "last_merge": queries.last_merge(project),
        "unfinished": queries.unfinished(project),
        "panel": panel(project, services.JOB),
    }
    return render(request, "labels/labels.html", context)


@_label_view
def edit(request: Request, project: Project, label: Label) -> HttpResponse:
    all_labels = project.question.label_list
    place = all_labels.index(label) + 1
    initial = {"name": label.name, "description": label.description, "place": place}
    form = LabelForm(request.POST or None, initial=initial)
    if fixed := why_fixed(project, label):
        form.fields["name"].widget.attrs["readonly"] = True
        form.fields["name"].help_text = fixed
    if form.is_valid():
        with refusals_shown_on(form):
            given = form.cleaned_data
            renaming = services.rename_label(actor=request.user, project=project, label_id=label.pk, name=given["name"])
            editing.describe_label(
                actor=request.user, project=project, label_id=label.pk, description=given["description"]
            )
            if given["place"] not in (None, place):
                editing.move_label(actor=request.user, project=project, label_id=label.pk, place=given["place"] - 1)
            if renaming:
                return _report(request, project, renaming)
            messages.success(request, f"“{label}” is saved.")
            return redirect(question_url("labels", project))
    others = [each for each in all_labels if each != label and (label.is_retired or not each.is_retired)]
    return render(request, "labels/label.html", {"label": label, "form": form, "fixed": fixed, "others": others})


@_label_view
@require_POST
def move(request: Request, project: Project, label: Label) -> HttpResponse:
    place = whole_number(request.POST, "place")
    if place is None:
        raise Refused("The label was not moved. Reload the page and try again.")
    editing.move_label(actor=request.user, project=project, label_id=label.pk, place=place)
    return redirect(question_url("labels", project))


@_label_view
@require_POST
def retire(request: Request, project: Project, label: Label) -> HttpResponse:
    is_retired = "back" not in request.POST
    editing.set_retired(actor=request.user, project=project, label_id=label.pk, is_retired=is_retired)
    outcome = "is retired, and stays on the answers that have it" if is_retired else "is on offer again"
    messages.success(request, f"“{label}” {outcome}.")
    return redirect(question_url("labels", project))


@_label_view
def merge(request: Request, project: Project, label: Label) -> HttpResponse:
    """A GET shows what the merge would change, and a POST from that page makes it."""
    into_id = whole_number(request.POST or request.GET, "into")
    try:
        if into_id is None:
            raise Refused(f"Choose a label to merge “{label}” into.")
        into = editing.label_of(project.question, into_id)
        services.check_merge(project, label, into)
        if request.method == "POST":
            made = services.merge_labels(actor=request.user, project=project, label_id=label.pk, into_id=into.pk)
            return _report(request, project, made)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("labels-edit", project.slug, label.pk)
    context = {"label": label, "into": into, "preview": queries.merge_preview(project, label.name, into.name)}
    context["widened"] = conditions.widened_by_merge(project, label.name, into.name)
    return render(request, "labels/merge.html", context)


@project_view(Role.MANAGER)
@require_POST
def undo(request: Request, project: Project, merge_id: int) -> HttpResponse:
    made = get_object_or_404(Relabelling, project=project, pk=merge_id)
    project = project.about(made.question.key)
    return _report(request, project, services.undo_merge(actor=request.user, project=project, merge=made))


@project_view(Role.MANAGER)
@require_POST
@about_one_question
def finish(request: Request, project: Project) -> HttpResponse:
    services.finish_relabelling(actor=request.user, project=project)
    return redirect(question_url("labels", project))
