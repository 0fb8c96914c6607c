"""Reading the values that review's pages post. Invalid ones raise `Refused`."""

from apps.core.errors import Refused
from apps.projects.access import Request
from apps.review.readers.names import canonical
from apps.review.readers.rows import MAX_ACCOUNT


def ids_in(request: Request, field: str) -> list[int]:
    values = request.POST.getlist(field)
    if not all(value.isdecimal() and len(value) < 19 for value in values):
        raise Refused("The selection is not valid. Reload the page and try again.")
    return [int(value) for value in values]


def name_in(request: Request) -> str:
    """An account's name comes by POST, which keeps it out of access logs."""
    name = request.POST.get("account", "").strip()
    if not canonical(name) or len(name) > MAX_ACCOUNT or "\0" in name:
        raise Refused("Give the account's name, such as someone@example.org.")
    return name
