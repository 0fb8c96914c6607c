import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from apps.projects import audit
from apps.projects.access import may_create_projects, require
from apps.projects.errors import Refused
from apps.projects.labels import append_labels
from apps.projects.models import Label, Member, Project, Role, Scale, Task, User
from apps.projects.presets import PRESETS, starting_guidelines
from apps.projects.services.guidelines import revise

MAX_READINGS = 50


@transaction.atomic
def create_project(
    *,
    actor: User,
    slug: str,
    task: str,
    name: str = "",
    labels: Sequence[str] = (),
    scale: str = Scale.NOMINAL,
    readings: int = 2,
) -> Project:
    if not may_create_projects(actor):
        raise PermissionDenied("Only an administrator or a manager can create a project.")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,80}", slug):
        raise Refused(f"“{slug}” cannot be a project's slug: use up to 80 letters, digits, hyphens and underscores.")
    if Project.objects.filter(slug=slug).exists():
        raise Refused(f"There is already a project “{slug}”.")
    if task not in PRESETS:
        raise Refused(f"There is no task “{task}”. Choose from: {', '.join(PRESETS)}.")
    if scale != Scale.NOMINAL and task != Task.CLASSIFY:
        raise Refused(f"Only a single-choice project with its own labels (classify) can have an {scale} scale.")
    _check_readings(readings)
    preset = PRESETS[task].labels
    project = Project.objects.create(
        slug=slug,
        name=name or slug,
        task=task,
        scale=scale,
        readings=readings,
        is_harmful=task in (Task.RHETORIC, Task.REVIEW),
        labels_from_imports=not labels and task != Task.ADDRESS,
    )
    # The address taggers and counts rest on the preset's labels, so own labels can only come on top of them.
    if not labels or task == Task.ADDRESS:
        Label.objects.bulk_create(Label(project=project, position=n, **asdict(each)) for n, each in enumerate(preset))
    append_labels(project, labels)
    revise(actor, project, starting_guidelines(task), "Came with the task")
    if actor.kind == User.Kind.PERSON:
        Member.objects.create(project=project, user=actor, role=Role.MANAGER)
    audit.record(actor, project, "project.created", task=task)
    return project


@transaction.atomic
def update_project(
    *,
    actor: User,
    project: Project,
    name: str,
    readings: int,
    overlap_percent: int,
    unassisted_percent: int,
    shown_meta: Sequence[str],
    labels_from_imports: bool,
    is_harmful: bool = False,
) -> None:
    """Items under way are not touched: `workspace.services.change_settings` brings them in line."""
    require(actor, project, Role.MANAGER)
    _check_readings(readings)
    changes: dict[str, Any] = {
        "name": name,
        "readings": readings,
        "overlap_percent": overlap_percent,
        "unassisted_percent": unassisted_percent,
        "shown_meta": list(shown_meta),
        "labels_from_imports": labels_from_imports,
        "is_harmful": is_harmful or project.task == Task.REVIEW,
    }
    Project.objects.filter(pk=project.pk).update(**changes)
    project.refresh_from_db()
    audit.record(actor, project, "project.changed", **changes)


def _check_readings(readings: int) -> None:
    if not 1 <= readings <= MAX_READINGS:
        raise Refused(f"An item can be read by 1 to {MAX_READINGS} annotators, not {readings}.")
