"""The second pass of an import: save checked records. A chunk that is repeated finds nothing left to do."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.db import transaction

from apps.adjudication.models import Ruling
from apps.annotation import standing
from apps.annotation.models import Purpose
from apps.annotation.sampling import services as sampling
from apps.audit import services as audit
from apps.core.db.expressions import among
from apps.core.db.inserting import insert_like
from apps.corpus.models import Final, Item
from apps.exchange.importing.annotators import Annotators
from apps.exchange.importing.attaching import Pair, attach, close_leases, names_in, time_of
from apps.exchange.importing.cleaning import answers_of, labels_in_probabilities
from apps.exchange.importing.comparing import Comparer, Update, notes_on
from apps.exchange.importing.correcting import correct
from apps.exchange.importing.undo_log import UndoLog
from apps.formats import records as native
from apps.formats.records import Record
from apps.jobs.models import Job
from apps.jobs.pacing import Pace
from apps.jobs.tally import Tally
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.answers import all_agree
from apps.questions.label_set import append_labels

ACTION = "items.imported"
_STATE_FIELDS = ("state", "turn", "closed_to", "reopened", "round", "is_gold")


def batches(records: Iterable[Record], pace: Pace) -> Iterator[list[Record]]:
    """Of the size that the pace allows. A long text, or one with answers, counts as several rows."""
    batch, room = [], pace.rows
    for record in records:
        batch.append(record)
        room -= 1 + (len(record.text) + len(str(record.meta))) // 1000
        if not record.is_bare:
            room -= 2 + len(record.annotations) + len(record.comments)
        if room <= 0:
            yield batch
            batch, room = [], pace.rows
    if batch:
        yield batch


# No savepoint, for which SQLite would copy each page that changes.
@transaction.atomic(savepoint=False)
def write_chunk(
    *,
    actor: User,
    project: Project,
    records: Sequence[Record],
    tally: Tally,
    job: Job | None = None,
    annotators: Annotators | None = None,
    comparer: Comparer | None = None,
) -> int:
    """Returns how many stored items were changed.

    With a `job`, the chunk can be undone. Without `annotators`, names are usernames.
    """
    are_bare = all(record.is_bare for record in records)
    if not are_bare or any(record.meta for record in records):
        project.refresh_from_db(fields=["meta_keys", "readings", "overlap_percent"])
        project.forget_labels()
    log = UndoLog(project, job, tally, has_answers=not are_bare)
    _extend_meta_keys(project, records)
    new_ids: list[int] = []
    if are_bare:
        # The fast path: plain texts go in with one statement.
        inserted = _insert_items(project, records, skip_existing=True)
        new_ids, records = list(inserted.values()), [record for record in records if record.id not in inserted]
        tally.added["item"] += len(inserted)
    people, comparer = annotators or Annotators(), comparer or Comparer(project)
    new, updates = _write_records(project, records, people, comparer, log, tally) if records else ([], [])
    new_ids += [item.pk for item, _ in new]
    log.save(new_ids)
    sampling.take_in(project, new_ids)
    if new_ids or updates:
        audit.record(actor, project, ACTION, added=len(new_ids), extended=len(updates))
    return len(updates)


def _write_records(
    project: Project, records: Sequence[Record], annotators: Annotators, comparer: Comparer, log: UndoLog, tally: Tally
) -> tuple[list[Pair], list[Update]]:
    """The slow path, for records with answers or with an existing item. Return the new items, and the changes."""
    users = annotators.ids(name for record in records for name in names_in(record))
    drop_second_readings(records, users, tally.notes)
    found = Item.objects.filter(among("key", [record.id or "" for record in records]), project=project)
    stored = {item.key: item for item in found.select_for_update(no_key=True)}
    known = [(stored[record.id], record) for record in records if record.id in stored]
    updates = comparer.updates(known, users, tally.notes)
    tally.notes.update(notes_on(updates))
    log.note(updates)
    _extend_labels(project, records, updates)
    new = [(new_item(project, record, users), record) for record in records if record.id not in stored]
    ids = _insert_items(project, [record for _, record in new], states=[item for item, _ in new])
    for item, _ in new:
        item.pk, item._state.adding = ids[item.key], False
    tally.added["item"] += len(new)

    changed = [update.item for update in updates if update.changes_state]
    with_work = [(update.item, update.record) for update in updates if not update.record.is_bare]
    correct(project, updates, users)
    close_leases(with_work, users)
    attach(project, new + with_work, users, tally, log.import_number)
    if changed:
        standing.refresh(project, changed, answers_changed=True)
    return new, updates


def drop_second_readings(records: Sequence[Record], users: dict[str, int], notes: Counter[str]) -> None:
    """A file may have one person under the name that they claimed and under their login."""
    for record in records if len(set(users.values())) < len(users) else ():
        first: dict[int, native.Annotation] = {}
        for each in record.annotations:
            first.setdefault(users[each.annotator], each)
        notes["answers left out, being one person's second on an item"] += len(record.annotations) - len(first)
        record.annotations = list(first.values())


def _insert_items(
    project: Project, records: Sequence[Record], *, states: Sequence[Item] = (), skip_existing: bool = False
) -> dict[str, int]:
    """Return primary keys by id. Each item takes its state from `states`, or else starts as new."""
    columns: dict[str, list[Any]] = {"key": [r.id or "" for r in records], "text": [r.text for r in records]}
    if any(record.meta for record in records):
        columns["meta"] = [record.meta for record in records]
    if any(record.parts for record in records):
        columns["parts"] = [record.parts for record in records]
    if any(record.mention for record in records):
        columns["mention_start"] = [record.mention and record.mention[0] for record in records]
        columns["mention_end"] = [record.mention and record.mention[1] for record in records]
    if states:
        columns |= {name: [getattr(item, name) for item in states] for name in _STATE_FIELDS}
    unread = Item(project=project, text="any")  # one with no text has answers, and so a state of its own
    standing.derive(project, unread, standing.StateInputs())
    rows = list(zip(*columns.values(), strict=True))
    return dict(insert_like(unread, list(columns), rows, returning=("key", "id"), skip_existing=skip_existing))


def _extend_labels(project: Project, records: Sequence[Record], updates: Sequence[Update]) -> None:
    """Labels come only from answers that are stored, so a skipped row or a differing answer leaves none behind."""
    given = [answer for record in records if not record.is_bare for answer in answers_of(record)]
    given += [each.answer for update in updates for _, each in update.revised]
    given += [each.answer for update in updates for retests in update.retests.values() for each in retests]
    given += [update.final[1] for update in updates if update.final]
    for question in project.question_list:
        kind, known = question.kind, set(question.label_names)
        used = (name for answer in given if question.key in answer for name in kind.labels_in(answer))
        weighed = (name for each in records if each.prediction for name in labels_in_probabilities(each, question.key))
        if new := [name for name in dict.fromkeys(chain(used, weighed)) if name not in known]:
            append_labels(question, new)


def _extend_meta_keys(project: Project, records: Sequence[Record]) -> None:
    keys = list(dict.fromkeys([*project.meta_keys, *(key for record in records for key in record.meta)]))
    if keys != project.meta_keys:
        project.meta_keys = keys
        project.save(update_fields=["meta_keys"])


def new_item(project: Project, record: Record, users: dict[str, int]) -> Item:
    """Also sets the record's final to the one that the item should have."""
    start, end = record.mention or (None, None)
    item = Item(project=project, key=record.id or "", text=record.text, parts=record.parts, meta=record.meta)
    item.mention_start, item.mention_end = start, end
    counted = [each.answer for each in record.annotations if not each.late and each.purpose != Purpose.GOLD]
    item.is_gold = bool(record.final and record.final.gold)
    outcome = record.adjudication.outcome if record.adjudication and not record.final else None
    item.state = Item.State.DISCARDED if outcome == Ruling.Outcome.DISCARDED else Item.State.NEW
    item.reopened = outcome == Ruling.Outcome.REOPENED and _was_read_before_ruling(record)
    inputs = standing.StateInputs(counted, closed_to={users[each.annotator] for each in record.annotations})
    sent_back = (each.sent_back[-1].flag == "open" for each in record.annotations if each.sent_back)
    inputs.is_sent_back = bool(record.text) and any(sent_back)
    # An item that nobody answered leaves its calibration round, as it does when a round ends.
    item.round = record.round if record.annotations or record.final else None
    if record.final:
        inputs.final = Final(answer=record.final.answer, source=record.final.source)
        # A final that claims to follow from its annotations, but differs from them, counts as imported.
        if inputs.final.follows_annotations and not all_agree([record.final.answer, *counted], project):
            inputs.final.source = Final.Source.IMPORTED
    final = standing.derive(project, item, inputs)
    record.final = native.Final(final.answer, final.source) if final else None
    return item


def _was_read_before_ruling(record: Record) -> bool:
    """An item reopened with no annotations went back to the annotators, not to an adjudicator."""
    ruled_at = time_of(record.adjudication.at) if record.adjudication else None
    times = [time_of(each.at) for each in record.annotations if not each.late]
    return any(not at or not ruled_at or at <= ruled_at for at in times)
