from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from apps.projects.access import Request
from apps.projects.models import Role, Task

_MANAGER, _ANNOTATOR, _ADJUDICATOR = {Role.MANAGER}, {Role.ANNOTATOR}, {Role.ADJUDICATOR}


@dataclass(frozen=True)
class Tab:
    title: str
    key: str
    roles: set[Role]
    routes: tuple[str, ...]  # where it leads, then the other pages that belong to it
    tasks: Collection[Task] = frozenset(Task) - {Task.REVIEW}

    @property
    def route(self) -> str:
        return self.routes[0]


_MODERATOR, _REVIEW = {Role.MODERATOR}, {Task.REVIEW}
_SETUP = ("setup-data", "setup-topics", "setup-evaluation", "setup-rhetoric")
_TABS = (
    Tab("Queue", "Q", _MODERATOR, ("review-queue", "case", "cases-closed", "case-erase"), _REVIEW),
    Tab("Set-up", "S", _MANAGER, _SETUP, _REVIEW),
    Tab("Oversight", "O", _MANAGER | _MODERATOR, ("oversight", "account-erase"), _REVIEW),
    Tab("Rules", "R", _MANAGER | _MODERATOR, ("rules",), _REVIEW),
    Tab("Overview", "O", _MANAGER | _ADJUDICATOR, ("overview",)),
    Tab("Label", "L", _ANNOTATOR, ("label", "revisit")),
    Tab("Discussions", "D", _ANNOTATOR, ("discussions", "discussion")),
    Tab("Adjudicate", "J", _ADJUDICATOR, ("adjudicate", "adjudicate-item", "adjudicate-next")),
    Tab("Items", "I", _MANAGER | _ADJUDICATOR, ("items", "item")),
    Tab("Agreement", "A", _MANAGER | _ADJUDICATOR, ("agreement",)),
    Tab("Taggers", "T", _MANAGER, ("taggers", "version", "compare-versions")),
    Tab("Gazetteer", "Z", _MANAGER | _ADJUDICATOR, ("inbox", "entries", "try-sentence", "changes"), {Task.SPANS}),
    Tab("Import", "M", _MANAGER, ("import", "roster")),
    Tab("Export", "E", _MANAGER, ("export",)),
    Tab("Guidelines", "G", set(Role), ("guidelines", "edit-guidelines"), set(Task)),
    Tab("People", "P", _MANAGER, ("people",), set(Task)),
    Tab("Settings", "S", _MANAGER, ("settings",)),
)


def navigation(request: Request) -> dict[str, Any]:
    if not hasattr(request, "project"):
        return {}
    tabs = [tab for tab in _TABS if tab.roles & request.roles and request.project.task in tab.tasks]
    return {"project": request.project, "roles": request.roles, "tabs": tabs}
