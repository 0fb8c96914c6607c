"""What an archived project still allows: reading, exporting, saying who may read it, and erasure."""

from functools import cache
from typing import Any

from django.urls import get_resolver

from apps.core.errors import Refused
from apps.projects.models import Project

# Every write records an event, so refusing the event stops it, from whichever page, request or command it came.
_ALLOWED_EVENTS = (
    *("answers.seen", "guidelines.read", "release.downloaded"),
    *("items.exported", "gazetteer.exported", "decisions.exported", "audit.exported"),
    *("roles.changed", "invitation.withdrawn", "project.archived", "project.brought_back"),
    *("account.", "erasure.", "item.erased", "posts.expired"),
)
# Pages that hand out work as soon as they are opened.
WORK_PAGES = ("label", "revisit", "adjudicate", "adjudicate-item", "adjudicate-next")
_ALLOWED_POSTS = (
    *("item", "guidelines-read", "care", "cases-closed"),
    *("export", "export-entries", "decisions-export", "audit-export", "releases-download"),
    *("set-roles", "withdraw-invitation", "archive", "archive-delete", "account-erase", "case-erase"),
    "erased-measures",
)


@cache
def refusals() -> dict[str, list[str]]:
    """The same rule as `check_request`, as patterns of paths by which a page switches its controls off."""
    return {"pages": _patterns(WORK_PAGES), "allowedPosts": _patterns((*_ALLOWED_POSTS, "sign-out"))}


def _patterns(routes: tuple[str, ...]) -> list[str]:
    known: Any = get_resolver().reverse_dict
    found = [pattern for route in routes for _, pattern, *_ in known.getlist(route)]
    return ["/" + pattern.replace("(?P<", "(?<").replace(r"\Z", "$") for pattern in found]  # as JavaScript spells them


def check_not_archived(project: Project) -> None:
    if project.is_archived:
        raise Refused(f"“{project}” is archived, so nothing in it can be changed. A manager can bring it back.")


def check_event(project: Project, action: str) -> None:
    if not action.startswith(_ALLOWED_EVENTS):
        check_not_archived(project)


def check_request(project: Project, method: str, route: str) -> None:
    """Sooner than `check_event`, and for what leaves no event, such as a lease or a draft."""
    if route in WORK_PAGES or (method == "POST" and route not in _ALLOWED_POSTS):
        check_not_archived(project)
