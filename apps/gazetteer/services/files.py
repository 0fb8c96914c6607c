from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from django.db import transaction

from apps.formats import gazetteer as csv
from apps.formats.records import BadRow, FormatError
from apps.gazetteer import entries, queries
from apps.gazetteer.models import IN_FORCE, Change, Entry, State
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

_ROWS_PER_TRANSACTION = 2000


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
    """Reads the file twice, so that a bad row is found before anything is written."""
    require_editor(actor, project)
    tally, total, hinted = Tally(), 0, Counter[str]()
    try:
        for total, entry in enumerate(_read(project, path, encoding, sheet, tally), 1):
            hinted[entry.label] += entry.state == State.HINT
            if total % _ROWS_PER_TRANSACTION == 0:
                progress(total, 0, "Reading entries")
    except FormatError as error:
        raise Refused(f"Nothing was imported. {error}") from error
    tally.refuse_bad_rows(good=total, skip_bad=skip_bad)
    with transaction.atomic():
        append_labels(project, [label for label in hinted if label])
    change, changed = Change(project=project, author=actor, title=f"Imported {name}"), 0
    remaining = _read(project, path, encoding, sheet, Tally())
    for done in range(0, total, _ROWS_PER_TRANSACTION):
        progress(done, total, "Saving entries")
        chunk = list(islice(remaining, _ROWS_PER_TRANSACTION))
        with transaction.atomic():
            changed += put(change, chunk)
    tally.notes["entries that were there already"] = total - changed
    idle = [
        f"{counted(count, 'hint')} for {label}: {why}"
        for label, count in hinted.items()
        if count and (why := queries.why_hint_is_idle(active_version(project), label))
    ]
    return tally.outcome(f"Added or changed {counted(changed, 'entry,entries')}.", idle)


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
