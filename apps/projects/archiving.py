"""What an archived project still allows: reading, exporting, saying who may read it, and erasure."""

from apps.projects.errors import Refused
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
