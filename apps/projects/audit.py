from typing import Any

from apps.projects.models import Event, Project, User


def record(actor: User, project: Project | None, action: str, *, item_id: int | None = None, **data: Any) -> None:
    """Call inside the transaction that makes the change."""
    Event.objects.create(project=project, actor=actor, action=action, item_id=item_id, data=data)
