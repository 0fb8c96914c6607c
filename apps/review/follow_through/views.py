from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.queries import served_queues
from apps.projects.access import Request
from apps.projects.middleware import previous_page
from apps.projects.models import Project, Role
from apps.repeats.middleware import idempotent
from apps.review.access import review_view
from apps.review.cases.statement import Statement
from apps.review.cases.views.case import case_or_404
from apps.review.data import digests
from apps.review.follow_through import finding, mail, reading, steps, telling, ticking, ticks
from apps.review.follow_through.steps import Kind, Step
from apps.review.models import Case, Connection, Report, StateReading
from apps.review.reports import pulling
from apps.review.servers import configured
from apps.review.servers.server import Server

_ROWS = 10
_TICKS = 10


@dataclass(frozen=True)
class Row:
    step: Step
    admin_url: str
    report_url: str
    statement: Statement | None
    is_unreadable: bool
    erased_name: str


@idempotent
@review_view(Role.MODERATOR)
@never_cache
def show(request: Request, project: Project) -> HttpResponse:
    return _page(request, project, None)


@review_view(Role.MODERATOR)
@never_cache
def of_case(request: Request, project: Project, case_id: int) -> HttpResponse:
    """The steps and all the ticks of the case's account."""
    return _page(request, project, case_or_404(project, case_id))


@review_view(Role.MODERATOR)
@require_POST
def tick(request: Request, project: Project) -> HttpResponse:
    key = request.POST.get("step", "")
    if ticking.tick(actor=request.user, project=project, key=key):
        done = {"apply": "applied", "tell": "told", "lift": "lifted"}[key.partition("-")[0]]
        messages.success(request, f"Ticked as {done}.")
    else:
        messages.info(request, "That was ticked already.")
    return redirect(previous_page(request))


@review_view(Role.MODERATOR)
@require_POST
def untick(request: Request, project: Project) -> HttpResponse:
    ticking.untick(actor=request.user, project=project, key=request.POST.get("step", ""))
    messages.success(request, "Unticked. If it is still to do, it is on the list.")
    return redirect(previous_page(request))


@review_view(Role.MODERATOR)
def read_state(request: Request, project: Project) -> HttpResponse:
    """A POST starts a pull, and the page then asks until it has ended."""
    if request.method == "POST":
        pulling.start_pull(actor=request.user, project=project)
    elif request.htmx:
        return HttpResponse(status=204) if _is_pulling(project) else HttpResponseClientRefresh()
    return redirect("follow", project.slug)


@review_view(Role.MODERATOR)
@require_POST
def choose_mail(request: Request, project: Project) -> HttpResponse:
    is_wanted = request.POST.get("wanted") == "yes"
    mail.set_wanted(actor=request.user, project=project, is_wanted=is_wanted)
    messages.success(request, f"The daily mail is {'on' if is_wanted else 'off'}.")
    return redirect("follow", project.slug)


@idempotent
@review_view(Role.MODERATOR)
@require_POST
@never_cache
def statement(request: Request, project: Project, case_id: int) -> HttpResponse:
    """The statement again, with the links that were chosen. Nothing is stored."""
    case = case_or_404(project, case_id)
    if not (name := request.POST.get("statement", "")):
        return redirect("case", project.slug, case.pk)
    if not (found := telling.named(request.user, case, name, set(request.POST.getlist("link")))):
        raise Http404
    return render(request, "review/follow_through/_statement_text.html", {"statement": found, "case": case})


def _page(request: Request, project: Project, case: Case | None) -> HttpResponse:
    user, account_id = request.user, case.account_id if case else None
    found, server = steps.steps_for(user, project, account_id), configured(project)
    last_reading = StateReading.objects.filter(project=project).first() if server else None
    unreadable = set(last_reading.unreadable if last_reading else ())
    # The names come by POST, which keeps them out of access logs.
    written = request.POST.get("names", "").replace("\0", "")
    names = {name for line in written.splitlines() if (name := line.partition(",")[0].strip())}
    by_digest = {digests.of_name(project, name): name for name in names}
    context: dict[str, Any] = {}
    for kind in Kind:
        own = [step for step in found if step.kind == kind]
        own.sort(key=lambda step: not _erased_name(step, by_digest))
        page = Paginator(own, _ROWS).get_page(request.GET.get(kind))
        context |= {f"{kind}_page": page, f"{kind}_rows": [_row(step, server, unreadable, by_digest) for step in page]}
    context |= {
        "case": case,
        "count": len(found),
        "ticks": ticks.latest(user, project, 100 if case else _TICKS, account_id),
        "unknown": Paginator(ticks.unknown(user, project, account_id), _ROWS).get_page(request.GET.get("unknown")),
        "hides_some": bool(finding.blind_to(user, project)),
        "has_erased": any(not step.spell for step in found),
        "checked": len(names),
        "recognised": sum(bool(_erased_name(step, by_digest)) for step in found),
        "server_kind": server.kind if server else "",
        "can_read": server and any(reading.can_show(server, step) for step in found),
        "reading": last_reading,
        "most_read": reading.MOST_ACCOUNTS,
        "failed_pull": server and _failed_pull(project, last_reading),
    }
    if server and _is_pulling(project):
        context |= {"is_reading": True, "has_worker": Queue.FILES in served_queues()}
    if settings.SENDS_MAIL and not case:
        context["mail"] = {"is_wanted": mail.wants_mail(user), "is_confirmed": mail.has_confirmed_address(user)}
    return render(request, "review/follow_through/list.html", context)


def _is_pulling(project: Project) -> bool:
    return Job.objects.filter(project=project, name=pulling.JOB, state__in=ACTIVE).exists()


def _failed_pull(project: Project, last_reading: StateReading | None) -> Connection | None:
    """The last pull, if it stopped before it came to the state."""
    failed = Connection.objects.filter(project=project).exclude(failure="")
    return (failed.filter(started_at__gt=last_reading.at) if last_reading else failed).first()


def _erased_name(step: Step, by_digest: dict[str, str]) -> str:
    return next((by_digest[each] for each in (step.applied.digests if step.applied else ()) if each in by_digest), "")


def _row(step: Step, server: Server | None, unreadable: set[int], by_digest: dict[str, str]) -> Row:
    account = step.account
    is_on_server = account and not (step.effect and step.effect.is_a_list)
    reports = Report.objects.filter(case=step.case, is_resolved=False).order_by("pk").values_list("url", flat=True)
    return Row(
        step,
        admin_url=server.admin_url(account) if server and account and is_on_server else "",
        report_url=(reports.first() or "") if step.kind == Kind.APPLY else "",
        statement=telling.of_step(step) if step.kind == Kind.TELL else None,
        is_unreadable=bool(server and account and account.pk in unreadable and reading.can_show(server, step)),
        erased_name=_erased_name(step, by_digest),
    )
