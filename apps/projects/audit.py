from typing import Any

from apps.projects.archiving import check_event
from apps.projects.models import Event, Project, User
from apps.projects.prepared import write


def record(actor: User, project: Project | None, action: str, *, item_id: int | None = None, **data: Any) -> None:
    """Call inside the transaction that makes the change. In an archived project it refuses most changes."""
    if project and project.is_archived:
        check_event(project, action)
    write(Event(project=project, actor=actor, action=action, item_id=item_id, data=data))
