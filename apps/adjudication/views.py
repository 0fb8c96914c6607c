from itertools import islice, zip_longest
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import push_url

from apps.adjudication import dispute, disputes, queries, ruling_form, services, wording
from apps.adjudication.forms import RemarksForm, RulingForm, SendBackForm
from apps.adjudication.models import Ruling
from apps.annotation.queries import own_annotation
from apps.annotation.services import rework
from apps.annotation.services.blindness import record_seen
from apps.core.errors import Refused
from apps.core.forms import whole_number
from apps.corpus.models import Final, Item
from apps.corpus.queries import item_or_404, state_counts
from apps.formats.records import Answer
from apps.projects.access import Request, project_view
from apps.projects.exposure_limits import limit_reached
from apps.projects.models import Project, Role
from apps.repeats.attempts import Attempt
from apps.repeats.middleware import idempotent

_DISCUSSIONS_SHOWN, _DISPUTES_SHOWN = 200, 50
_FILTER_KEYS = "qwertyuiop"  # the digits belong to the page's sections


def _narrowed_to(request: Request, project: Project) -> str:
    """The key of the question whose disputes alone are listed and gone through, if the address names one."""
    key = request.GET.get("question", "")
    return key if project.has_several_questions and any(each.key == key for each in project.question_list) else ""


def _query(key: str) -> str:
    return f"?{urlencode({'question': key})}" if key else ""


def _card(request: Request, project: Project, item_id: int | None, **extra: Any) -> HttpResponse:
    key = _narrowed_to(request, project)
    context: dict[str, Any] = {
        "question": None if project.has_several_questions else project.question,
        "waiting": queries.waiting_count(project),
        "narrowed_to": key,
        "narrowing": _query(key),
        **extra,
    }
    context["limit_reached"] = limit_reached(request.user, project)
    if item_id and not context["limit_reached"]:
        item = item_or_404(project, item_id)
        record_seen(actor=request.user, project=project, items=[item])
        context |= dispute.context_of(request.user, project, item)
    if not request.htmx:
        return render(request, "adjudication/queue.html", context | dispute.assets(project))
    # The address names the item, so that a reload after a refusal shows that same item.
    route, args = ("adjudicate-item", [project.slug, item_id]) if item_id else ("adjudicate", [project.slug])
    return push_url(
        render(request, "adjudication/_card.html", context), reverse(route, args=args) + context["narrowing"]
    )


def _next_card(request: Request, project: Project, after: int, status: str = "", **extra: Any) -> HttpResponse:
    key = _narrowed_to(request, project)
    next_id = queries.next_disputed_on(project, key, after) if key else None
    if key and not next_id:
        extra |= {"narrowed_to": "", "narrowing": "", "narrowing_ended": key}
    next_id = next_id or queries.next_waiting(project, after)
    status = status or ("No other item is waiting" if next_id == after and not key else "")
    return _card(request, project, next_id, status=status, last=after, **extra)


def _left_behind(request: Request, project: Project) -> str:
    """After Skip or Back, a notice if the item just left has changed: a ruling whose reply was lost may be saved."""
    item_id, revision = whole_number(request.GET, "leaves"), whole_number(request.GET, "revision")
    item = Item.objects.filter(project=project, pk=item_id).first() if item_id else None
    if item is None or revision is None or item.revision == revision:
        return ""
    record_seen(actor=request.user, project=project, items=[item])
    what = wording.describe_change(project, item, revision, request.user)
    return f"Before you left the last item, {what}"


def _chosen(request: Request, project: Project) -> Answer | None:
    kind = project.question.kind
    return kind.from_form(request.POST) if kind.is_answered(request.POST) else None


def _settled(request: Request, project: Project) -> Answer:
    if any(request.POST.getlist("has_open_differences")):
        raise Refused("A difference is still open. Choose an answer for each one first.")
    if project.has_several_questions:
        return ruling_form.posted_answer(request.POST, project)
    if (answer := _chosen(request, project)) is None:
        raise Refused(project.question.kind.if_nothing_chosen)
    return answer


def _drafted(request: Request, project: Project) -> tuple[Answer | None, list[str]]:
    if project.has_several_questions:
        return ruling_form.posted_draft(request.POST, project)
    return _chosen(request, project), ruling_form.DIFFERENCE_KEY.findall(request.POST.get("decided", ""))


def _cleaned(form: RemarksForm) -> dict[str, Any]:
    if not form.is_valid():
        raise Refused(f"The {next(iter(form.errors))} is not valid. Reload the page and try again.")
    return form.cleaned_data


@project_view(Role.ADJUDICATOR)
def queue(request: Request, project: Project) -> HttpResponse:
    item_id = queries.next_waiting(project)
    return redirect("adjudicate-item", project.slug, item_id) if item_id else _card(request, project, None)


@project_view(Role.ADJUDICATOR)
@never_cache
def adjudicate(request: Request, project: Project, item_id: int) -> HttpResponse:
    return _card(request, project, item_id, left_behind=_left_behind(request, project))


