from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role


def require_items(actor: User, project: Project) -> None:
    """Refuse unless the actor is a manager and the project is one that holds items."""
    require(actor, project, Role.MANAGER)
    project.require_question()


def require_importing(actor: User, project: Project) -> None:
    """As `require_items`, but the project may still lack its questions, since a file can bring them."""
    require(actor, project, Role.MANAGER)
    if not project.preset.has_items:
        project.require_question()
