from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from apps.projects.access import Request
from apps.projects.models import Role, Task

_MANAGER, _ANNOTATOR, _ADJUDICATOR, _MODERATOR = {Role.MANAGER}, {Role.ANNOTATOR}, {Role.ADJUDICATOR}, {Role.MODERATOR}
_STAFF = _MANAGER | _ADJUDICATOR
_REVIEW = {Task.REVIEW}


@dataclass(frozen=True)
class Section:
    """One of the pages that share a tab."""

    title: str
    route: str
    roles: set[Role]

    def holds(self, route: str) -> bool:
        return _leads(self.route, route)


@dataclass(frozen=True)
class Tab:
    title: str
    key: str
    roles: set[Role]
    routes: tuple[str, ...]  # where it leads, then the other pages that belong to it
    tasks: Collection[Task] = frozenset(Task) - _REVIEW
    sections: tuple[Section, ...] = ()
    unless: Collection[Role] = ()  # roles that reach it under another tab

    @property
    def route(self) -> str:
        return self.routes[0]

    def holds(self, route: str) -> bool:
        return any(_leads(each, route) for each in (*self.routes, *(section.route for section in self.sections)))


def _leads(entry: str, route: str) -> bool:
    """A page belongs to the entry whose name it starts with: "releases-card" to "releases"."""
    return route == entry or route.startswith(f"{entry}-")


_QUALITY = (
    Section("Calibration", "calibration", _STAFF),
    Section("Annotators", "annotators", _MANAGER),
    Section("Gold", "gold", _STAFF),
    Section("Doubtful finals", "doubts", _STAFF),
)
_FILES = (
    Section("Import", "import", _MANAGER),
    Section("Export", "export", _MANAGER),
    Section("Releases", "releases", _MANAGER),
)
_SETTINGS = (
    Section("General", "settings", _MANAGER),
    Section("People", "people", _MANAGER),
    Section("Labels", "labels", _MANAGER),
    Section("Serving", "serving", _MANAGER),
    Section("Audit log", "audit", _MANAGER),
)
_SETUP = ("setup-data", "setup-topics", "setup-evaluation", "setup-rhetoric")
_TABS = (
    Tab("Queue", "Q", _MODERATOR, ("review-queue", "case", "cases-closed"), _REVIEW),
    Tab("Set-up", "S", _MANAGER, _SETUP, _REVIEW),
    Tab("Oversight", "O", _MANAGER | _MODERATOR, ("oversight", "account-erase"), _REVIEW),
    Tab("Rules", "R", _MANAGER | _MODERATOR, ("rules",), _REVIEW),
    Tab("Overview", "O", _STAFF, ("overview",)),
    Tab("Label", "L", _ANNOTATOR, ("label", "revisit")),
    Tab("Discussions", "D", _ANNOTATOR, ("discussions", "discussion")),
    Tab("Calibration", "Q", _ANNOTATOR, ("calibration",), unless=_STAFF),
    Tab("Adjudicate", "J", _ADJUDICATOR, ("adjudicate",)),
    Tab("Items", "I", _STAFF, ("items", "item")),
    Tab("Agreement", "A", _STAFF, ("agreement",)),
    Tab("Quality", "Q", _STAFF, ("calibration",), sections=_QUALITY),
    Tab("Analyses", "N", _MANAGER, ("analyses",)),
    Tab("Taggers", "T", _MANAGER, ("taggers", "version", "compare-versions")),
    Tab("Gazetteer", "Z", _STAFF, ("inbox", "entries", "try-sentence", "changes"), {Task.SPANS}),
    Tab("Files", "F", _MANAGER, ("import", "roster"), sections=_FILES),
    Tab("Guidelines", "G", set(Role), ("guidelines", "edit-guidelines"), set(Task)),
    Tab("People", "P", _MANAGER, ("people",), _REVIEW),
    Tab("Audit log", "A", _MANAGER, ("audit",), _REVIEW),
    Tab("Settings", "S", _MANAGER, ("settings",), sections=_SETTINGS),
)


def navigation(request: Request) -> dict[str, Any]:
    if not hasattr(request, "project"):
        return {}
    roles, here = request.roles, (request.resolver_match.url_name if request.resolver_match else None) or ""
    tabs = [
        tab for tab in _TABS if tab.roles & roles and roles.isdisjoint(tab.unless) and request.project.task in tab.tasks
    ]
    current = next((tab for tab in tabs if tab.holds(here)), None)
    sections = [(each, each.holds(here)) for each in (current.sections if current else ()) if each.roles & roles]
    return {"project": request.project, "roles": roles, "tabs": tabs, "current_tab": current, "sections": sections}
