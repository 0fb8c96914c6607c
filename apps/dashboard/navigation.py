from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from apps.projects.access import Request
from apps.projects.archiving import WORK_PAGES, refusals
from apps.projects.models import Role
from apps.projects.presets import Task

_MANAGER, _ANNOTATOR, _ADJUDICATOR, _MODERATOR = {Role.MANAGER}, {Role.ANNOTATOR}, {Role.ADJUDICATOR}, {Role.MODERATOR}
_STAFF = _MANAGER | _ADJUDICATOR
_REVIEW = {Task.REVIEW}


@dataclass(frozen=True)
class Place:
    """A tab, or one of the sections that share a tab."""

    title: str
    routes: str  # where it leads, then any other pages that belong to it and are not named after it
    roles: Collection[Role] = frozenset(Role)
    key: str = ""  # a section's is its number
    tasks: Collection[Task] = ()  # unless named, all that have items
    sections: tuple["Place", ...] = ()
    unless: Collection[Role] = ()  # roles that reach it under another tab

    @property
    def route(self) -> str:
        return self.routes.split()[0]

    def is_for(self, roles: set[str]) -> bool:
        return not roles.isdisjoint(self.roles) and roles.isdisjoint(self.unless)

    def fits(self, task: str) -> bool:
        return task in self.tasks if self.tasks else task != Task.REVIEW

    def claim_on(self, route: str) -> int:
        """A page belongs to the longest name that it starts with: "releases-card" to "releases"."""
        own = (len(name) for name in self.routes.split() if route == name or route.startswith(f"{name}-"))
        return max((0, *own, *(section.claim_on(route) for section in self.sections)))


_AGREEMENT = (
    Place("Overall", "agreement"),
    Place("Labels", "agreement-labels"),
    Place("Pairs", "agreement-pairs"),
    Place("Groups", "agreement-groups"),
    Place("Over time", "agreement-time"),
    Place("Anchoring", "agreement-anchoring"),
)
_QUALITY = (
    Place("Calibration", "calibration"),
    Place("Annotators", "annotators", _MANAGER),
    Place("Gold", "gold"),
    Place("Doubtful finals", "doubts"),
)
_ANALYSES = (
    Place("A label by group", "analyses"),
    Place("A number by label", "analyses-number"),
    Place("Tagger errors by group", "analyses-errors"),
)
_GAZETTEER = (
    Place("Errors", "inbox"),
    Place("Entries", "entries"),
    Place("Try a sentence", "try-sentence"),
    Place("History", "changes"),
)
_FILES = (Place("Import", "import roster"), Place("Export", "export"), Place("Releases", "releases"))
_SETTINGS = (
    Place("General", "settings"),
    Place("People", "people set-roles withdraw-invitation"),
    Place("Labels", "labels"),
    Place("Serving", "serving"),
    Place("Audit log", "audit"),
    Place("Archive or delete", "archive"),
)
_SETUP = (
    Place("Data", "setup-data"),
    Place("Topic and training", "setup-topics"),
    Place("Threshold and proposals", "setup-evaluation"),
    Place("Rhetoric", "setup-rhetoric"),
)
_TABS = (
    Place("Queue", "review-queue case cases-closed", _MODERATOR, "Q", _REVIEW),
    Place("Set-up", "setup-data", _MANAGER, "S", _REVIEW, _SETUP),
    Place("Oversight", "oversight account-erase", _MANAGER | _MODERATOR, "O", _REVIEW),
    Place("Export", "decisions-export erased-measures", _MANAGER | _MODERATOR, "E", _REVIEW),
    Place("Rules", "rules", _MANAGER | _MODERATOR, "R", _REVIEW),
    Place("Overview", "overview", _STAFF, "O"),
    Place("Label", "label revisit", _ANNOTATOR, "L"),
    Place("Discussions", "discussions discussion", _ANNOTATOR, "D"),
    Place("Calibration", "calibration", _ANNOTATOR, "Q", unless=_STAFF),
    Place("Adjudicate", "adjudicate", _ADJUDICATOR, "J"),
    Place("Items", "items item", _STAFF, "I"),
    Place("Agreement", "agreement", _STAFF, "A", sections=_AGREEMENT),
    Place("Quality", "calibration", _STAFF, "Q", sections=_QUALITY),
    Place("Analyses", "analyses", _MANAGER, "N", sections=_ANALYSES),
    Place("Taggers", "taggers version compare-versions", _MANAGER, "T"),
    Place("Gazetteer", "inbox", _STAFF, "Z", {Task.SPANS}, _GAZETTEER),
    Place("Files", "import", _MANAGER, "F", sections=_FILES),
    Place("Guidelines", "guidelines edit-guidelines", key="G"),
    Place("Guidelines", "guidelines edit-guidelines", key="G", tasks=_REVIEW),
    Place("People", "people set-roles withdraw-invitation", _MANAGER, "P", _REVIEW),
    Place("Audit log", "audit", _MANAGER, "A", _REVIEW),
    Place("Archive", "archive", _MANAGER, "X", _REVIEW),
    Place("Settings", "settings", _MANAGER, "S", sections=_SETTINGS),
)


def _holding(route: str, places: list[Place]) -> Place | None:
    return max((each for each in places if each.claim_on(route)), key=lambda each: each.claim_on(route), default=None)


def navigation(request: Request) -> dict[str, Any]:
    if not hasattr(request, "project"):
        return {}
    roles, here = request.roles, (request.resolver_match.url_name if request.resolver_match else None) or ""
    tabs = [tab for tab in _TABS if tab.is_for(roles) and tab.fits(request.project.task)]
    if request.project.is_archived:
        tabs = [tab for tab in tabs if tab.route not in WORK_PAGES]
    tab = _holding(here, tabs)
    sections = [section for section in (tab.sections if tab else ()) if section.is_for(roles)]
    return {
        "project": request.project,
        "roles": roles,
        "refusals": refusals() if request.project.is_archived else None,
        "tabs": tabs,
        "current_tab": tab,
        "sections": sections,
        "current_section": _holding(here, sections),
    }
