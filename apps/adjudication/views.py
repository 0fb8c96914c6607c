from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import push_url

from apps.adjudication import queries, services
from apps.adjudication.comparison import compare_labels, compare_spans
from apps.adjudication.models import Ruling
from apps.annotation.queries import own_annotation
from apps.annotation.services import rework
from apps.annotation.services.blindness import record_seen
from apps.corpus.answers import kind_of
from apps.corpus.models import Final, Item
from apps.corpus.queries import item_or_404
from apps.corpus.renaming import renamed
from apps.projects.access import Request, project_view
from apps.projects.care import limit_reached
from apps.projects.errors import Refused
from apps.projects.models import Project, Role
from apps.projects.presets import PRESETS

_REASON_KEYS = {Ruling.Reason.MISREADING: "m", Ruling.Reason.AMBIGUOUS: "a", Ruling.Reason.GUIDELINES: "p"}
_DISCUSSIONS_SHOWN = 200


class RulingForm(forms.Form):
    revision = forms.IntegerField(min_value=0)
    outcome = forms.ChoiceField(choices=Ruling.Outcome.choices)
    reason = forms.ChoiceField(choices=Ruling.Reason.choices, required=False)
    note = forms.CharField(required=False)
    as_example = forms.BooleanField(required=False)


class SendBackForm(forms.Form):
    annotation = forms.IntegerField(min_value=0, max_value=2**62)
    comment = forms.CharField()


def _dispute(request: Request, project: Project, item: Item) -> dict[str, Any]:
    record_seen(actor=request.user, project=project, items=[item])
    kind, annotations = kind_of(project), queries.lettered_annotations(item)
    final, posts = Final.objects.filter(item=item).first(), queries.thread(item, request.user)
    context = {
        "item": item,
        "kind": kind,
        "question": PRESETS[project.task].question,
        "annotations": annotations,
        "final": final,
        "posts": posts,
        "flags": [post for post in posts if post.is_open_flag],
        "reasons": _REASON_KEYS.items(),
    }
    answers = {letter: renamed(each.answer, project.current_names) for letter, each in annotations.items()}
    if kind.key == "spans":
        spans = {letter: answer["spans"] for letter, answer in answers.items()}
        return context | {"comparison": compare_spans(item.text, spans, final.answer["spans"] if final else None)}
    given = {letter: kind.labels_in(answer) for letter, answer in answers.items()}
    return context | compare_labels(given, project.label_names)


def _card(request: Request, project: Project, item_id: int | None, *, status: str = "", last: int = 0) -> HttpResponse:
    context: dict[str, Any] = {"waiting": queries.waiting_count(project), "status": status, "last": last}
    context["limit_reached"] = limit_reached(request.user, project)
    if item_id and not context["limit_reached"]:
        context |= _dispute(request, project, item_or_404(project, item_id))
    if not request.htmx:
        return render(request, "adjudication/queue.html", context)
    # The address names the item, so that a reload after a refusal shows that same item.
    url = (
        reverse("adjudicate-item", args=[project.slug, item_id])
        if item_id
        else reverse("adjudicate", args=[project.slug])
    )
    return push_url(render(request, "adjudication/_card.html", context), url)


@project_view(Role.ADJUDICATOR)
def queue(request: Request, project: Project) -> HttpResponse:
    item_id = queries.next_waiting(project)
    return redirect("adjudicate-item", project.slug, item_id) if item_id else _card(request, project, None)


@project_view(Role.ADJUDICATOR)
@never_cache
def adjudicate(request: Request, project: Project, item_id: int) -> HttpResponse:
    return _card(request, project, item_id)


@project_view(Role.ADJUDICATOR)
def following(request: Request, project: Project, item_id: int) -> HttpResponse:
    return _card(request, project, queries.next_waiting(project, item_or_404(project, item_id).pk), last=item_id)


@project_view(Role.ADJUDICATOR)
@require_POST
def rule(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, form = item_or_404(project, item_id), RulingForm(request.POST)
    if not form.is_valid():
        raise Refused(f"Nothing was saved, because the {next(iter(form.errors))} is not valid.")
    answer = kind_of(project).from_form(request.POST)
    services.rule(actor=request.user, project=project, item_id=item.pk, answer=answer, **form.cleaned_data)
    status = f"You {Ruling.Outcome(form.cleaned_data['outcome']).label}"
    return _card(request, project, queries.next_waiting(project, item.pk), status=status, last=item.pk)


@project_view(Role.ADJUDICATOR, Role.MANAGER)
@require_POST
def send_back(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, form = item_or_404(project, item_id), SendBackForm(request.POST)
    if not form.is_valid():
        raise Refused("Nothing was sent back. Choose an answer, and say what the annotator should look at again.")
    annotation, comment = form.cleaned_data["annotation"], form.cleaned_data["comment"]
    rework.send_back(actor=request.user, project=project, item_id=item.pk, annotation_id=annotation, comment=comment)
    if request.htmx and Role.ADJUDICATOR in request.roles:
        return _card(request, project, queries.next_waiting(project, item.pk), status="You sent it back", last=item.pk)
    messages.success(request, "Sent back. It is the next item that the annotator gets.")
    return redirect("item", project.slug, item.pk)


@project_view(Role.ADJUDICATOR, Role.MANAGER)
@require_POST
def reopen(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, form = item_or_404(project, item_id), RulingForm({**request.POST.dict(), "outcome": Ruling.Outcome.REOPENED})
    if not form.is_valid():
        raise Refused("The item was not reopened. Reload the page and try again.")
    services.rule(actor=request.user, project=project, item_id=item.pk, **form.cleaned_data)
    messages.success(request, "Reopened. The earlier final stays in the history.")
    return redirect("item", project.slug, item.pk)


@project_view(Role.ANNOTATOR)
def discussions(request: Request, project: Project) -> HttpResponse:
    items = queries.discussions(request.user, project)[:_DISCUSSIONS_SHOWN]
    return render(request, "adjudication/discussions.html", {"items": items})


@project_view()
def discussion(request: Request, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    if not queries.may_discuss(request.user, request.roles, item):
        raise Http404
    record_seen(actor=request.user, project=project, items=[item], discussed=True)
    if request.method == "POST":
        services.comment(actor=request.user, project=project, item=item, text=request.POST.get("text", ""))
    context = {"item": item, "posts": queries.thread(item, request.user), "is_sent": request.method == "POST"}
    if request.htmx:
        return render(request, "adjudication/_thread.html", context)
    context |= {"own": own_annotation(request.user, item), "final": Final.objects.filter(item=item).first()}
    return render(request, "adjudication/discussion.html", context)
