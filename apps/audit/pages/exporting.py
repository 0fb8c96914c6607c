from collections.abc import Iterator

from apps.audit import services as audit
from apps.audit.pages.lines import Viewer, lines
from apps.audit.pages.search import EventSearch
from apps.formats.cells import join_row
from apps.formats.columns import escape
from apps.people.models import User
from apps.projects.access import require, roles_of
from apps.projects.models import Project, Role

_EVENTS_AT_ONCE = 900  # their ids go into one query


def export_log(*, actor: User, project: Project, search: EventSearch) -> Iterator[bytes]:
    """CSV, of what the person could read on the page. The role is checked now, not when the first row is asked for."""
    require(actor, project, Role.MANAGER)
    audit.record(actor, project, "audit.exported")
    return _rows(Viewer(actor, roles_of(actor, project), project, is_exporting=True), search)


def _rows(viewer: Viewer, search: EventSearch) -> Iterator[bytes]:
    yield join_row(["time", "person", "action", "item", "event"]).encode()
    for events in search.batches(_EVENTS_AT_ONCE):
        rows = (
            (line.event.at.isoformat(timespec="seconds"), line.actor, line.event.action, line.item_key, line.sentence)
            for line in lines(viewer, events)
        )
        yield "".join(join_row(map(escape, row)) for row in rows).encode()
