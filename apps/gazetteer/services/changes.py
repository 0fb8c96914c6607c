"""Every write to the gazetteer is a change, made of steps that can be taken back."""

from collections.abc import Sequence

from django.db import transaction

from apps.corpus.queries import in_chunks
from apps.formats.gazetteer import EntryRow
from apps.gazetteer import entries, queries
from apps.gazetteer.models import IN_FORCE, Change, Entry, State, Step
from apps.projects import audit
from apps.projects.access import require
from apps.projects.errors import Refused
from apps.projects.labels import LabelSet
from apps.projects.models import Project, Role, User

EDITORS = (Role.ADJUDICATOR, Role.MANAGER)


def require_editor(actor: User, project: Project) -> None:
    require(actor, project, *EDITORS)
    if not queries.has_gazetteer(project):
        raise Refused(f"Only a spans project has a gazetteer, and “{project.slug}” is a {project.task} project.")


def take_steps(change: Change, moves: Sequence[tuple[Entry, str]]) -> int:
    """Move entries, saved or not, to new states. The change is saved with its first step. Call in a transaction."""
    steps = [(entry, entry.state if entry.pk else State.ABSENT, state) for entry, state in moves]
    steps = [step for step in steps if step[1] != step[2]]
    if not steps:
        return 0
    if change.pk is None:
        change.save()
        audit.record(change.author, change.project, "gazetteer.changed", change=change.pk)
    for entry, _, after in steps:
        entry.state = after
    for state in {after for entry, _, after in steps if entry.pk}:
        Entry.objects.filter(pk__in=[e.pk for e, _, after in steps if e.pk and after == state]).update(state=state)
    Entry.objects.bulk_create(entry for entry, _, _ in steps if entry.pk is None)
    Step.objects.bulk_create(Step(change_id=change.pk, entry_id=e.pk, before=was, after=now) for e, was, now in steps)
    return len(steps)


def put(change: Change, wanted: Sequence[Entry]) -> int:
    """Give the gazetteer these unsaved entries, reusing the rows that it has for them. Call in a transaction."""
    rows = Entry.objects.select_for_update(no_key=True).filter(
        project=change.project, head__in={entry.head for entry in wanted}, key__in={entry.key for entry in wanted}
    )
    stored = {entries.identity(entry): entry for entry in rows}
    last = {entries.identity(entry): entry for entry in wanted}
    return take_steps(change, [(stored.get(identity, entry), entry.state) for identity, entry in last.items()])


def _removal(project: Project, entry: Entry) -> Entry:
    return entries.unsaved(project, entry.text, entry.label, State.REMOVED, entry.context)


def edit_of(project: Project, row: EntryRow, replaces: int | None) -> list[Entry]:
    """The entries that an edit would write: the new one, after the removal of any that it stands in for."""
    new = entries.checked(row, LabelSet(project))
    old = Entry.objects.filter(IN_FORCE, project=project, pk=replaces).first() if replaces else None
    if old is None or entries.identity(old) == entries.identity(new):
        return [new]
    return [_removal(project, old), new]


@transaction.atomic
def save_entry(*, actor: User, project: Project, row: EntryRow, replaces: int | None = None) -> Change | None:
    """None where the gazetteer says this already."""
    require_editor(actor, project)
    *old, new = edit_of(project, row, replaces)
    title = f"Saved “{new}” as {new.state}" + "".join(f", in place of “{entry}”" for entry in old)
    change = Change(project=project, author=actor, title=title)
    return change if put(change, [*old, new]) else None


@transaction.atomic
def remove_entry(*, actor: User, project: Project, entry: Entry) -> Change | None:
    require_editor(actor, project)
    change = Change(project=project, author=actor, title=f"Removed “{entry}”")
    return change if put(change, [_removal(project, entry)]) else None


def revert(*, actor: User, change: Change) -> tuple[Change, int]:
    """Take back a change's steps, except on entries that have changed since. Returns how many those are."""
    require_editor(actor, change.project)
    title = f"Reverted: {change.title}"
    reversal = Change.objects.filter(reverts=change).first()
    reversal = reversal or Change(project=change.project, author=actor, title=title, reverts=change)
    taken = left = 0
    for steps in in_chunks(Step.objects.filter(change=change), 2000):
        with transaction.atomic():
            current = Entry.objects.select_for_update(no_key=True).in_bulk([step.entry_id for step in steps])
            valid = [step for step in steps if current[step.entry_id].state == step.after]
            taken += take_steps(reversal, [(current[s.entry_id], _undone(s, current[s.entry_id])) for s in valid])
            left += len(steps) - len(valid)
    if not taken:
        raise Refused("There is nothing to revert: the entries have changed again since.")
    return reversal, left


def _undone(step: Step, entry: Entry) -> str:
    if step.before != State.ABSENT:
        return step.before
    # Left merely absent, a harvested entry would be back at the next harvest.
    if step.after == State.HARVESTED:
        return State.REMOVED
    return State.HARVESTED if entry.finals else State.ABSENT
