"""The address that an administrator has set for a language model, and whether a project's texts may go there.

The URL and the key stay in the environment. Only the host and a digest are ever stored or shown.
"""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from apps.core.errors import Refused
from apps.projects.models import Project
from apps.prompts.models import OptIn, Setup
from apps.prompts.prompt import digest_of

URL, KEY = "DOUBLEREAD_LLM_URL", "DOUBLEREAD_LLM_KEY"


@dataclass(frozen=True)
class Endpoint:
    host: str  # with the port, if the URL has one
    digest: str  # of the URL without its credentials and query, so that changing a key changes nothing


def url_and_key() -> tuple[str, str]:
    return os.environ.get(URL, "").strip(), os.environ.get(KEY, "").strip()


def configured() -> Endpoint | None:
    """None where models run locally."""
    if not (url := url_and_key()[0]):
        return None
    try:
        parts = urlsplit(url)
        # A password with a bare / or # ends the host early, and its beginning would be shown as the port.
        if parts.scheme not in ("http", "https") or not parts.hostname or url.count("@") > parts.netloc.count("@"):
            raise ValueError
        place = [parts.scheme, parts.hostname, parts.port, parts.path.rstrip("/")]
    except ValueError:
        raise Refused(
            f"{URL} cannot be read. An administrator must make it look like https://HOST/v1, with any key in {KEY}."
        ) from None
    return Endpoint(parts.netloc.rpartition("@")[2].lower()[:300], digest_of(place))


def has_opted_in(project: Project, address: str) -> bool:
    return OptIn.objects.filter(project=project, address=address).exists()


def require_may_call(project: Project, setup: Setup) -> None:
    """A local model needs nothing, and stays local whatever is set."""
    if not setup.address:
        return
    endpoint = configured()
    if endpoint is None or endpoint.digest != setup.address:
        here = f"names another address, at {endpoint.host}" if endpoint else "is not set"
        raise Refused(
            f"Nothing was sent: this was made for {setup.base} at {setup.host}, but here {URL} {here}. Give the web "
            "server and the workers the same setting, or choose the model again."
        )
    if not has_opted_in(project, setup.address):
        raise Refused(
            f"Nothing was sent: the project has not opted in to sending its texts to {setup.host}. A manager can do "
            "that on the Prompt page."
        )
