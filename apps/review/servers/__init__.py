"""The operator's own server, which is only ever read. Its token stays in the environment."""

import time
from pkgutil import resolve_name

from apps.core.errors import Refused
from apps.projects.models import Project
from apps.review.models import Connection
from apps.review.servers.server import Server, Wait

# Modules of this package. Each has `from_environment(wait) -> Server | None`.
KINDS = ("mastodon", "ozone")
NOT_SET = (
    "No server is set. An administrator sets DOUBLEREAD_MASTODON_URL and DOUBLEREAD_MASTODON_TOKEN, "
    "or else DOUBLEREAD_OZONE_URL and its account."
)


def installed(wait: Wait | None = None) -> Server | None:
    """The one that an administrator has set. Refuses, with the reason, if its settings cannot be right."""
    found = [resolve_name(f"{__name__}.{kind}:from_environment")(wait or time.sleep) for kind in KINDS]
    servers: list[Server] = [server for server in found if server]
    if len(servers) > 1:
        raise Refused(f"Both {servers[0].kind} and {servers[1].kind} are set. An administrator must unset one.")
    return servers[0] if servers else None


def configured(project: Project, wait: Wait | None = None) -> Server | None:
    """The server, if the project has opted in to that very one. It sends nothing, and never raises."""
    if not (address := Connection.objects.filter(project=project, is_on=True).values_list("address").first()):
        return None
    try:
        server = installed(wait)
    except Refused:
        return None  # the Server page says why
    return server if server and (server.address,) == address else None
