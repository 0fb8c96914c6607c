from collections.abc import Collection

from apps.people.models import User
from apps.projects.models import Project, Role
from apps.projects.services.people import ON_ROLES_CHANGED
from apps.review.models import Case, Engagement


@ON_ROLES_CHANGED.add
def release_case(project: Project, user: User, roles: Collection[str]) -> None:
    if Role.MODERATOR not in roles:
        Case.objects.filter(project=project, claimed_by=user).update(claimed_by=None, claimed_until=None)
        Engagement.objects.filter(case__project=project, taken_by=user).update(taken_by=None)
