import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from copy import copy
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import IO

from django.db import transaction

from apps.audit import services as audit
from apps.core.db.inserting import insert_like
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.formats import gazetteer as csv
from apps.formats.records import BadRow, FormatError
from apps.gazetteer import entries, queries
from apps.gazetteer.conflicts import described, displaced_by, is_decisive
from apps.gazetteer.models import IN_FORCE, Change, Entry, State, Step
from apps.gazetteer.services.changes import lock, put, require_editor, set_states
from apps.gazetteer.services.harvesting import harvest
from apps.jobs import services as jobs
from apps.jobs import uploads
from apps.jobs.models import Job, Queue
from apps.jobs.pacing import Pace
from apps.jobs.running import JobRefused, Outcome, Progress
from apps.jobs.tally import Tally
from apps.people.models import User
from apps.projects.access import roles_of
from apps.projects.models import Project, Role
from apps.questions.label_set import LabelSet, append_labels, misspelt
from apps.taggers.queries import active_trained

_ROWS_PER_REPORT = 500
_CONFLICTS_LISTED = 100
_ROWS_PER_PUT = 100  # its query seeks every pair of a head and a key
_FIELDS = ("key", "label", "context", "head", "text", "folded", "state")  # an entry's identity comes first
Row = tuple[str, ...]  # an entry's `_FIELDS`


def start_import(
    *,
    actor: User,
    project: Project,
    content: IO[bytes],
    name: str,
    encoding: str | None = None,
    sheet: str | None = None,
    skip_bad: bool = False,
    then_retag: bool = False,
    send: bool = True,
) -> Job:
    project = require_editor(actor, project)
    arguments = {"name": name, "encoding": encoding, "sheet": sheet, "skip_bad": skip_bad, "then_retag": then_retag}
    return jobs.start(
        actor=actor,
        project=project,
        name="import-gazetteer",
        title=f"Import entries from {name}",
        queue=Queue.FILES,
        arguments={"upload": uploads.keep(content), **arguments},
        send=send,
    )


def import_file(
    *,
    actor: User,
    project: Project,
    path: Path,
    name: str,
    encoding: str | None,
    skip_bad: bool,
    progress: Progress,
    sheet: str | None = None,
) -> Outcome:
    """The whole file is checked into a temporary database first, so that a bad row leaves nothing written."""
    project = require_editor(actor, project)
    tally, total, hinted = Tally(), 0, Counter[str]()
    with closing(sqlite3.connect("")) as staging:
        staging.execute(f"CREATE TABLE entry ({', '.join(_FIELDS)})")
        checked = _read(
            LabelSet(project.question, may_grow=_may_add_labels(actor, project)), path, encoding, sheet, tally
        )
        add = f"INSERT INTO entry VALUES ({', '.join('?' * len(_FIELDS))})"
        try:
            while chunk := list(islice(checked, _ROWS_PER_REPORT)):
                for entry in chunk:
                    hinted[entry.label] += entry.state == State.HINT
                staging.executemany(add, map(attrgetter(*_FIELDS), chunk))
                total += len(chunk)
                progress(total, 0, "Reading entries")
        except FormatError as error:
            raise JobRefused.of_file(error) from error
        tally.refuse_bad_rows(good=total, skip_bad=skip_bad)
        remarks = _add_labels(actor, project, [label for label in hinted if label])
        change, changed, done = Change(project=project, author=actor, title=f"Imported {name}"), 0, 0
        conflicts = _Conflicts()
        # In the indexes' order, so that a transaction changes a few of their pages and not one for each entry.
        names = groupby(staging.execute("SELECT * FROM entry ORDER BY head, key, rowid"), key=itemgetter(0))
        with Pace("gazetteer.changed") as pace:
            while by_name := [list(rows) for _, rows in islice(names, pace.rows)]:
                progress(done, total, "Saving entries")
                rows = [row for own in by_name for row in (conflicts.last_of(own) if own[1:] else own)]
                with pace.transaction():
                    lock(project)
                    saved = _save(change, rows)
                    conflicts.replace_stored(change, rows)
                changed, done = changed + saved, done + sum(map(len, by_name))
                tally.notes["entries that were there already"] += len(rows) - saved
    conflicts.note_changed_modes(change)
    tally.notes["rows that a later row repeats"] = conflicts.repeats
    ignored = [
        f"{counted(count, 'hint')} for {label}: {why}"
        for label, count in hinted.items()
        if count and (why := queries.why_hint_is_ignored(active_trained(project), label))
    ]
    return tally.outcome(
        f"Added or changed {counted(changed, 'entry,entries')}.{conflicts.summary()}",
        [*remarks, *ignored, *conflicts.lines],
    )


def _may_add_labels(actor: User, project: Project) -> bool:
    """On a page, only a manager may, and only while there are no labels: later, a new one is likely a typo.

    The command line may whenever the project allows it, as in its other imports. `_read` still refuses near misses.
    """
    if not project.question.takes_new_labels:
        return False
    return actor.kind == User.Kind.SYSTEM or (
        not project.question.label_list and Role.MANAGER in roles_of(actor, project)
    )


