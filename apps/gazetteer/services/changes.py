"""Every write to the gazetteer is a change, made of steps that can be taken back."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.corpus.queries import in_chunks
from apps.formats.gazetteer import EntryRow
from apps.gazetteer import conflicts, entries, lookup
from apps.gazetteer.models import IN_FORCE, Change, Entry, State, Step
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.questions.label_set import LabelSet

EDITORS = (Role.ADJUDICATOR, Role.MANAGER)


def require_editor(actor: User, project: Project) -> Project:
    """Returns the project with the gazetteer's question in focus."""
    require(actor, project, *EDITORS)
    if not (served := lookup.question_served(project)):
        raise Refused(f"Only a spans project has a gazetteer, and “{project.slug}” has no question of spans.")
    return project if project.focus == served else project.about(served.key)


def set_states(change: Change, moves: Sequence[tuple[Entry, str]]) -> int:
    """Give entries, saved or not, new states. The change is saved with its first step. Call in a transaction."""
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
    return set_states(change, [(stored.get(identity, entry), entry.state) for identity, entry in last.items()])


def _removal(project: Project, entry: Entry) -> Entry:
    return entries.unsaved(project, entry.text, entry.label, State.REMOVED, entry.context)


def lock(project: Project) -> None:
    """Two people could otherwise each save a decisive entry for one name. Call in a transaction."""
    Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)


def replaced_by(project: Project, new: Entry, replaces: int | None) -> list[Entry]:
    """The entries in force that saving this one ends: the one being edited, and those that contradict it."""
    same = Q(head=new.head, key=new.key, label=new.label, context=new.context, state__in=[State.ALWAYS, State.NEVER])
    edited = Entry.objects.filter(IN_FORCE, Q(pk=replaces) | same, project=project).order_by("pk")
    found = dict.fromkeys([*edited, *(old for old, _ in conflicts.displaced_by(project, [new]))])
    return [old for old in found if entries.identity(old) != entries.identity(new) or old.state != new.state]


def edit_of(project: Project, row: EntryRow, replaces: int | None) -> list[Entry]:
    """The entries that an edit would write: the new one, after the removal of any that it stands in for."""
    new = entries.checked(row, LabelSet(project.question))
    others = [old for old in replaced_by(project, new, replaces) if entries.identity(old) != entries.identity(new)]
    return [*(_removal(project, old) for old in others), new]


@transaction.atomic
def save_entry(*, actor: User, project: Project, row: EntryRow, replaces: int | None = None) -> Change | None:
    """None where the gazetteer says this already."""
    project = require_editor(actor, project)
    lock(project)
    edit = edit_of(project, row, replaces)
    title = f"Saved {conflicts.described(edit[-1])}"
    if replaced := replaced_by(project, edit[-1], replaces):
        title += f", in place of {' and '.join(map(conflicts.described, replaced))}"
    change = Change(project=project, author=actor, title=title)
    return change if put(change, edit) else None


@transaction.atomic
def remove_entry(*, actor: User, project: Project, entry: Entry) -> Change | None:
    project = require_editor(actor, project)
    change = Change(project=project, author=actor, title=f"Removed “{entry}”")
    return change if put(change, [_removal(project, entry)]) else None


def revert(*, actor: User, change: Change) -> tuple[Change, int]:
    """Take back a change's steps, except on entries that have changed since. Returns how many those are."""
    require_editor(actor, change.project)
    # A change that was reverted and then restored is in force through the change that restored it.
    while restoring := Change.objects.filter(reverts__reverts=change).first():
        change = restoring
    earlier = Change.objects.filter(reverts=change).first()
    reversal = earlier or Change(project=change.project, author=actor, title=_reversal_title(change), reverts=change)
    waiting = Step.objects.filter(change=change)
    if earlier:  # which may have been interrupted
        waiting = waiting.exclude(entry__in=Step.objects.filter(change=earlier).values("entry"))
    taken = left = 0
    for steps in in_chunks(waiting, 2000):
        with transaction.atomic():
            lock(change.project)
            current = Entry.objects.select_for_update(no_key=True).in_bulk([step.entry_id for step in steps])
            valid = [step for step in steps if current[step.entry_id].state == step.after]
            moves = _without_conflicts(
                change, [(current[s.entry_id], _state_before(s, current[s.entry_id])) for s in valid]
            )
            taken += set_states(reversal, moves)
            left += len(steps) - len(moves)
    if not taken and earlier:
        raise Refused("This change has been reverted already.")
    if not taken:
        raise Refused("There is nothing to revert: the entries have changed again since.")
    return reversal, left


def _reversal_title(change: Change) -> str:
    verb, _, first = change.title.partition(": ")
    if change.reverts_id is None:
        return f"Reverted: {change.title}"
    return f"{'Restored' if verb == 'Reverted' else 'Reverted'}: {first}"


def _without_conflicts(change: Change, moves: Sequence[tuple[Entry, str]]) -> list[tuple[Entry, str]]:
    """Leave out the moves that would bring back a decisive entry where a later change has put another."""
    returning = {entry for entry, state in moves if conflicts.is_decisive(state, entry.label)}
    rivals = [each for found in conflicts.decisive_entries(change.project, returning).values() for each in found]
    leaving = set(Step.objects.filter(change=change, entry__in=rivals).values_list("entry", "after"))
    settled = {conflicts.scope(each) for each in rivals if (each.pk, each.state) not in leaving}
    return [(entry, state) for entry, state in moves if entry not in returning or conflicts.scope(entry) not in settled]


def _state_before(step: Step, entry: Entry) -> str:
    if step.before != State.ABSENT:
        return step.before
    # Left merely absent, a harvested entry would be back at the next harvest.
    if step.after == State.HARVESTED:
        return State.REMOVED
    return State.HARVESTED if entry.finals else State.ABSENT
