from collections.abc import Collection

from apps.annotation.models import Lease
from apps.annotation.services.leases import lapse
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.projects.services.people import ON_ROLES_CHANGED


@ON_ROLES_CHANGED.add
def release_items(project: Project, user: User, roles: Collection[str]) -> None:
    if Role.ANNOTATOR not in roles:
        lapse(project, list(Lease.objects.filter(project=project, annotator=user, state=Lease.State.HELD)))
