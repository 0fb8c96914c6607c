"""Who may do what. Views come through `project_view`, and services check again with `require`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django_htmx.middleware import HtmxDetails

from apps.projects.models import Member, Project, Role, User

View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    """A request from someone signed in. `project` and `roles` are there inside a project."""

    user: User
    htmx: HtmxDetails
    project: Project
    roles: set[str]


def system_actor() -> User:
    # The brackets keep the name from anyone who signs up.
    defaults = {"username": "(command line)", "is_active": False, "password": "!"}
    return User.objects.get_or_create(kind=User.Kind.SYSTEM, defaults=defaults)[0]


def is_administrator(user: User) -> bool:
    return user.is_superuser or user.kind == User.Kind.SYSTEM


def roles_of(user: User, project: Project) -> set[str]:
    roles = set(Member.objects.filter(project=project, user=user).values_list("role", flat=True))
    return roles | {Role.MANAGER} if is_administrator(user) else roles


def may_create_projects(user: User) -> bool:
    return is_administrator(user) or Member.objects.filter(user=user, role=Role.MANAGER).exists()


def require(actor: User, project: Project, *any_of: Role) -> None:
    _check(roles_of(actor, project), any_of)


def _check(held: set[str], any_of: tuple[Role, ...]) -> None:
    if any_of and held.isdisjoint(any_of):
        raise PermissionDenied(f"This needs the {' or '.join(any_of)} role. A manager of the project can give it.")


def project_view(*any_of: Role) -> Callable[[View], View]:
    """Swap the URL's slug for its project: 404 for an outsider, 403 for a member with none of the roles."""

    def decorate(view: View) -> View:
        @wraps(view)
        def authorised(request: Request, slug: str, **kwargs: Any) -> HttpResponseBase:
            project = Project.objects.filter(slug=slug).first()
            roles = roles_of(request.user, project) if project else set()
            if not project or not roles:
                raise Http404
            request.project, request.roles = project, roles
            _check(roles, any_of)
            return view(request, project, **kwargs)

        return authorised

    return decorate
