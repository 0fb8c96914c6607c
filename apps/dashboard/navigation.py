"""A project's tabs and their sections."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from apps.core.registry import Registry
from apps.gazetteer.queries import has_gazetteer
from apps.people.models import User
from apps.projects import read_only
from apps.projects.access import Request
from apps.projects.models import Project, Role

_MANAGER, _ANNOTATOR, _ADJUDICATOR = {Role.MANAGER}, {Role.ANNOTATOR}, {Role.ADJUDICATOR}
_STAFF = _MANAGER | _ADJUDICATOR


@dataclass(frozen=True)
class Tab:
    """A tab, or one of the sections under a tab."""

    title: str
    routes: str  # where it leads, then any other routes that belong to it and do not start with that name
    roles: Collection[Role] = frozenset(Role)
    key: str = ""  # a section's key is its number
    sections: tuple["Tab", ...] = ()
    unless: Collection[Role] = ()  # roles that reach it under another tab
    only_if: Callable[[Project], bool] = lambda project: True
    waiting: Callable[[User, Project], int] | None = None  # shown beside the title, unless it is 0

    @property
    def route(self) -> str:
        return self.routes.split()[0]

    def is_shown(self, project: Project, roles: set[str]) -> bool:
        if project.is_archived and self.route in read_only.WORK_PAGES:
            return False
        return not roles.isdisjoint(self.roles) and roles.isdisjoint(self.unless) and self.only_if(project)

    def match_length(self, route: str) -> int:
        """The length of its longest route name that `route` starts with, as "releases-card" does with "releases"."""
        own = (len(name) for name in self.routes.split() if route == name or route.startswith(f"{name}-"))
        return max((0, *own, *(section.match_length(route) for section in self.sections)))


# A task and its tabs, which replace the ones below.
TASK_TABS = Registry[tuple[str, tuple[Tab, ...]]]("dashboard")

_ITEMS = (Tab("All items", "items item"), Tab("Disputes", "disputes"), Tab("Settle by a rule", "settle", _MANAGER))
_AGREEMENT = (
    Tab("Overall", "agreement"),
    Tab("Labels", "agreement-labels"),
    Tab("Pairs", "agreement-pairs"),
    Tab("Groups", "agreement-groups"),
    Tab("Over time", "agreement-time"),
    Tab("Anchoring", "agreement-anchoring"),
)
_QUALITY = (
    Tab("Calibration", "calibration"),
    Tab("Annotators", "annotators", _MANAGER),
    Tab("Gold", "gold"),
    Tab("Doubtful finals", "doubts"),
)
_ANALYSES = (
    Tab("A label by group", "analyses"),
    Tab("A number by label", "analyses-number"),
    Tab("Tagger errors by group", "analyses-errors"),
    Tab("Estimate", "estimate"),
)
_TAGGERS = (Tab("Taggers", "taggers version compare-versions"), Tab("Prompt", "prompt"), Tab("Verdict", "verdict"))
_GAZETTEER = (
    Tab("Errors", "inbox"),
    Tab("Entries", "entries"),
    Tab("Try a sentence", "try-sentence"),
    Tab("History", "changes"),
)
_FILES = (Tab("Import", "import roster"), Tab("Export", "export"), Tab("Releases", "releases"))
_SETTINGS = (
    Tab("General", "settings"),
    Tab("People", "people set-roles withdraw-invitation"),
    Tab("Questions", "questions"),
    Tab("Labels", "labels"),
    Tab("Serving", "serving"),
    Tab("Audit log", "audit"),
    Tab("Archive or delete", "archive"),
)
_TABS = (
    Tab("Overview", "overview", _STAFF, "O"),
    Tab("Label", "label revisit", _ANNOTATOR, "L"),
    Tab("My answers", "own-answers", _ANNOTATOR, "W"),
    Tab("Discussions", "discussions discussion", _ANNOTATOR, "D"),
    Tab("Calibration", "calibration", _ANNOTATOR, "Q", unless=_STAFF),
    Tab("Adjudicate", "adjudicate", _ADJUDICATOR, "J"),
    Tab("Items", "items", _STAFF, "I", sections=_ITEMS),
    Tab("Agreement", "agreement", _STAFF, "A", sections=_AGREEMENT),
    Tab("Quality", "calibration", _STAFF, "Q", sections=_QUALITY),
    Tab("Analyses", "analyses", _MANAGER, "N", sections=_ANALYSES),
    Tab("Taggers", "taggers", _MANAGER, "T", _TAGGERS),
    Tab("Gazetteer", "inbox", _STAFF, "Z", _GAZETTEER, only_if=has_gazetteer),
    Tab("Files", "import", _MANAGER, "F", sections=_FILES),
    Tab("Guidelines", "guidelines edit-guidelines", key="G"),
    Tab("Settings", "settings", _MANAGER, "S", sections=_SETTINGS),
)


def _current(route: str, tabs: list[Tab]) -> Tab | None:
    return max((tab for tab in tabs if tab.match_length(route)), key=lambda tab: tab.match_length(route), default=None)


def navigation(request: Request) -> dict[str, Any]:
    """A context processor. Templates call the functions only where they draw the tabs, and so not for a partial."""
    if not hasattr(request, "project"):
        return {}
    project, roles = request.project, request.roles
    route = (request.resolver_match.url_name if request.resolver_match else None) or ""

    def shown(tabs: Iterable[Tab]) -> list[Tab]:
        return [tab for tab in tabs if tab.is_shown(project, roles)]

    tabs = cache(lambda: shown(dict(TASK_TABS).get(project.task, _TABS)))
    current_tab = cache(lambda: _current(route, tabs()))
    sections = cache(lambda: shown(tab.sections if (tab := current_tab()) else ()))
    return {
        "project": project,
        "roles": roles,
        "refusals": read_only.path_patterns(project.task) if project.is_archived else None,
        "tabs": tabs,
        "tab_counts": lambda: [(each, each.waiting(request.user, project)) for each in tabs() if each.waiting],
        "current_tab": current_tab,
        "sections": sections,
        "current_section": cache(lambda: _current(route, sections())),
    }