@transaction.atomic
def _add_labels(actor: User, project: Project, used: list[str]) -> list[str]:
    """Returns what to tell the person."""
    known = set(project.question.label_names)
    if not (new := [name for name in used if name not in known]):
        return []
    append_labels(project.question, new)
    audit.record(actor, project, "labels.added", names=new)
    return [f"Added {counted(len(new), 'label')} to the project: {', '.join(new)}."]


@dataclass
class _Conflicts:
    """Where a row contradicts an earlier row or a stored entry, it wins, and both are named."""

    count: int = 0
    repeats: int = 0
    lines: list[str] = field(default_factory=list)

    def _note(self, winner: Entry, loser: Entry, whose: str) -> None:
        self.count += 1
        if len(self.lines) < _CONFLICTS_LISTED:
            self.lines.append(f"{described(winner)} replaces {described(loser)}, {whose}.")

    def last_of(self, rows: list[Row]) -> list[Row]:
        """Of one name's rows, those that no later one overrides."""
        kept, settled = dict[Row, Row](), dict[str, Row]()
        for row in reversed(rows):
            _, label, context, *_, state = row
            winner = kept.get(row[:3]) or (settled.get(context) if is_decisive(state, label) else None)
            if winner is None:
                kept[row[:3]] = row
                if is_decisive(state, label):
                    settled[context] = row
            elif (winner[:3], winner[-1]) == (row[:3], state):
                self.repeats += 1
            else:
                self._note(_entry(winner), _entry(row), "from an earlier row")
        return list(reversed(kept.values()))

    def replace_stored(self, change: Change, rows: list[Row]) -> None:
        """Remove the stored entries that these rows contradict. Call after saving them."""
        found = displaced_by(change.project, [_entry(row) for row in rows if is_decisive(row[-1], row[1])])
        for old, new in found:
            self._note(new, old, "which was in the gazetteer")
        set_states(change, [(old, State.REMOVED) for old, _ in found])

    def note_changed_modes(self, change: Change) -> None:
        """List the `always` and `never` entries to which the file gave another mode."""
        steps = Step.objects.filter(change=change.pk, before__in=[State.ALWAYS, State.NEVER])
        for step in steps.exclude(after=State.REMOVED).select_related("entry").iterator():
            was = copy(step.entry)
            was.state = step.before
            self._note(step.entry, was, "which was in the gazetteer")

    def summary(self) -> str:
        listed = f", the first {len(self.lines)} of them below" if self.count > len(self.lines) else ""
        return f" Settled {counted(self.count, 'conflict')} for the later entry{listed}." if self.count else ""


def _entry(row: Row, **more: Project) -> Entry:
    return Entry(**dict(zip(_FIELDS, row, strict=True)), **more)


def _save(change: Change, rows: list[Row]) -> int:
    """A quicker `put` for new entries. It leaves to `put` those that exist, and all until the change is saved."""
    wanted, added = {row[:3]: row for row in rows}, []
    if change.pk:
        template, back = Entry(project=change.project), ("id", *_FIELDS[:3])
        inserted = insert_like(template, _FIELDS, list(wanted.values()), returning=back, skip_existing=True)
        added = [(row[0], wanted.pop(row[1:])[-1]) for row in inserted]
        insert_like(Step(change=change, before=State.ABSENT), ("entry", "after"), added)
    rest = [_entry(row, project=change.project) for row in wanted.values()]
    return len(added) + sum(put(change, rest[at : at + _ROWS_PER_PUT]) for at in range(0, len(rest), _ROWS_PER_PUT))


def _read(labels: LabelSet, path: Path, encoding: str | None, sheet: str | None, tally: Tally) -> Iterator[Entry]:
    mistaken_for = cache(partial(misspelt, labels.question))
    for row in csv.read(path, encoding=encoding, sheet=sheet, notes=tally.notes):
        if isinstance(row, BadRow):
            tally.reject(row.line, row.cause)
            continue
        try:
            entry = entries.checked(row, labels)
            if meant := mistaken_for(entry.label):
                raise Refused(
                    f"“{entry.label}” is not one of the project's labels, and is close to “{meant}”. Correct it, or "
                    "add it first under Settings › Labels."
                )
        except Refused as refusal:
            tally.reject(row.line, str(refusal))
        else:
            yield entry


def export(*, actor: User, project: Project) -> Iterator[bytes]:
    project = require_editor(actor, project)
    if not project.is_archived:
        harvest(actor=actor, project=project)
    audit.record(actor, project, "gazetteer.exported")
    rows = Entry.objects.filter(IN_FORCE, project=project).order_by("folded", "pk").iterator(2000)
    return csv.write(csv.EntryRow(entry.text, entry.label, entry.mode, entry.context) for entry in rows)
