from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role


def require_items(actor: User, project: Project) -> None:
    """Refuse unless the actor is a manager and the project is one that holds items."""
    require(actor, project, Role.MANAGER)
    project.require_question()
