"""Who may manage logins. Roles within a project are checked in `apps.projects.access`."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from apps.people.models import User


class UserRequest(HttpRequest):
    """A request from someone signed in."""

    user: User
    htmx: HtmxDetails


def is_administrator(user: User) -> bool:
    return user.is_superuser or user.kind == User.Kind.SYSTEM


def require_administrator(actor: User) -> None:
    if not is_administrator(actor):
        raise PermissionDenied("Only an administrator can see and change other people's logins.")
