from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from apps.audit.models import Event
from apps.core.db.prepared import write

if TYPE_CHECKING:
    from apps.people.models import User
    from apps.projects.models import Project

# Reading, exporting, saying who may read, and erasing an item's text.
_ALLOWED_WHEN_ARCHIVED = (
    *("answers.seen", "prediction.seen", "guidelines.read", "release.downloaded"),
    *("items.exported", "gazetteer.exported", "audit.exported", "item.erased"),
    *("roles.changed", "invitation.withdrawn", "project.archived", "project.brought_back"),
)
_is_unrecorded = ContextVar("is_unrecorded", default=False)


@contextmanager
def unrecorded() -> Iterator[None]:
    """For the steps of work that repeats by itself, which records one event for many. An archive still refuses them."""
    token = _is_unrecorded.set(True)
    try:
        yield
    finally:
        _is_unrecorded.reset(token)


def record(
    actor: "User",
    project: "Project | None",
    action: str,
    *,
    item_id: int | None = None,
    even_if_archived: bool = False,
    **data: Any,
) -> None:
    """Call inside the transaction that makes the change.

    Every write records an event, so raising here rolls back any change to an archived project, whatever made it.
    """
    if project and not even_if_archived and action not in _ALLOWED_WHEN_ARCHIVED:
        project.require_not_archived()
    if not _is_unrecorded.get():
        write(Event(project=project, actor=actor, action=action, item_id=item_id, data=data))
