"""A project's opting in to the operator's server."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.access import is_administrator
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review import servers
from apps.review.access import require_review
from apps.review.models import Connection, Setup
from apps.review.servers.server import Server, Wait

MOST_MINUTES = 7 * 24 * 60


def require_installed() -> Server:
    if not (server := servers.installed()):
        raise Refused(servers.NOT_SET)
    return server


def require_server(project: Project, wait: Wait | None = None) -> Server:
    if server := servers.configured(project, wait):
        return server
    host = require_installed().host
    raise Refused(f"This project has not opted in to reading {host}. A manager can, under Set-up, then Server.")


def has_consent(project: Project, server: Server) -> bool:
    return Connection.objects.filter(project=project, address=server.address).exists()


@transaction.atomic
def connect(*, actor: User, project: Project, every_minutes: int | None = None, host: str = "") -> Server:
    """Only an administrator can be the first, since the token reads the whole server's reports.

    `host` is the one that the person was shown. With `every_minutes` left out, the schedule stays as it is.
    """
    require_review(actor, project, Role.MANAGER)
    server = require_installed()
    if host not in ("", server.host):
        raise Refused(f"Nothing was changed: the server is {server.host}, not the one that the page showed.")
    if not 0 <= (every_minutes or 0) <= MOST_MINUTES:
        raise Refused(f"The minutes between pulls must be from 1 to {MOST_MINUTES:,}, or 0 for no schedule.")
    Setup.lock(project)
    connection = Connection.objects.filter(project=project, address=server.address).first()
    if not connection:
        if not is_administrator(actor):
            raise PermissionDenied("The token reads all of the server's reports, so an administrator must opt in.")
        connection = Connection(project=project, address=server.address, is_on=False)
    minutes = connection.every_minutes if every_minutes is None else every_minutes
    if (connection.is_on, connection.every_minutes) != (True, minutes):
        connection.is_on, connection.every_minutes = True, minutes
        connection.save()
        schedule = {"minutes": minutes} if minutes else {}
        audit.record(actor, project, "server.opted-in", host=server.host, **schedule)  # type: ignore[arg-type]
    return server


@transaction.atomic
def disconnect(*, actor: User, project: Project, withdraw_consent: bool = False) -> None:
    """The reports that have come stay."""
    require_review(actor, project, Role.MANAGER)
    Setup.lock(project)
    own = Connection.objects.filter(project=project)
    if own.delete()[0] if withdraw_consent else own.filter(is_on=True).update(is_on=False, failure=""):
        audit.record(actor, project, "server.opted-out")
