import json
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.annotation import queries
from apps.annotation.models import Annotation, Lease
from apps.annotation.services import answers, drafts, leases
from apps.core.forms import whole_number
from apps.core.responses import text_response
from apps.corpus.models import Item
from apps.corpus.queries import item_or_404
from apps.projects.access import Request, View, project_view
from apps.projects.exposure_limits import limit_reached
from apps.projects.models import Project, Role
from apps.repeats.attempts import Attempt
from apps.repeats.middleware import idempotent

_GONE = "This item has been removed from the project. Open the Label tab for the next one."


def _number(request: Request, name: str) -> int:
    return whole_number(request.POST or request.GET, name) or 0


def _card(
    request: Request,
    project: Project,
    lease: Lease | None,
    ahead: Lease | None = None,
    *,
    status: str = "",
    back_to: int | None,
    stored: Annotation | None = None,
) -> HttpResponse:
    """`stored` is the saved answer on the item just left, and `back_to` the id of the item that Back opens."""
    user = request.user
    rework = queries.open_rework(user, lease.item) if lease and lease.state == Lease.State.ANSWERED else None
    # Counting progress scans the project, so the page sends its last counts along. Only rare cases are recounted.
    if request.htmx and _number(request, "total") and lease and not rework and "sent_back" not in request.POST:
        is_new = stored is not None and not _number(request, "based_on")
        done, total = _number(request, "done") + is_new, _number(request, "total")
    else:
        done, total = queries.progress(user, project)
    context: dict[str, Any] = {
        "lease": lease,
        "ahead": ahead,
        "back_to": back_to,
        "rework": rework,
        "done": done,
        "total": max(total, done + (lease.state == Lease.State.HELD)) if lease else done,
        "status": status,
        "just_saved": stored and stored.answer,
        "question": project.question,
    }
    if lease is None:
        context["limit_reached"] = limit_reached(user, project)
        context["round"] = queries.open_round(project)
        context["quota_met"] = queries.quota_left(user, project) == 0
        context["skipped"] = leases.skipped_and_open(user, project).count()
        context["has_items"] = Item.objects.filter(project=project).exists()
    elif lease.state == Lease.State.ANSWERED:
        context["own"] = queries.own_annotation(user, lease.item)
        context["frozen"] = queries.why_frozen(user, lease.item)
    if lease and not context.get("frozen"):
        context["draft"] = lease.draft
    return render(request, "annotation/_card.html" if request.htmx else "annotation/label.html", context)


def _next_card(request: Request, project: Project, left: Item | None = None, **extra: Any) -> HttpResponse:
    lease, ahead = leases.serve_with_next(actor=request.user, project=project)
    back_to = left.pk if left else queries.last_handled(request.user, project)
    if lease and back_to == lease.item_id:
        back_to = _before(lease, request, project)
    return _card(request, project, lease, ahead, back_to=back_to, **extra)


def _before(lease: Lease, request: Request, project: Project) -> int | None:
    previous = queries.lease_before(request.user, project, lease)
    return previous.item_id if previous else None


def _item_view(view: Callable[[Request, Project, Item], HttpResponse]) -> View:
    """Pass the view the item, not its id. Undoing an import may have deleted the item while it was on screen."""

    @project_view(Role.ANNOTATOR)
    @wraps(view)
    def fetched(request: Request, project: Project, item_id: int) -> HttpResponse:
        try:
            item = item_or_404(project, item_id)
        except Http404:
            if not request.htmx:
                raise
            return text_response(_GONE, status=404)
        return view(request, project, item)

    return fetched


@project_view(Role.ANNOTATOR)
@never_cache
def label(request: Request, project: Project) -> HttpResponse:
    return _next_card(request, project)


@_item_view
@never_cache
def revisit(request: Request, project: Project, item: Item) -> HttpResponse:
    lease = get_object_or_404(Lease, item=item, annotator=request.user)
    return _card(request, project, lease, back_to=_before(lease, request, project))


@idempotent
@_item_view
@require_POST
def submit(request: Request, project: Project, item: Item) -> HttpResponse:
    try:
        saved = answers.submit(
            actor=request.user,
            project=project,
            item_id=item.pk,
            answer=project.question.kind.from_form(request.POST),
            based_on=_number(request, "based_on"),
            attempt=Attempt.of(request),
            closes_rework="sent_back" in request.POST,
        )
    except answers.AnsweredSince as conflict:
        return _offer_to_replace(project, item, conflict)
    status = "Saved, but not counted, since the item had closed:" if saved.is_late else "Saved"
    return _next_card(request, project, item, status=status, stored=saved)


def _offer_to_replace(project: Project, item: Item, conflict: answers.AnsweredSince) -> HttpResponse:
    stands = Truncator(project.question.kind.describe(conflict.annotation.answer, item.text)).chars(200)
    fields = {"based_on": conflict.annotation.revision, "submissions": conflict.submissions}
    return text_response(
        f"You have answered this item since this page was loaded, perhaps in another tab. That answer stands: {stands}",
        status=409,
        headers={"X-Current-Fields": json.dumps(fields)},
    )


@_item_view
@require_POST
def draft(request: Request, project: Project, item: Item) -> HttpResponse:
    kind = project.question.kind
    is_blank = kind.is_single and not kind.is_answered(request.POST)
    drafts.keep(
        actor=request.user,
        project=project,
        item_id=item.pk,
        answer=None if is_blank else kind.from_form(request.POST),
        decided=[int(index) for index in re.findall(r"[0-9]{1,9}", request.POST.get("decided", ""))],
        submissions=_number(request, "submissions"),
        attempt=Attempt.of(request),
    )
    return HttpResponse(status=204)


@idempotent
@_item_view
@require_POST
def skip(request: Request, project: Project, item: Item) -> HttpResponse:
    keeps = "sent_back" in request.POST
    stored = leases.skip(
        actor=request.user, project=project, item_id=item.pk, keeps_answer=keeps, attempt=Attempt.of(request)
    )
    status = "Kept" if keeps else "Not skipped: your answer was saved" if stored else "Skipped"
    return _next_card(request, project, item, status=status, stored=stored)


@idempotent
@_item_view
@require_POST
def flag(request: Request, project: Project, item: Item) -> HttpResponse:
    answers.flag(actor=request.user, project=project, item_id=item.pk, text=request.POST.get("text", ""))
    return HttpResponse("Flagged" if queries.own_annotation(request.user, item) else "Flagged. Now answer or skip")


@idempotent
@project_view(Role.ANNOTATOR)
@require_POST
def bring_back_skipped(request: Request, project: Project) -> HttpResponse:
    leases.bring_back_skipped(actor=request.user, project=project)
    return _next_card(request, project)
