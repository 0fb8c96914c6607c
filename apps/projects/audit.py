from typing import Any

from apps.projects.models import Event, Project, User
from apps.projects.prepared import write


def record(actor: User, project: Project | None, action: str, *, item_id: int | None = None, **data: Any) -> None:
    """Call inside the transaction that makes the change."""
    write(Event(project=project, actor=actor, action=action, item_id=item_id, data=data))
