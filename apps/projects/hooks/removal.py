from typing import Any

from django.db.models import Q

from apps.audit import services as audit
from apps.people.models import User
from apps.people.removal.services import ON_REMOVAL, REMOVAL_CONTEXT, PersonRemoval
from apps.projects import names
from apps.projects.models import GuidelinesRead, Invitation, Member, Project, Role


@ON_REMOVAL.add
def leave_projects(removal: PersonRemoval) -> None:
    user = removal.user
    for project in Project.objects.all():
        if Member.objects.filter(project=project, user=user).delete()[0]:
            audit.record(removal.actor, project, "roles.changed", user=user.pk, roles=[])
        if names.has_work_in(project, user):
            names.remember(project, user.username, user)
    GuidelinesRead.objects.filter(user=user).delete()
    # A link that they made could let them back in.
    Invitation.objects.filter(Q(made_by=user) | Q(claims=user)).delete()
    removal.eraser.erase_in(Invitation.objects.all(), "note")


@REMOVAL_CONTEXT.add
def projects_left_without_manager(user: User) -> dict[str, Any]:
    managers = Member.objects.filter(role=Role.MANAGER)
    managed = Project.objects.filter(pk__in=managers.filter(user=user).values("project"))
    return {"unmanaged": managed.exclude(pk__in=managers.exclude(user=user).values("project")).order_by("name")}
