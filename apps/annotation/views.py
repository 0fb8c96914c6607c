import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.annotation import posting, queries
from apps.annotation.models import Annotation, Lease, Retest
from apps.annotation.retests import serving as retests
from apps.annotation.services import answers, drafts, leases
from apps.annotation.sheets import Sheet, shown_to
from apps.core.forms import whole_number
from apps.core.responses import text_response
from apps.core.wording import joined
from apps.corpus.arrangement import Arrangement
from apps.corpus.models import Item
from apps.corpus.queries import item_or_404
from apps.formats.records import Answer
from apps.projects.access import Request, View, project_view
from apps.projects.exposure_limits import limit_reached
from apps.projects.models import Project, Role
from apps.questions import steps
from apps.questions.answers import describe
from apps.questions.models import Question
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
    stored: Annotation | Retest | None = None,
    left: Item | None = None,
) -> HttpResponse:
    """`stored` is the saved answer on the item just `left`, and `back_to` the id of the item that Back opens."""
    user = request.user
    project.require_question()
    if request.htmx and posting.is_outdated(request.POST or request.GET, project):
        # Other questions may need other scripts, so the whole page is loaded again.
        if status:
            messages.success(request, f"{status.removesuffix(':')}.")
        return _reload(project, lease)
    rework = queries.open_rework(user, lease.item) if lease and lease.state == Lease.State.ANSWERED else None
    # Counting progress scans the project, so the page sends its last counts along. Only rare cases are recounted.
    if request.htmx and _number(request, "total") and lease and not rework and "sent_back" not in request.POST:
        is_new = stored is not None and not _number(request, "based_on")
        done, total = _number(request, "done") + is_new, _number(request, "total")
    else:
        done, total = queries.progress(user, project)
    context: dict[str, Any] = {
        "lease": lease,
        "ahead": ahead and Sheet.of(project, ahead),
        "back_to": back_to,
        "rework": rework,
        "done": done,
        "total": max(total, done + (lease.state == Lease.State.HELD)) if lease else done,
        "status": status,
        "asked": posting.asked(project),
        "is_stepped": steps.is_stepped(project.question_list),
    }
    if stored and left:
        context["left"] = shown = shown_to(user, project, left)
        context["just_saved"] = shown.mask(_without_free_text(stored.answer, project))
    if lease is None:
        context["limit_reached"] = limit_reached(user, project)
        context["round"] = queries.open_round(project)
        context["quota_met"] = queries.quota_left(user, project) == 0
        context["skipped"] = leases.skipped_and_open(user, project).count()
        context["has_items"] = Item.objects.filter(project=project).exists()
    elif lease.state == Lease.State.ANSWERED:
        context["own"] = queries.own_answer(lease)
        context["frozen"] = None if lease.is_retest else queries.why_frozen(user, lease.item)
    if lease:
        saved = own.answer if (own := context.get("own")) else None
        context["sheet"] = Sheet.of(project, lease, saved=saved, draft=None if context.get("frozen") else lease.draft)
        # The adjudicator saw the candidates' names, and a comment that uses them means nothing beside titles.
        if rework and context["sheet"].shown.reworded(rework.comment) != rework.comment:
            context["named_in_rework"] = context["sheet"].shown.titled
    return render(request, "annotation/_card.html" if request.htmx else "annotation/label.html", context)


def _without_free_text(answer: Answer, project: Project) -> Answer:
    """For the status line. Free text may be long, and may quote a harmful item."""
    return {
        each.key: answer[each.key] for each in project.question_list if each.key in answer and each.kind.makes_disputes
    }


def _reload(project: Project, lease: Lease | None) -> HttpResponse:
    if lease is None or lease.state == Lease.State.HELD:
        return HttpResponseClientRedirect(reverse("label", args=[project.slug]))
    return HttpResponseClientRedirect(reverse("revisit", args=[project.slug, lease.item_id]))


