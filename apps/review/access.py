from apps.projects.access import require
from apps.projects.errors import Refused
from apps.projects.models import Project, Role, Task, User


def require_review(actor: User, project: Project, *any_of: Role) -> None:
    require(actor, project, *any_of)
    if project.task != Task.REVIEW:
        raise Refused(f"Only a review project has accounts, and “{project.slug}” is a {project.task} project.")
