"""Renames and merges of labels, during which stored answers have both the old name and the new."""

from typing import Any

from django.apps import apps
from django.db.models import Max

from apps.projects.errors import Refused
from apps.projects.models import Project


def rows(model: str) -> Any:
    """By name, since the app that changes labels must reach every other, and so lies above this one."""
    return apps.get_model("workspace", model).objects


def latest(project: Project) -> int | None:
    return rows("Relabelling").filter(project=project).aggregate(last=Max("pk"))["last"]


def check_finished(project: Project) -> None:
    if rows("Relabelling").filter(project=project, is_finished=False).exists():
        raise Refused("Answers are still being updated after a change of labels. Let that finish under Labels first.")
