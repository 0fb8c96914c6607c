"""Changes to the label set that leave stored answers alone. Renaming and merging are in `services`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.projects.presets import PRESETS, Task
from apps.questions.label_set import LabelSet, append_labels
from apps.questions.models import Label, Question, Scale
from apps.questions.spec import MAX_DESCRIPTION


def lock_labels(actor: User, project: Project) -> Question:
    """Check the role, lock the labels against other changes and reload them. Call inside a transaction."""
    require(actor, project, Role.MANAGER)
    if not project.question.kind.has_labels:
        raise Refused(f"The question “{project.question.key}” has no labels.")
    Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)
    project.forget_labels()
    # Another manager may have changed a condition since the request began.
    conditions = dict(Question.objects.filter(project=project).values_list("pk", "when"))
    if conditions.keys() != {question.pk for question in project.question_list}:
        raise Refused("Nothing was changed, because the project's questions have just been. Try again.")
    for question in project.question_list:
        question.when = conditions[question.pk]
    return project.question


def record(actor: User, project: Project, action: str, **data: Any) -> None:
    """An audit event about a label. It names the question, in a project with several."""
    about: dict[str, Any] = {"question": project.question.key} if project.has_several_questions else {}
    audit.record(actor, project, action, **data, **about)


def why_fixed(project: Project, label: Label) -> str:
    """Why the label cannot be renamed, retired or merged away, or "" if it can."""
    if not project.question.is_the_tasks_own:
        return ""
    if project.task == Task.ADDRESS and label.name in [each.name for each in PRESETS[Task.ADDRESS].labels]:
        reason = "the address taggers and counts know the task's four labels by name"
    elif project.task == Task.RHETORIC and label.name == "none":
        reason = "the rhetoric classifier and the two-way alpha set every other label against it"
    else:
        return ""
    return f"“{label}” cannot be renamed, retired or merged away: {reason}. You can change its description."


def label_of(question: Question, label_id: int) -> Label:
    for label in question.label_list:
        if label.pk == label_id:
            return label
    raise Refused("The project no longer has this label: it may have been merged. Reload the page.")


def check_name_is_free(labels: LabelSet, name: str, *, unless_of: Label | None = None) -> None:
    holder = labels.find(name)
    if holder is None or (unless_of and holder == unless_of.name):
        return
    if labels.is_same(holder, name):
        advice = "To make the two one, merge them." if unless_of else "Choose another name."
        raise Refused(f"There is already a label “{holder}”. {advice}")
    raise Refused(f"“{name}” is a former name of “{holder}”, and files and taggers may still use it. Choose another.")


@transaction.atomic
def add_labels(*, actor: User, project: Project, names: Sequence[str]) -> None:
    question = lock_labels(actor, project)
    labels, had = LabelSet(question), set(question.label_names)
    for name in names:
        check_name_is_free(labels, name)
    append_labels(question, names, are_typed=True)
    record(actor, project, "labels.added", names=[name for name in question.label_names if name not in had])


@transaction.atomic
def confirm_order(*, actor: User, project: Project, names: Sequence[str]) -> None:
    """`names` has every label of an ordinal scale, the lowest first."""
    question = lock_labels(actor, project)
    if question.scale != Scale.ORDINAL:
        whose = question.key if project.has_several_questions else project.slug
        raise Refused(f"Only an ordinal scale has an order to confirm, and that of “{whose}” is {question.scale}.")
    given = Counter(map(LabelSet(question).resolve, names))
    if twice := [name for name, times in given.items() if times > 1]:
        raise Refused(f"The order was not confirmed, because it has “{twice[0]}” twice.")
    if missing := [name for name in question.label_names if name not in given]:
        raise Refused(f"The order was not confirmed, because it leaves out the label “{missing[0]}”.")
    if list(given) == question.label_names and all(label.is_placed for label in question.label_list):
        return
    # Reuse the existing positions, gaps included, so that confirming an unchanged order changes no shortcut key.
    positions = dict(zip(given, [label.position for label in question.label_list], strict=True))
    for label in question.label_list:
        label.position, label.is_placed = positions[label.name], True
    Label.objects.bulk_update(question.label_list, ["position", "is_placed"])
    project.count_label_change()
    record(actor, project, "labels.ordered", names=list(given))


@transaction.atomic
def describe_label(*, actor: User, project: Project, label_id: int, description: str) -> None:
    question = lock_labels(actor, project)
    label = label_of(question, label_id)
    if len(description) > MAX_DESCRIPTION:
        raise Refused(f"A description can have up to {MAX_DESCRIPTION} characters. Say the rest in the guidelines.")
    if description != label.description:
        record(actor, project, "label.described", label=label.name, before=label.description)
        label.description = description
        label.save(update_fields=["description"])


@transaction.atomic
def move_label(*, actor: User, project: Project, label_id: int, place: int) -> None:
    """`place` counts from 0. It is absolute, so that a repeated request does not move the label twice."""
    question = lock_labels(actor, project)
    label = label_of(question, label_id)
    order = [each for each in question.label_list if each is not label]
    order.insert(min(max(place, 0), len(order)), label)
    if order != question.label_list:
        for position, each in enumerate(order):
            each.position = position
        Label.objects.bulk_update(order, ["position"])
        project.count_label_change()
        record(actor, project, "label.moved", label=label.name, place=label.position)


@transaction.atomic
def set_retired(*, actor: User, project: Project, label_id: int, is_retired: bool) -> None:
    question = lock_labels(actor, project)
    label = label_of(question, label_id)
    if label.is_retired == is_retired:
        return
    if is_retired and (reason := why_fixed(project, label)):
        raise Refused(reason)
    if is_retired and question.offered_labels == [label]:
        raise Refused(f"“{label}” is the only label on offer. Add another, or bring one back, before retiring it.")
    label.is_retired = is_retired
    label.save(update_fields=["is_retired"])
    record(actor, project, "label.retired" if is_retired else "label.brought_back", label=label.name)