def _next_card(request: Request, project: Project, left: Item | None = None, **extra: Any) -> HttpResponse:
    lease, ahead = leases.serve_with_next(actor=request.user, project=project)
    back_to = left.pk if left else queries.last_handled(request.user, project)
    if lease and back_to == lease.item_id:
        back_to = _before(lease, request, project)
    return _card(request, project, lease, ahead, back_to=back_to, left=left, **extra)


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
    if lease.is_retest and lease.state == Lease.State.LAPSED:  # the list of own answers shows its first answer again
        retests.withdraw_if_spoilt(lease, has_answer_on_screen=True)
    return _card(request, project, lease, back_to=_before(lease, request, project))


@idempotent
@_item_view
@require_POST
def submit(request: Request, project: Project, item: Item) -> HttpResponse:
    shown = shown_to(request.user, project, item)
    answer = shown.unmask(posting.answer(request.POST, project))
    answer, added = posting.brought_up_to_date(request.POST, project, item, answer)
    if added:
        return _ask_added(request, project, item, answer, added)
    try:
        saved = answers.submit(
            actor=request.user,
            project=project,
            item_id=item.pk,
            answer=answer,
            based_on=_number(request, "based_on"),
            attempt=Attempt.of(request),
            closes_rework="sent_back" in request.POST,
            shown_order=shown.order,
        )
    except answers.AnsweredSince as conflict:
        return _offer_to_replace(shown, item, conflict)
    status = "Saved, but not counted, since the item had closed:" if saved.is_late else "Saved"
    return _next_card(request, project, item, status=status, stored=saved)


def _ask_added(request: Request, project: Project, item: Item, answer: Answer, added: list[Question]) -> HttpResponse:
    """Keep the answer as a draft, and open the item again with the questions that its page did not have."""
    progress = posting.progress_when_sent(request.POST, project, answer)
    _keep_draft(request, project, item, answer=answer, progress=progress)
    keys = joined(f"“{question.key}”" for question in added)
    messages.warning(
        request, f"The project now also asks {keys}. Your answers are kept as a draft: finish it to save them."
    )
    return _reload(project, Lease.objects.get(item=item, annotator=request.user))


def _offer_to_replace(shown: Arrangement, item: Item, conflict: answers.AnsweredSince) -> HttpResponse:
    project = shown.masked_project
    # A message is never covered, so it quotes neither a harmful text nor what was written about it.
    text = None if project.is_harmful else item.text
    stands = Truncator(describe(shown.mask(conflict.annotation.answer) or {}, project, text)).chars(200)
    fields = {"based_on": conflict.annotation.revision, "submissions": conflict.submissions}
    return text_response(
        f"You have answered this item since this page was loaded, perhaps in another tab. That answer stands: {stands}",
        status=409,
        headers={"X-Current-Fields": json.dumps(fields)},
    )


@_item_view
@require_POST
def draft(request: Request, project: Project, item: Item) -> HttpResponse:
    form, shown = request.POST, shown_to(request.user, project, item)
    if "stepped" in form:
        answer = shown.unmask(posting.answer(form, project))
        _keep_draft(request, project, item, answer=answer, progress=steps.posted_progress(form, project.question_list))
    else:
        answer = shown.unmask(posting.unfinished_alone(form, project))
        _keep_draft(request, project, item, answer=answer, decided=steps.indexes(form.get("decided", "")))
    return HttpResponse(status=204)


def _keep_draft(request: Request, project: Project, item: Item, **work: Any) -> None:
    submissions, attempt = _number(request, "submissions"), Attempt.of(request)
    drafts.keep(actor=request.user, project=project, item_id=item.pk, submissions=submissions, attempt=attempt, **work)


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
    lease = Lease.objects.get(item=item, annotator=request.user)
    return HttpResponse("Flagged" if queries.own_answer(lease) else "Flagged. Now answer or skip")


@idempotent
@project_view(Role.ANNOTATOR)
@require_POST
def bring_back_skipped(request: Request, project: Project) -> HttpResponse:
    leases.bring_back_skipped(actor=request.user, project=project)
    return _next_card(request, project)
