"""Entries that cannot both hold.

`always`, and `never` with no label, each settle what a name is. So a name can have only one of them for the same
context words, and a hint beside it does nothing.
"""

from collections.abc import Iterable, Sequence

from django.db.models import Q

from apps.gazetteer.entries import identity
from apps.gazetteer.models import Entry, State
from apps.projects.models import Project

Place = tuple[str, str]  # a name's key, and the context words
_SETTLES = Q(state=State.ALWAYS) | Q(state=State.NEVER, label="")
_HEADS_PER_QUERY = 500


def settles(state: str, label: str) -> bool:
    return state == State.ALWAYS or (state == State.NEVER and not label)


def place(entry: Entry) -> Place:
    return entry.key, entry.context


def described(entry: Entry) -> str:
    return f"“{entry}” as {entry.state}"


def settling(project: Project, entries: Iterable[Entry]) -> dict[Place, list[Entry]]:
    """The stored entries that settle these names. Should there be several, the one that the taggers obey is first."""
    heads, found = sorted({entry.head for entry in entries}), dict[Place, list[Entry]]()
    for start in range(0, len(heads), _HEADS_PER_QUERY):
        rows = Entry.objects.filter(_SETTLES, project=project, head__in=heads[start : start + _HEADS_PER_QUERY])
        for entry in sorted(rows, key=lambda each: (each.state != State.ALWAYS, each.label)):
            found.setdefault(place(entry), []).append(entry)
    return found


def displaced_by(project: Project, entries: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Each stored entry that one of these contradicts, with the one that does."""
    wanted = [entry for entry in entries if settles(entry.state, entry.label)]
    stored = settling(project, wanted)
    return [(old, new) for new in wanted for old in stored.get(place(new), []) if identity(old) != identity(new)]


def overruled(project: Project, entries: Sequence[Entry]) -> list[Entry | None]:
    """For each entry, the one that leaves it without effect, if any. A ban on one label is never overruled."""
    stored = settling(project, entries)

    def winner(entry: Entry) -> Entry | None:
        first = next(iter(stored.get(place(entry), [])), None)
        is_bystander = entry.state == State.NEVER and entry.label
        return None if first is None or is_bystander or identity(first) == identity(entry) else first

    return [winner(entry) for entry in entries]
