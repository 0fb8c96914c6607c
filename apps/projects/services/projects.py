import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.access import may_create_projects, require
from apps.projects.models import Member, Project, Role
from apps.projects.presets import PRESETS, Task, starting_guidelines
from apps.projects.services.guidelines import revise
from apps.questions.label_set import append_labels
from apps.questions.models import Label, Question, Scale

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
    if scale != Scale.NOMINAL and not PRESETS[task].has_scale:
        raise Refused(f"Only a single-choice project with its own labels (classify) can have an {scale} scale.")
    _check_readings(readings)
    project = Project.objects.create(
        slug=slug,
        name=name or slug,
        task=task,
        readings=readings,
        is_harmful=PRESETS[task].is_harmful,
        labels_from_imports=not labels and task != Task.ADDRESS,
    )
    if project.preset.kind:
        _create_question(project, labels, scale)
    revise(actor, project, starting_guidelines(task), "Came with the task")
    if actor.kind == User.Kind.PERSON:
        Member.objects.create(project=project, user=actor, role=Role.MANAGER)
    audit.record(actor, project, "project.created", task=task)
    return project


def _create_question(project: Project, labels: Sequence[str], scale: str) -> None:
    preset = project.preset
    Question.objects.create(project=project, key=preset.kind, kind_name=preset.kind, prompt=preset.prompt, scale=scale)
    question = project.question
    if labels and not question.kind.has_labels:
        raise Refused(f"A {project.task} project has no labels.")
    # The address taggers and counts rest on the preset's labels, so own labels can only come on top of them.
    if not labels or project.task == Task.ADDRESS:
        rows = (Label(question=question, position=at, **asdict(each)) for at, each in enumerate(preset.labels))
        Label.objects.bulk_create(rows)
    append_labels(question, labels)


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
    """Items under way are not touched: `dashboard.services.change_settings` applies the new readings to them."""
    require(actor, project, Role.MANAGER)
    _check_readings(readings)
    changes: dict[str, Any] = {
        "name": name,
        "readings": readings,
        "overlap_percent": overlap_percent,
        "unassisted_percent": unassisted_percent,
        "shown_meta": list(shown_meta),
        "labels_from_imports": labels_from_imports,
        "is_harmful": is_harmful or project.preset.is_always_harmful,
    }
    Project.objects.filter(pk=project.pk).update(**changes)
    project.refresh_from_db()
    audit.record(actor, project, "project.changed", **changes)


def _check_readings(readings: int) -> None:
    if not 1 <= readings <= MAX_READINGS:
        raise Refused(f"An item can be read by 1 to {MAX_READINGS} annotators, not {readings}.")
