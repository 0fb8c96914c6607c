from typing import Any

from apps.audit.models import Event
from apps.core.db.prepared import write
from apps.people.models import User
from apps.projects.archiving import check_event
from apps.projects.models import Project


def record(actor: User, project: Project | None, action: str, *, item_id: int | None = None, **data: Any) -> None:
    """Call inside the transaction that makes the change. In an archived project it refuses most changes."""
    if project and project.is_archived:
        check_event(project, action)
    write(Event(project=project, actor=actor, action=action, item_id=item_id, data=data))
