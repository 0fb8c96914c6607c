from collections.abc import Iterator

from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from apps.audit import services as audit
from apps.audit.pages.lines import LOOKUPS, LogLine, Viewer, job_title, lines
from apps.audit.pages.search import EventSearch
from apps.core.errors import Refused
from apps.formats.cells import join_row
from apps.formats.columns import escape
from apps.jobs.models import Job, Queue
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role

PAGE_SIZE = 100
_EVENTS_AT_ONCE = 900  # of an export
_MOST_BATCHES = 20  # bounds the work when most events are hidden from the viewer


def _page(request: Request, search: EventSearch) -> tuple[list[LogLine], int | None]:
    """The lines, and the id of the event after which the next page starts, if there is one."""
    found: list[LogLine] = []
    for number, events in enumerate(search.batches(PAGE_SIZE + 1), 1):
        found += lines(Viewer(request.user, request.roles, request.project), events)
        if len(found) > PAGE_SIZE:
            return found[:PAGE_SIZE], found[PAGE_SIZE - 1].event.pk
        if number == _MOST_BATCHES:
            return found, events[-1].pk
    return found, None


@project_view(Role.MANAGER)
def log(request: Request, project: Project) -> HttpResponse:
    search = EventSearch(project, request.GET)
    found, older = _page(request, search) if search.is_valid() else ([], None)
    notices = [text for lookup in LOOKUPS for role, text in lookup.notices.items() if role in request.roles]
    return render(request, "audit/log.html", {"search": search, "lines": found, "older": older, "notices": notices})


@project_view(Role.MANAGER)
@require_POST
def export(request: Request, project: Project) -> HttpResponseBase:
    search = EventSearch(project, request.GET)
    if not search.is_valid():
        raise Refused("Nothing was exported, because a filter is not valid. Correct it, and filter again first.")
    audit.record(request.user, project, "audit.exported")
    rows = _csv(Viewer(request.user, request.roles, project, is_exporting=True), search)
    headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}-audit-log.csv")}
    return StreamingHttpResponse(rows, content_type="text/csv; charset=utf-8", headers=headers)


def _csv(viewer: Viewer, search: EventSearch) -> Iterator[bytes]:
    yield join_row(["time", "person", "action", "item", "event"]).encode()
    for events in search.batches(_EVENTS_AT_ONCE):
        rows = (
            (line.event.at.isoformat(timespec="seconds"), line.actor, line.event.action, line.item_key, line.sentence)
            for line in lines(viewer, events)
        )
        yield "".join(join_row(map(escape, row)) for row in rows).encode()


@project_view(Role.MANAGER)
def job(request: Request, project: Project, job_id: int) -> HttpResponse:
    shown = get_object_or_404(Job, project=project, pk=job_id)
    context = {"job": shown, "title": job_title(shown), "is_preview": shown.queue == Queue.PREVIEWS}
    return render(request, "audit/job.html", context)