@project_view(Role.ADJUDICATOR)
@never_cache
def following(request: Request, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    return _next_card(request, project, item.pk, left_behind=_left_behind(request, project))


@idempotent
@project_view(Role.ADJUDICATOR)
@require_POST
def rule(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, given = item_or_404(project, item_id), _cleaned(RulingForm(request.POST))
    answer = _settled(request, project) if given["outcome"] == Ruling.Outcome.SETTLED else None
    guidelines = project.guidelines_revision
    ruling = services.rule(
        actor=request.user, project=project, item_id=item.pk, answer=answer, attempt=Attempt.of(request), **given
    )
    status = wording.describe_ruling(project, ruling)
    return _next_card(request, project, item.pk, status, has_new_guidelines=project.guidelines_revision != guidelines)


@idempotent
@project_view(Role.ADJUDICATOR)
@require_POST
def draft(request: Request, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    if "drops" in request.POST:
        services.drop_draft(actor=request.user, item=item)
        return _card(request, project, item.pk, status="You dropped your draft")
    answer, decided = _drafted(request, project)
    services.keep_draft(
        actor=request.user,
        project=project,
        item_id=item.pk,
        attempt=Attempt.of(request),
        answer=answer,
        decided=decided,
        **_cleaned(RemarksForm(request.POST)),
    )
    return HttpResponse(status=204)


@idempotent
@project_view(Role.ADJUDICATOR, Role.MANAGER)
@require_POST
def send_back(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, form = item_or_404(project, item_id), SendBackForm(request.POST)
    if not form.is_valid():
        raise Refused("Nothing was sent back. Choose an answer, and say what the annotator should look at again.")
    answer, comment = form.cleaned_data["annotation"], form.cleaned_data["comment"]
    try:
        rework.send_back(actor=request.user, project=project, item_id=item.pk, annotation_id=answer, comment=comment)
    except Refused as refusal:
        record_seen(actor=request.user, project=project, items=[item])
        raise Refused(f"{refusal} {wording.describe_state(project, item_or_404(project, item_id))}") from refusal
    if request.htmx and Role.ADJUDICATOR in request.roles:
        return _next_card(request, project, item.pk, "You sent it back")
    messages.success(request, "Sent back. The annotator gets it before any new item.")
    return redirect("item", project.slug, item.pk)


@project_view(Role.ADJUDICATOR, Role.MANAGER)
@require_POST
def reopen(request: Request, project: Project, item_id: int) -> HttpResponse:
    item, form = item_or_404(project, item_id), RulingForm({**request.POST.dict(), "outcome": Ruling.Outcome.REOPENED})
    guidelines = project.guidelines_revision
    ruling = services.rule(actor=request.user, project=project, item_id=item.pk, **_cleaned(form))
    sentences = [
        f"Reopened. {wording.describe_state(project, item_or_404(project, item_id))}",
        "The earlier final stays in the history." if ruling.replaced else "",
        "Its example is taken out of the guidelines." if project.guidelines_revision != guidelines else "",
    ]
    messages.success(request, " ".join(filter(None, sentences)))
    return redirect("item", project.slug, item.pk)


@project_view(Role.ADJUDICATOR, Role.MANAGER)
def dispute_list(request: Request, project: Project) -> HttpResponse:
    key, after = _narrowed_to(request, project), whole_number(request.GET, "after") or 0
    found = dict(islice(disputes.with_questions(project, key, after=after), _DISPUTES_SHOWN + 1))
    items = list(Item.objects.filter(pk__in=list(found)[:_DISPUTES_SHOWN]).order_by("pk"))
    # That an item is in dispute gives away the other answer.
    record_seen(actor=request.user, project=project, items=items)
    context: dict[str, Any] = {
        "rows": [(item, found[item.pk]) for item in items],
        "after": items[-1].pk if len(found) > _DISPUTES_SHOWN else None,
        "total": state_counts(project)[Item.State.DISPUTE],
        "key": key,
        "narrowing": _query(key),
        "may_rule": Role.ADJUDICATOR in request.roles and not project.is_archived,
        "most_counted": disputes.MOST_COUNTED,
    }
    if project.has_several_questions:
        counts = disputes.counts_by_question(project)
        questions = [each for each in project.asked_questions if each.kind.makes_disputes]
        keyed = zip_longest(questions, _FILTER_KEYS[: len(questions)])
        context["filters"] = [(each, counts[each.key], shortcut) for each, shortcut in keyed]
    return render(request, "adjudication/disputes.html", context)


@project_view(Role.ANNOTATOR)
def discussions(request: Request, project: Project) -> HttpResponse:
    items = list(queries.discussions(request.user, project)[: _DISCUSSIONS_SHOWN + 1])
    context = {"items": items[:_DISCUSSIONS_SHOWN], "has_more": len(items) > _DISCUSSIONS_SHOWN}
    return render(request, "adjudication/discussions.html", context)


@project_view()
def discussion(request: Request, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    if not queries.may_discuss(request.user, request.roles, item):
        raise Http404
    record_seen(actor=request.user, project=project, items=[item], discussed=True)
    if request.method == "POST":
        services.comment(actor=request.user, project=project, item=item, text=request.POST.get("text", ""))
    context = {"item": item, "posts": queries.thread(item, request.user), "is_sent": request.method == "POST"}
    context["has_reachable_annotator"] = queries.has_reachable_annotator(project, item)
    if request.htmx:
        return render(request, "adjudication/_thread.html", context)
    context |= {"own": own_annotation(request.user, item), "final": Final.objects.filter(item=item).first()}
    return render(request, "adjudication/discussion.html", context)
