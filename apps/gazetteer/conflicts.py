"""Entries that cannot both hold.

An `always` entry, or a `never` entry with no label, is decisive: it alone fixes what a name is. So a name can have
only one decisive entry for the same context words, and a hint beside it does nothing.
"""

from collections.abc import Iterable, Sequence

from django.db.models import Q

from apps.core.db.expressions import among
from apps.gazetteer.entries import identity
from apps.gazetteer.models import Entry, State
from apps.projects.models import Project

Scope = tuple[str, str]  # a name's key, and the context words
_DECISIVE = Q(state=State.ALWAYS) | Q(state=State.NEVER, label="")


def is_decisive(state: str, label: str) -> bool:
    return state == State.ALWAYS or (state == State.NEVER and not label)


def scope(entry: Entry) -> Scope:
    return entry.key, entry.context


def described(entry: Entry) -> str:
    return f"“{entry}” as {entry.state}"


def decisive_entries(project: Project, entries: Iterable[Entry]) -> dict[Scope, list[Entry]]:
    """The stored decisive entries for these names. Should there be several, the one that the taggers obey is first."""
    rows = Entry.objects.filter(_DECISIVE, among("head", {entry.head for entry in entries}), project=project)
    found: dict[Scope, list[Entry]] = {}
    for entry in sorted(rows, key=lambda each: (each.state != State.ALWAYS, each.label)):
        found.setdefault(scope(entry), []).append(entry)
    return found


def displaced_by(project: Project, entries: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Each stored entry that one of these contradicts, with the one that does."""
    wanted = [entry for entry in entries if is_decisive(entry.state, entry.label)]
    stored = decisive_entries(project, wanted)
    return [(old, new) for new in wanted for old in stored.get(scope(new), []) if identity(old) != identity(new)]


def overruled(project: Project, entries: Sequence[Entry]) -> list[Entry | None]:
    """For each entry, the one that leaves it without effect, if any. A ban on one label is never overruled."""
    stored = decisive_entries(project, entries)

    def winner(entry: Entry) -> Entry | None:
        first = next(iter(stored.get(scope(entry), [])), None)
        bans_one_label = entry.state == State.NEVER and entry.label
        return None if first is None or bans_one_label or identity(first) == identity(entry) else first

    return [winner(entry) for entry in entries]
