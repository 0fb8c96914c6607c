"""Which pages an archived project refuses. `audit.record` refuses the changes themselves."""

from functools import cache
from typing import Any

from django.urls import get_resolver

from apps.projects.models import Project
from apps.projects.presets import PRESETS

# Pages that hand out work as soon as they are opened.
WORK_PAGES = ("label", "revisit", "adjudicate", "adjudicate-item", "adjudicate-next")
_ALLOWED_POSTS = (
    *("item", "guidelines-read", "own-limits", "export", "export-entries", "audit-export", "releases-download"),
    *("set-roles", "withdraw-invitation", "archive", "archive-delete"),
)


def check_request(project: Project, method: str, route: str) -> None:
    """Refuses before the view runs, which also covers what leaves no audit event, such as a lease or a draft."""
    if route in WORK_PAGES or (method == "POST" and route not in _allowed_posts(project.task)):
        project.require_not_archived()


@cache
def path_patterns(task: str) -> dict[str, list[str]]:
    """The rule of `check_request` as regular expressions, with which `archived.js` disables a page's controls."""
    return {"pages": _patterns(WORK_PAGES), "allowedPosts": _patterns((*_allowed_posts(task), "sign-out"))}


def _allowed_posts(task: str) -> tuple[str, ...]:
    return _ALLOWED_POSTS + PRESETS[task].posts_when_archived


def _patterns(routes: tuple[str, ...]) -> list[str]:
    known: Any = get_resolver().reverse_dict
    found = [pattern for route in routes for _, pattern, *_ in known.getlist(route)]
    return ["/" + pattern.replace("(?P<", "(?<").replace(r"\Z", "$") for pattern in found]  # in JavaScript's syntax
