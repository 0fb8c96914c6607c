from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.access import Request, require
from apps.projects.models import Project, Role


def require_items(actor: User, project: Project) -> None:
    """Refuse unless the actor is a manager and the project has items."""
    require(actor, project, Role.MANAGER)
    project.require_question()


def redirect_if_no_items(request: Request, project: Project) -> HttpResponse | None:
    try:
        require_items(request.user, project)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("overview", project.slug)
    return None
