from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.access import Request, require
from apps.projects.models import Project, Role
from apps.projects.presets import Task


def require_items(actor: User, project: Project) -> None:
    """A manager, in a project that has items."""
    require(actor, project, Role.MANAGER)
    if project.task == Task.REVIEW:
        raise Refused(
            f"“{project.slug}” is a review project, which has accounts and no items. Import posts, follows and lists "
            "on its set-up pages or with “doubleread review import”. Only its standing mutes and blocks, and their "
            "removals, can be exported: see “doubleread review export”."
        )


def turned_away(request: Request, project: Project) -> HttpResponse | None:
    try:
        require_items(request.user, project)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("overview", project.slug)
    return None
