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
from apps.questions.services import add_described
from apps.questions.spec import check_count, check_questions, entry_of

MAX_READINGS = 50


@transaction.atomic
def create_project(
    *,
    actor: User,
    slug: str,
    task: str = Task.QUESTIONS,
    name: str = "",
    labels: Sequence[str] = (),
    scale: str = Scale.NOMINAL,
    readings: int = 2,
    questions: Sequence[Any] | None = None,
    follow_up: bool = False,
    parts_layout: str = "",
    markdown: str = "",
) -> Project:
    """`questions` are the entries of a questions file, and come after those of the task."""
    if not may_create_projects(actor):
        raise PermissionDenied("Only an administrator or a manager can create a project.")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,80}", slug):
        raise Refused(f"“{slug}” cannot be a project's slug: use up to 80 letters, digits, hyphens and underscores.")
    if Project.objects.filter(slug=slug).exists():
        raise Refused(f"There is already a project “{slug}”.")
    if task not in PRESETS:
        raise Refused(f"There is no task “{task}”. Choose from: {', '.join(PRESETS)}.")
    preset = PRESETS[task]
    if preset.has_own_questions and (labels or scale != Scale.NOMINAL):
        raise Refused("In a project of several questions, each has its own labels and scale: give them there.")
    if scale != Scale.NOMINAL and not preset.has_scale:
        raise Refused(f"Only a single-choice project with its own labels (classify) can have an {scale} scale.")
    if follow_up and not preset.follow_up:
        having = " and ".join(name for name, each in PRESETS.items() if each.follow_up)
        raise Refused(f"The task {task} has no follow-up question. Only {having} have one.")
    if questions is not None:
        check_count(questions)
        if not preset.has_items:
            raise Refused(f"A {task} project has no questions.")
    _check_readings(readings)
    project = Project.objects.create(
        slug=slug,
        name=name or slug,
        task=task,
        readings=readings,
        is_harmful=preset.is_harmful,
        labels_from_imports=not labels and task != Task.ADDRESS and not preset.has_own_questions,
        **{**preset.settings, **_display(parts_layout, markdown)},
    )
    if preset.kind:
        _create_question(project, labels, scale)
    if more := [*preset.questions, *([_follow_up(project)] if follow_up else []), *(questions or ())]:
        _add_questions(project, more)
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


def _follow_up(project: Project) -> dict[str, Any]:
    follow_up, first = project.preset.follow_up, project.question
    assert follow_up
    after = [name for name in first.label_names if name != follow_up.unless]
    return {**follow_up.entry, "when": {first.key: after} if follow_up.unless else None}


def _add_questions(project: Project, entries: Sequence[Any]) -> None:
    give_label_setting_to_questions(project)
    own = project.question_list
    for spec in check_questions([*map(entry_of, own), *entries])[len(own) :]:
        add_described(project, spec)


def give_label_setting_to_questions(project: Project) -> None:
    """Call before adding a question, so that files cannot add to the labels that it lists."""
    if project.labels_from_imports:
        labelled = [question.pk for question in project.question_list if question.kind.has_labels]
        Question.objects.filter(pk__in=labelled).update(labels_from_imports=True)
        project.labels_from_imports = False
        project.save(update_fields=["labels_from_imports"])
        project.forget_questions()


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
    parts_layout: str = "",
    markdown: str = "",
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
        **_display(parts_layout, markdown),
    }
    Project.objects.filter(pk=project.pk).update(**changes)
    project.refresh_from_db()
    audit.record(actor, project, "project.changed", **changes)


def _display(parts_layout: str, markdown: str) -> dict[str, Any]:
    """Those of the two settings that were given."""
    return {name: value for name, value in (("parts_layout", parts_layout), ("markdown", markdown)) if value}


def _check_readings(readings: int) -> None:
    if not 1 <= readings <= MAX_READINGS:
        raise Refused(f"An item can be read by 1 to {MAX_READINGS} annotators, not {readings}.")
