"""Every change describes all the project's questions anew, so that one check covers whatever depends on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.wording import counted, joined
from apps.gazetteer.lookup import question_served
from apps.gazetteer.models import Entry as GazetteerEntry
from apps.labels.services import check_nothing_runs
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.projects.services.projects import give_label_setting_to_questions
from apps.questionnaire import guards, writing
from apps.questions.label_set import ORDER_UNCONFIRMED, scale_order
from apps.questions.models import Question
from apps.questions.services import add_described
from apps.questions.spec import SCALE, Entry, QuestionSpec, check_count, check_questions, entry_of

# Each question as it should be, in order, after the key under which it is stored. A new one has None there.
Plan = list[tuple[str | None, Any]]
_WORDING = {"prompt", "help", "ends", "is_required"}  # a running job does not rely on these


@dataclass
class Changes:
    """What was stored."""

    keys: dict[str, list[str]] = field(default_factory=dict)  # by what was done, such as "Added"
    is_reordered: bool = False
    settled: int = 0
    unsettled: int = 0
    notes: list[str] = field(default_factory=list)
    to_refresh: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        said = [f"{verb} {joined(f'“{key}”' for key in keys)}." for verb, keys in self.keys.items()]
        if self.is_reordered:
            said.append("Changed the order.")
        if self.settled:
            said.append(f"{counted(self.settled, 'item')} became final.")
        if self.unsettled:
            said.append(f"{counted(self.unsettled, 'item')} went back to dispute.")
        return " ".join([*said, *dict.fromkeys(self.notes)]) or "Nothing was different, so nothing was changed."


def save_questions(*, actor: User, project: Project, entries: Sequence[Any], within_job: bool = False) -> Changes:
    """Add or replace the questions that a file describes. Those that it leaves out stay as they are."""
    check_count(entries)

    def plan(stored: dict[str, Entry]) -> Plan:
        given: Plan = []
        for entry in entries:
            key = entry.get("key") if isinstance(entry, Mapping) else None
            is_stored = isinstance(key, str) and key in stored
            given.append((key, _with_labels(entry, stored[str(key)])) if is_stored else (None, entry))
        named = [key for key, _ in given if key]
        if twice := [key for key in stored if named.count(key) > 1]:
            raise Refused(f"Question “{twice[0]}”: It is given twice.")
        if len(named) == len(stored):
            return given
        return [*(stored | {key: entry for key, entry in given if key}).items(), *(one for one in given if not one[0])]

    return _change(actor, project, plan, within_job=within_job)


def _with_labels(entry: Entry, stored: Entry) -> Entry:
    """A question that lists no labels keeps those that imports have brought it."""
    if entry.get("labels") or ("label" if entry.get("kind") == SCALE else entry.get("kind")) != stored["kind"]:
        return entry
    return {"labels_from_imports": True, **entry, "labels": stored.get("labels")}


def add_question(*, actor: User, project: Project, entry: Entry) -> Changes:
    return _change(actor, project, lambda stored: [*stored.items(), (None, entry)])


def change_question(*, actor: User, project: Project, key: str, fields: Entry, place: int | None = None) -> Changes:
    """Fields that are not given stay. `place` counts from 0, and is absolute so that a repeat moves nothing."""

    def plan(stored: dict[str, Entry]) -> Plan:
        rows = with_change(stored, key, fields)
        if place is not None:
            rows.insert(max(place, 0), rows.pop(list(stored).index(key)))
        return rows

    # Retiring a second time finishes the work on the items, if the first was interrupted.
    return _change(actor, project, plan, refresh=key if "retired" in fields else None)


def with_change(stored: dict[str, Entry], key: str, fields: Entry) -> Plan:
    _check_exists(stored, key)
    entries = stored | {key: stored[key] | fields}
    if isinstance(new_key := fields.get("key"), str):
        for name, entry in entries.items():
            if name != key and "when" in entry:
                when = {new_key if earlier == key else earlier: names for earlier, names in entry["when"].items()}
                entries[name] = entry | {"when": when}
    return [*entries.items()]


def order_questions(*, actor: User, project: Project, keys: Sequence[str]) -> Changes:
    def plan(stored: dict[str, Entry]) -> Plan:
        if sorted(keys) != sorted(stored):
            raise Refused(f"The order must name each question once: {joined(stored)}.")
        return [(key, stored[key]) for key in keys]

    return _change(actor, project, plan)


def delete_question(*, actor: User, project: Project, key: str, within_job: bool = False) -> Changes:
    def plan(stored: dict[str, Entry]) -> Plan:
        _check_exists(stored, key)
        if dependents := [f"“{name}”" for name, entry in stored.items() if key in entry.get("when", ())]:
            raise Refused(f"“{key}” cannot be deleted while it is in the condition of {joined(dependents)}.")
        if len(stored) == 1 and not project.preset.has_own_questions:
            raise Refused(f"“{key}” is the only question. Add another before deleting it.")
        return [row for row in stored.items() if row[0] != key]

    return _change(actor, project, plan, within_job=within_job)


def _check_exists(stored: Mapping[str, Entry], key: str) -> None:
    if key not in stored:
        raise Refused(f"The project has no question “{key[:80]}”. It has {joined(stored) or 'none'}.")


def _change(
    actor: User,
    project: Project,
    plan: Callable[[dict[str, Entry]], Plan],
    *,
    within_job: bool = False,
    refresh: str | None = None,
) -> Changes:
    require(actor, project, Role.MANAGER)
    if not project.preset.has_items:
        project.require_question()
    try:
        with transaction.atomic():
            Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)
            project.refresh_from_db()
            project.forget_questions()
            rows = plan({question.key: entry_of(question) for question in project.question_list})
            specs = check_questions([entry for _, entry in rows], project.question_list) if rows else []
            changes = _store(actor, project, list(zip((key for key, _ in rows), specs, strict=True)), within_job)
    finally:
        project.forget_questions()
    for question in project.question_list:
        if question.key in (*changes.to_refresh, refresh) and question.kind.makes_disputes:
            settled, unsettled = writing.refresh_items(project, question)
            changes.settled += settled
            changes.unsettled += unsettled
    return changes


def _store(actor: User, project: Project, wanted: list[tuple[str | None, QuestionSpec]], within_job: bool) -> Changes:
    changes, served = Changes(), question_served(project)
    kept = {key: spec for key, spec in wanted if key}
    if len(kept) < len(wanted) or any(spec.labels and not spec.labels_from_imports for spec in kept.values()):
        give_label_setting_to_questions(project)
    stored = {question.key: question for question in project.question_list}
    differences = {key: writing.differences(stored[key], spec) for key, spec in kept.items()}
    removed = [question for key, question in stored.items() if key not in kept]
    for key, spec in kept.items():
        guards.check_change(project, stored[key], spec)
    for question in removed:
        if reason := guards.why_kept(project, question):
            raise Refused(f"“{question}” cannot be deleted, because {reason}.")
    if not within_job and (removed or any(set(each) - _WORDING for each in differences.values())):
        check_nothing_runs(project, "questions")

    for question in removed:
        question.delete()
        _note(actor, project, changes, "Deleted", question.key)
    for key, changed in differences.items():
        if changed:
            _update(actor, stored[key], kept[key], changed, changes)
    project.forget_questions()
    for spec in (spec for key, spec in wanted if not key):
        _add(actor, project, spec, changes)
    _put_in_order(actor, project, [spec.key for _, spec in wanted], changes)
    if removed:
        guards.check_what_is_left(project)
    if served and served != question_served(project) and GazetteerEntry.objects.filter(project=project).exists():
        raise Refused(f"That would take the gazetteer away from “{served}”. Add a new question for the spans instead.")
    if changes.keys or changes.is_reordered:
        project.count_label_change()
    return changes


def _note(actor: User, project: Project, changes: Changes, verb: str, key: str, **data: Any) -> None:
    changes.keys.setdefault(verb, []).append(key)
    audit.record(actor, project, f"question.{verb.lower().replace(' ', '_')}", question=key, **data)


def _add(actor: User, project: Project, spec: QuestionSpec, changes: Changes) -> None:
    is_late = guards.has_answers(project)
    add_described(project, spec, added_at=timezone.now() if is_late else None)
    _note(actor, project, changes, "Added", spec.key)
    if is_late:
        changes.notes.append("Earlier answers stay as they are, and nobody is asked again.")


def _update(actor: User, question: Question, spec: QuestionSpec, changed: list[str], changes: Changes) -> None:
    before = entry_of(question)
    writing.update(question, spec, changed)
    if "is_retired" in changed:
        _note(actor, question.project, changes, "Retired" if spec.retired else "Brought back", spec.key)
    if changed != ["is_retired"]:
        # The log keeps the wording that earlier answers were given to.
        _note(actor, question.project, changes, "Changed", spec.key, before=before)
    if "scale" in changed and scale_order(question) is None:
        changes.notes.append(ORDER_UNCONFIRMED)
    if {"is_retired", "when"} & set(changed):
        changes.to_refresh.add(spec.key)


def _put_in_order(actor: User, project: Project, keys: list[str], changes: Changes) -> None:
    if keys != [question.key for question in project.question_list]:
        for question in project.question_list:
            question.position = keys.index(question.key)
        Question.objects.bulk_update(project.question_list, ["position"])
        changes.is_reordered = True
        audit.record(actor, project, "questions.ordered", keys=keys)
