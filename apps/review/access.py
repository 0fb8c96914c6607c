from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http.response import HttpResponseBase

from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.access import Request, View, project_view, require
from apps.projects.models import Project, Role
from apps.review.preset import TASK


def require_review(actor: User, project: Project, *any_of: Role) -> None:
    require(actor, project, *any_of)
    _check_task(project)


def review_view(*any_of: Role) -> Callable[[View], View]:
    """`project_view`, for a page that only a review project has."""

    def decorate(view: View) -> View:
        @project_view(*any_of)
        @wraps(view)
        def checked(request: Request, project: Project, **kwargs: Any) -> HttpResponseBase:
            _check_task(project)
            return view(request, project, **kwargs)

        return checked

    return decorate


def _check_task(project: Project) -> None:
    if project.task != TASK:
        raise Refused(f"Only a review project has accounts, and “{project.slug}” is a {project.task} project.")
