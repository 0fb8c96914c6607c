import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import IO

from django.db import transaction

from apps.corpus.inserting import insert_like
from apps.corpus.pacing import Pace
from apps.formats import gazetteer as csv
from apps.formats.records import BadRow, FormatError
from apps.gazetteer import entries, queries
from apps.gazetteer.models import IN_FORCE, Change, Entry, State, Step
from apps.gazetteer.services.changes import put, require_editor
from apps.gazetteer.services.harvesting import harvest
from apps.jobs import services as jobs
from apps.jobs import uploads
from apps.jobs.models import Job, Queue
from apps.jobs.running import Outcome, Progress
from apps.jobs.tally import Tally
from apps.projects import audit
from apps.projects.errors import Refused
from apps.projects.labels import LabelSet, append_labels
from apps.projects.models import Project, User
from apps.projects.templatetags.figures import counted
from apps.taggers.queries import active_version

_ROWS_PER_REPORT = 500
_ROWS_PER_PUT = 100  # its query seeks every pair of a head and a key
_FIELDS = ("key", "label", "context", "head", "text", "folded", "state")  # an entry's identity comes first
Row = tuple[str, ...]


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
    require_editor(actor, project)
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
    require_editor(actor, project)
    tally, total, hinted = Tally(), 0, Counter[str]()
    with closing(sqlite3.connect("")) as spool:
        spool.execute(f"CREATE TABLE entry ({', '.join(_FIELDS)})")
        checked = _read(project, path, encoding, sheet, tally)
        add = f"INSERT INTO entry VALUES ({', '.join('?' * len(_FIELDS))})"
        try:
            while chunk := list(islice(checked, _ROWS_PER_REPORT)):
                for entry in chunk:
                    hinted[entry.label] += entry.state == State.HINT
                spool.executemany(add, map(attrgetter(*_FIELDS), chunk))
                total += len(chunk)
                progress(total, 0, "Reading entries")
        except FormatError as error:
            raise Refused(f"Nothing was imported. {error}") from error
        tally.refuse_bad_rows(good=total, skip_bad=skip_bad)
        with transaction.atomic():
            append_labels(project, [label for label in hinted if label])
        change, changed, done = Change(project=project, author=actor, title=f"Imported {name}"), 0, 0
        # In the indexes' order, so that a transaction changes a few of their pages and not one for each entry.
        ordered = spool.execute("SELECT * FROM entry ORDER BY head, key, rowid")
        with Pace("gazetteer.changed") as pace:
            while rows := ordered.fetchmany(pace.rows):
                progress(done, total, "Saving entries")
                with pace.transaction():
                    changed += _save(change, rows)
                done += len(rows)
    tally.notes["entries that were there already"] = total - changed
    idle = [
        f"{counted(count, 'hint')} for {label}: {why}"
        for label, count in hinted.items()
        if count and (why := queries.why_hint_is_idle(active_version(project), label))
    ]
    return tally.outcome(f"Added or changed {counted(changed, 'entry,entries')}.", idle)


def _save(change: Change, rows: list[Row]) -> int:
    """As `put`, which is left the entries that have a row already, and the steps that first save the change."""
    wanted, added = {row[:3]: row for row in rows}, []
    if change.pk:
        template, back = Entry(project=change.project), ("id", *_FIELDS[:3])
        inserted = insert_like(template, _FIELDS, list(wanted.values()), returning=back, skip_existing=True)
        added = [(row[0], wanted.pop(row[1:])[-1]) for row in inserted]
        insert_like(Step(change=change, before=State.ABSENT), ("entry", "after"), added)
    rest = [Entry(project=change.project, **dict(zip(_FIELDS, row, strict=True))) for row in wanted.values()]
    return len(added) + sum(put(change, rest[at : at + _ROWS_PER_PUT]) for at in range(0, len(rest), _ROWS_PER_PUT))


def _read(project: Project, path: Path, encoding: str | None, sheet: str | None, tally: Tally) -> Iterator[Entry]:
    labels = LabelSet(project, may_grow=project.labels_from_imports)
    for row in csv.read(path, encoding=encoding, sheet=sheet, notes=tally.notes):
        if isinstance(row, BadRow):
            tally.reject(row.line, row.cause)
            continue
        try:
            entry = entries.checked(row, labels)
        except Refused as refusal:
            tally.reject(row.line, str(refusal))
        else:
            yield entry


def export(*, actor: User, project: Project) -> Iterator[bytes]:
    harvest(actor=actor, project=project)
    audit.record(actor, project, "gazetteer.exported")
    rows = Entry.objects.filter(IN_FORCE, project=project).order_by("folded", "pk").iterator(2000)
    return csv.write(csv.EntryRow(entry.text, entry.label, entry.mode, entry.context) for entry in rows)
