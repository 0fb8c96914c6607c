from collections import Counter

from django.db import transaction

from apps.corpus.models import Final
from apps.gazetteer import entries, lookup
from apps.gazetteer.matching import head_of, name_key
from apps.gazetteer.models import Change, Entry, State
from apps.gazetteer.services.changes import require_editor, set_states
from apps.people.models import User
from apps.projects.models import Project
from apps.splits.assignment import text_digest
from apps.splits.queries import tested_texts

_NAMES_PER_TRANSACTION = 1000


def harvest(*, actor: User, project: Project) -> int:
    """Bring the harvested entries in line with the finals (paper, 3.1). What people entered or removed stays."""
    project = require_editor(actor, project)
    counts, spellings = Counter[tuple[str, str]](), {}
    tested = tested_texts(project)
    for text, answer in Final.objects.filter(project=project).values_list("item__text", "answer").iterator():
        # As hints, a test item's names would flatter any score on it.
        if tested and text_digest(text) in tested:
            continue
        names = {(name_key(name), label): name for name, label in lookup.names_in(text, answer, project.question.key)}
        names = {found: name for found, name in names.items() if found[0] and len(name) <= entries.MAX_LENGTH}
        counts.update(names.keys())
        spellings.update(names)
    general = Entry.objects.filter(project=project, context="")
    known = {(key, label): n for key, label, n in general.filter(finals__gt=0).values_list("key", "label", "finals")}
    outdated = sorted(found for found in counts.keys() | known.keys() if counts[found] != known.get(found))
    change, moved = Change(project=project, author=actor, title="Harvested the finals"), 0
    for start in range(0, len(outdated), _NAMES_PER_TRANSACTION):
        chunk = outdated[start : start + _NAMES_PER_TRANSACTION]
        with transaction.atomic():
            rows = general.select_for_update(no_key=True).filter(head__in={head_of(key) for key, _ in chunk})
            stored = {(entry.key, entry.label): entry for entry in rows}
            moves = []
            for found in chunk:
                entry = stored.get(found) or entries.unsaved(project, spellings[found], found[1], State.ABSENT)
                entry.finals = counts[found]
                if entry.pk:
                    entry.save(update_fields=["finals"])
                if entry.state in (State.ABSENT, State.HARVESTED):
                    moves.append((entry, State.HARVESTED if entry.finals else State.ABSENT))
            moved += set_states(change, moves)
    return moved
