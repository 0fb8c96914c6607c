"""What an import would add and change, worked out as it will be when it writes. Nothing is written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from apps.core.db.expressions import among
from apps.core.wording import counted, joined
from apps.corpus.models import Item
from apps.exchange.importing import writing
from apps.exchange.importing.annotators import Annotators
from apps.exchange.importing.attaching import names_in
from apps.exchange.importing.comparing import (
    COMPLETED,
    CORRECTED,
    GAINED,
    GIVEN_PARTS,
    GIVEN_TEXT,
    LEFT_OUT,
    REPLACED,
    RETESTS,
    Comparer,
    notes_on,
)
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spool import Spool
from apps.exchange.models import in_words
from apps.formats.doubts import Choice, Doubt
from apps.formats.records import Record
from apps.jobs.running import Progress
from apps.people.models import User
from apps.projects.models import Project


@dataclass
class Changes:
    added: Counter[str] = field(default_factory=Counter)  # items, annotations, finals and predictions
    notes: Counter[str] = field(default_factory=Counter)  # the report's lines on stored items
    updated: int = 0  # stored items that gain or change anything
    doubt: Doubt | None = None  # to be settled before the import can write

    @property
    def is_nothing(self) -> bool:
        return not (self.added["item"] or self.updated)

    def message(self, otherwise: str = "nothing") -> str:
        """The report's first line, in the past tense."""
        corrected, gained = (
            sum(n for note, n in self.notes.items() if note.startswith(s)) for s in (CORRECTED, GAINED)
        )
        texts, parts, completed, retests = (self.notes[it] for it in (GIVEN_TEXT, GIVEN_PARTS, COMPLETED, RETESTS))
        # Beside items, answers or texts, the metadata that came with them goes without saying.
        added = in_words(self.added) or (counted(gained, "metadata value") if gained and not texts else "")
        replaced = {"metadata value": corrected, "answer": self.notes[REPLACED]}
        corrections = joined(counted(number, noun) for noun, number in replaced.items() if number)
        sentences = [
            f"Added {added}." if added else "",
            f"Gave {counted(texts, 'item its text,items their texts')}." if texts else "",
            f"Gave {counted(parts, 'item its parts,items their parts')}." if parts else "",
            f"Added values to {counted(completed, 'stored answer')}." if completed else "",
            f"Gave stored answers {counted(retests, 'retest')}." if retests else "",
            f"Corrected {corrections}." if corrections else "",
        ]
        return " ".join(filter(None, sentences)) or ("Added only comments." if self.updated else f"Added {otherwise}.")


def comparer_for(project: Project, spool: Spool, differing: str | None, ruled_out: str | None) -> Comparer:
    replaces, keeps = differing == "replace", differing == "keep"
    return Comparer(project, people=len(spool.names), replaces=replaces, keeps=keeps, ruled_out=ruled_out)


def changes_of(
    project: Project,
    spool: Spool,
    annotators: Annotators,
    options: ImportOptions,
    progress: Progress = lambda done, total, message: None,
) -> Changes:
    # Until a person has said which answers stand, those that could be replaced are counted, to be asked about.
    comparer = comparer_for(project, spool, options.differing or "replace", options.ruled_out)
    changes, first_line = Changes(), 0
    done, total = 0, len(spool)
    for records in spool.chunks():
        progress(done, total, "Comparing with what is stored")
        done += len(records)
        users = _user_ids(records, annotators)
        writing.drop_second_readings(records, users, changes.notes)
        found = Item.objects.filter(among("key", [record.id or "" for record in records]), project=project)
        stored = {item.key: item for item in found}
        new = [record for record in records if record.id not in stored]
        for record in new:
            if not record.is_bare:
                writing.new_item(project, record, users)
        known = [(stored[record.id], record) for record in records if record.id in stored]
        updates = comparer.updates(known, users, changes.notes)
        changes.added["item"] += len(new)
        for record in (*new, *(update.record for update in updates)):
            changes.added["annotation"] += len(record.annotations)
            changes.added["final"] += bool(record.final)
            changes.added["prediction"] += len(record.predictions)
        changes.notes.update(notes_on(updates))
        changes.updated += len(updates)
        first_line = first_line or next((update.record.line for update in updates if update.replaced), 0)
    if options.differing is None and (differing := changes.notes.pop(REPLACED, 0)):
        changes.notes[LEFT_OUT] += differing
        changes.doubt = _doubt(differing, first_line)
    changes.doubt = changes.doubt or comparer.conditions.doubt
    changes.added, changes.notes = +changes.added, +changes.notes
    return changes


def _user_ids(records: Sequence[Record], annotators: Annotators) -> dict[str, int]:
    """By name in the file. Someone who has no user yet gets a number below zero."""
    usernames = {name: annotators.usernames.get(name, name) for record in records for name in names_in(record)}
    ids = {username: -number for number, username in enumerate(usernames.values(), 1)}
    ids.update(User.objects.filter(username__in=list(ids)).values_list("username", "pk"))
    return {name: ids[username] for name, username in usernames.items()}


def _doubt(differing: int, line: int) -> Doubt:
    # It quotes no answer, since whoever imports may still have to label the item blind.
    return Doubt(
        f"{counted(differing, 'answer differs,answers differ')} from what an earlier file brought, the first on line "
        f"{line}. If the files are different people’s work, undo the earlier import, then import each file as its "
        "coder’s (--annotator NAME). Otherwise, which answers stand?",
        [
            Choice("The stored ones stand, and the file’s are left out", {"differing": "keep"}),
            Choice("The file’s are corrections, and replace the imported ones", {"differing": "replace"}),
        ],
    )
