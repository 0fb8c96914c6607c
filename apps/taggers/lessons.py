"""Texts that another app's people have agreed on, from which a project's classifier learns beside its finals.

They are never items, so no export, release, prompt or API reply can hold them.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from apps.core.registry import Registry
from apps.projects.models import Project
from apps.taggers.models import Version

TAGGER = "classifier"
NEGATIVE = "none"


@dataclass(frozen=True)
class Lessons:
    examples: Sequence[tuple[str, bool]]  # a text, and whether it has some label other than NEGATIVE
    checks: Sequence[str]  # texts on which the source wants the new version tried
    # Entered around the saving of the version, in its transaction, with whether it flags each of `checks`.
    recording: Callable[[Version, Sequence[bool]], AbstractContextManager[None]]


# Each takes a project with its question in focus.
LESSONS: Registry[Callable[[Project], Sequence[Lessons]]] = Registry("lessons")
# Templates for the page on which a version is chosen. Each is drawn with that page's context.
VERSION_PANELS: Registry[str] = Registry("lessons")


def lessons_for(project: Project, tagger: str) -> list[Lessons]:
    if tagger != TAGGER or NEGATIVE not in project.question.label_names:
        return []
    return [each for source in LESSONS for each in source(project)]
