from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.projects import exposure_limits
from apps.projects.access import Request
from apps.projects.models import Project, Role
from apps.repeats.middleware import idempotent
from apps.review import servers
from apps.review.access import review_view
from apps.review.cases import claiming, deciding, queries
from apps.review.cases.status import GONE, describe_status
from apps.review.data import erasure_requests
from apps.review.forms import ids_in, name_in
from apps.review.measures import discussing
from apps.review.models import Case, Connection
from apps.review.reports import queries as reports

_ROWS = {"appeal": 10, "second": 10, "first": 20, "lapsing": 10, "reported_again": 10, "closed": 50}
_SKIPS_EXPLAINED = 5
_COLUMNS = ("proposal_id", "opened_at", "opened_by_id", "account_id", "claimed_by__username")


@review_view(Role.MODERATOR)
@never_cache
def queue(request: Request, project: Project) -> HttpResponse:
    sizes, pages = queries.stage_sizes(project), {}
    for stage, size in sizes.items():
        cases = queries.queue(request.user, project, stage).select_related("claimed_by").only(*_COLUMNS)
        # Prefetched, because a join would fetch every case's account before sorting.
        paginator = Paginator(cases.prefetch_related("account"), _ROWS[stage])
        paginator.count = size  # spares a count that would evaluate every case's blockers again
        pages[stage] = paginator.get_page(request.GET.get(stage))
    shown = [case for page in pages.values() for case in page]
    reported = reports.reported([case.pk for case in shown])
    again = Paginator(reports.cases_with_waiting(project), _ROWS["reported_again"])
    for case in shown:
        vars(case)["reported"] = reported.get(case.pk)
    context = {
        **pages,
        "reported_again": again.get_page(request.GET.get("reported_again")),
        "connection": servers.configured(project) and Connection.objects.get(project=project),
        "lapsing": Paginator(queries.lapsing(project), _ROWS["lapsing"]).get_page(request.GET.get("lapsing")),
        "splits": discussing.worth_listing(request.user, project),
        "erasure_requests": erasure_requests.waiting(project),
        "is_open": bool(sizes),
        "lapsing_days": queries.LAPSING_DAYS,
        "waiting": queries.waiting_count(request.user, project, sizes),
        "at_limit": exposure_limits.limit_reached(request.user, project),
    }
    return render(request, "review/cases/queue.html", context)


@idempotent
@review_view(Role.MODERATOR)
@never_cache
def closed(request: Request, project: Project) -> HttpResponse:
    decisions = queries.closing_decisions(project)
    if request.POST:
        # Redirect to a case's number, so that Back works and no URL holds an account's name.
        found = decisions.filter(case__account=queries.account_named(project, name_in(request))).first()
        return redirect(f"{request.path}?like={found.case_id if found else 0}")
    like, name = request.GET.get("like", ""), ""
    if like:
        found = decisions.filter(case=int(like) if like.isdecimal() and len(like) < 10 else 0).first()
        decisions = decisions.filter(case__account=found.case.account) if found else decisions.none()
        name = str(found.case.account) if found else ""
    page = Paginator(decisions, _ROWS["closed"]).get_page(request.GET.get("page"))
    return render(request, "review/cases/closed.html", {"page": page, "name": name, "is_search": bool(like)})


@idempotent
@review_view(Role.MODERATOR)
@require_POST
def take_next(request: Request, project: Project) -> HttpResponse:
    if exposure_limits.limit_reached(request.user, project):
        return redirect("review-queue", project.slug)
    stage = request.POST.get("stage", "")
    case = claiming.claim_next(actor=request.user, project=project, stage=stage if stage in Case.Stage.values else "")
    if not case:
        messages.success(request, "No case is waiting for you.")
        return redirect("review-queue", project.slug)
    return redirect("case", project.slug, case.pk)


@idempotent
@review_view(Role.MODERATOR)
@require_POST
def open_by_hand(request: Request, project: Project) -> HttpResponse:
    account = queries.account_named(project, name_in(request), with_posts=True)
    if not account:
        remedy = "fetch them from the server" if servers.configured(project) else "ask a manager to import them"
        raise Refused(f"No posts of that account are held here. Check the spelling, or {remedy}.")
    reason = request.POST.get("reason", "").strip()
    case = claiming.open_by_hand(actor=request.user, project=project, account=account, reason=reason)
    if reason and not reports.is_reason(case, reason):
        messages.info(request, reports.REASON_NOT_KEPT)
    return redirect("case", project.slug, case.pk)


@review_view(Role.MODERATOR)
@require_POST
def dismiss(request: Request, project: Project) -> HttpResponse:
    if not (chosen := set(ids_in(request, "case"))):
        raise Refused("Nothing was dismissed, because no case was ticked.")
    dismissed = deciding.dismiss(actor=request.user, project=project, case_ids=chosen)
    if dismissed:
        messages.success(request, f"Dismissed {counted(len(dismissed), 'case')}.")
    if skipped := sorted(chosen.difference(dismissed)):
        cases = Case.objects.filter(project=project).in_bulk(skipped[:_SKIPS_EXPLAINED])
        why = [
            f"Case {pk}: {describe_status(request.user, cases[pk]) if pk in cases else GONE}"
            for pk in skipped[:_SKIPS_EXPLAINED]
        ]
        messages.error(request, " ".join([f"Skipped {counted(len(skipped), 'case')}.", *why]))
    return redirect("review-queue", project.slug)
