"""From checked records to rows. Only what is missing is added, so a chunk can be written twice."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from django.db import transaction

from apps.adjudication.models import Comment, Ruling
from apps.annotation import standing
from apps.annotation.models import Annotation, Flag, Lease, Purpose, Rework, Round
from apps.corpus.answers import kind_of
from apps.corpus.inserting import insert_like
from apps.corpus.models import Final, Item
from apps.corpus.pacing import Pace
from apps.exchange.importing.receipts import Receipt
from apps.formats import records as native
from apps.formats.records import Record
from apps.jobs.models import Job
from apps.jobs.tally import Tally
from apps.projects import audit
from apps.projects.labels import append_labels
from apps.projects.models import Project, User
from apps.projects.services.people import users_named
from apps.taggers.models import Prediction

Pair = tuple[Item, Record]
ACTION = "items.imported"
_STANDING = ("state", "turn", "closed_to", "reopened", "round", "is_gold")


def answered_parts(record: Record) -> list[native.Annotation | native.Final | native.Prediction]:
    return [part for part in (record.final, *record.annotations, record.prediction) if part]


def portions(records: Iterable[Record], pace: Pace) -> Iterator[list[Record]]:
    """As many at a time as the pace allows. A long text, or one that has been worked on, counts as several rows."""
    portion, room = [], pace.rows
    for record in records:
        portion.append(record)
        room -= 1 + len(record.text) // 1000
        if not record.is_bare:
            room -= 2 + len(record.annotations) + len(record.comments)
        if room <= 0:
            yield portion
            portion, room = [], pace.rows
    if portion:
        yield portion


# No savepoint, for which SQLite would copy each page that changes.
@transaction.atomic(savepoint=False)
def write_chunk(
    *, actor: User, project: Project, records: Sequence[Record], tally: Tally, job: Job | None = None
) -> None:
    """With a `job`, what is added is recorded under it and can be undone."""
    are_bare = all(record.is_bare for record in records)
    if not are_bare or any(record.meta for record in records):
        project.refresh_from_db(fields=["meta_keys", "readings", "overlap_percent"])
        project.forget_labels()
    receipt = Receipt(project, job, tally, has_answers=not are_bare)
    _extend_meta_keys(project, records)
    new_ids: list[int] = []
    if are_bare:
        inserted = _insert_items(project, records, skip_existing=True)
        new_ids, records = list(inserted.values()), [record for record in records if record.id not in inserted]
        tally.added["item"] += len(inserted)
    else:
        _extend_labels(project, records)
    fresh, known, grown = _write_rest(project, records, receipt, tally) if records else ([], [], [])
    new_ids += [item.pk for item, _ in fresh]
    receipt.save(new_ids, known)
    if new_ids or grown:
        audit.record(actor, project, ACTION, added=len(new_ids), extended=len(grown))


def _write_rest(
    project: Project, records: Sequence[Record], receipt: Receipt, tally: Tally
) -> tuple[list[Pair], list[Pair], list[Item]]:
    """Returns the new items, those that were there already, and those of the latter that gained work."""
    users = users_named(name for record in records for name in _names(record))
    found = Item.objects.select_for_update(no_key=True).filter(
        project=project, key__in=[record.id for record in records]
    )
    stored = {item.key: item for item in found}
    known = [(stored[record.id], record) for record in records if record.id in stored]
    receipt.note_stored(known)
    fresh = [(_new_item(project, record, users), record) for record in records if record.id not in stored]
    ids = _insert_items(project, [record for _, record in fresh], standings=[item for item, _ in fresh])
    for item, _ in fresh:
        item.pk, item._state.adding = ids[item.key], False
    tally.added["item"] += len(fresh)
    tally.notes["items that were there already"] += len(known)

    grown: list[Item] = []
    if worked := [(item, record) for item, record in known if not record.is_bare]:
        _drop_stored_comments(worked, users)
        grown = _drop_what_is_stored(worked, users, tally)
    for item, record in known:
        if record.meta.keys() - item.meta.keys():
            item.meta = record.meta | item.meta
            item.save(update_fields=["meta"])
    _attach(project, fresh + worked, users, tally)
    _attach_adjudication(project, fresh + worked, users)
    if grown:
        standing.refresh(project, grown, answers_changed=True)
    return fresh, known, grown


def _insert_items(
    project: Project, records: Sequence[Record], *, standings: Sequence[Item] = (), skip_existing: bool = False
) -> dict[str, int]:
    """Ids by key. Without `standings` the items are unread."""
    columns: dict[str, list[Any]] = {"key": [r.id or "" for r in records], "text": [r.text for r in records]}
    if any(record.meta for record in records):
        columns["meta"] = [record.meta for record in records]
    if any(record.mention for record in records):
        columns["mention_start"] = [record.mention and record.mention[0] for record in records]
        columns["mention_end"] = [record.mention and record.mention[1] for record in records]
    if standings:
        columns |= {name: [getattr(item, name) for item in standings] for name in _STANDING}
    unread = Item(project=project)
    standing.derive(project, unread, standing.Facts())
    rows = list(zip(*columns.values(), strict=True))
    return dict(insert_like(unread, list(columns), rows, returning=("key", "id"), skip_existing=skip_existing))


def _extend_labels(project: Project, records: Sequence[Record]) -> None:
    """Labels come only from rows that are taken, so a skipped row leaves none behind."""
    kind = kind_of(project)
    given = [part.answer for record in records for part in answered_parts(record)]
    given += [each.blind for record in records for each in record.annotations if each.blind]
    used = (name for answer in given for name in kind.labels_in(answer))
    known = set(project.label_names)
    if new := [name for name in dict.fromkeys(used) if name not in known]:
        append_labels(project, new)


def _extend_meta_keys(project: Project, records: Sequence[Record]) -> None:
    keys = list(dict.fromkeys([*project.meta_keys, *(key for record in records for key in record.meta)]))
    if keys != project.meta_keys:
        project.meta_keys = keys
        project.save(update_fields=["meta_keys"])


def _names(record: Record) -> list[str]:
    ruled = [record.adjudication.by] if record.adjudication else []
    comments = (*record.comments, *(sent for each in record.annotations for sent in each.sent_back))
    return [*(each.annotator for each in record.annotations), *(each.by for each in comments), *ruled]


def _time(text: str | None) -> datetime | None:
    time = datetime.fromisoformat(text) if text else None
    return time.replace(tzinfo=UTC) if time and not time.tzinfo else time


def _new_item(project: Project, record: Record, users: dict[str, int]) -> Item:
    """Also sets the record's final to the one that the item should have."""
    start, end = record.mention or (None, None)
    item = Item(project=project, key=record.id or "", text=record.text, meta=record.meta)
    item.mention_start, item.mention_end = start, end
    counted = [each.answer for each in record.annotations if not each.late and each.purpose != Purpose.GOLD]
    item.is_gold = bool(record.final and record.final.gold)
    outcome = record.adjudication.outcome if record.adjudication and not record.final else None
    item.state = Item.State.DISCARDED if outcome == Ruling.Outcome.DISCARDED else Item.State.NEW
    item.reopened = outcome == Ruling.Outcome.REOPENED and _was_read_before_ruling(record)
    facts = standing.Facts(counted, closed_to={users[each.annotator] for each in record.annotations})
    facts.is_sent_back = any(each.sent_back[-1].flag == "open" for each in record.annotations if each.sent_back)
    # Like a round's end, which sends an item that nobody answered back to the main run.
    item.round = record.round if record.annotations or record.final else None
    if record.final:
        facts.final = Final(answer=record.final.answer, source=record.final.source)
        # A final that its annotations do not bear out stands on the file's word alone.
        if facts.final.follows_annotations and any(answer != record.final.answer for answer in counted):
            facts.final.source = Final.Source.IMPORTED
    final = standing.derive(project, item, facts)
    record.final = native.Final(final.answer, final.source) if final else None
    return item


def _was_read_before_ruling(record: Record) -> bool:
    """An item reopened with no annotations went back to the annotators, not to an adjudicator."""
    ruled_at = _time(record.adjudication.at) if record.adjudication else None
    times = [_time(each.at) for each in record.annotations if not each.late]
    return any(not at or not ruled_at or at <= ruled_at for at in times)


def _drop_stored_comments(known: list[Pair], users: dict[str, int]) -> None:
    items = [item for item, record in known if record.comments]
    stored = {
        post
        for model in (Flag, Comment)
        for post in model.objects.filter(item__in=items).values_list("item", "author", "text")
    }
    for item, record in known:
        record.comments = [each for each in record.comments if (item.pk, users[each.by], each.text) not in stored]


def _drop_what_is_stored(known: list[Pair], users: dict[str, int], tally: Tally) -> list[Item]:
    """Strip from each record what its item has already, and return the items that gain an answer or a comment."""
    items = [item for item, _ in known]
    annotations = Annotation.objects.filter(item__in=items, is_current=True)
    answers = {(item, user): answer for item, user, answer in annotations.values_list("item", "annotator", "answer")}
    finals = dict(Final.objects.filter(item__in=items).values_list("item", "answer"))
    ruled = set(Ruling.objects.filter(item__in=items).values_list("item", flat=True))
    predicted = set(Prediction.objects.filter(item__in=items).values_list("item", flat=True))
    differing = "answers left out, differing from those stored"
    for item, record in known:
        given, record.annotations = record.annotations, []
        for annotation in given:
            if stored := answers.get((item.pk, users[annotation.annotator])):
                tally.notes[differing] += stored != annotation.answer
            else:
                record.annotations.append(annotation)
                held = Lease.objects.filter(item=item, annotator=users[annotation.annotator])
                held.update(state=Lease.State.ANSWERED)
        if record.final and (item.pk in finals or item.pk in ruled):
            tally.notes[differing] += finals.get(item.pk) != record.final.answer
            record.final = None
        elif record.final:
            record.final.source = Final.Source.IMPORTED
        if record.adjudication:
            tally.notes["adjudications left out, on items that were there already"] += item.pk not in ruled
            record.adjudication = None
        if item.pk in predicted:
            record.prediction = None
    return [item for item, record in known if record.annotations or record.final or record.comments]


def _attach(project: Project, pairs: list[Pair], users: dict[str, int], tally: Tally) -> None:
    readings = [(item, each) for item, record in pairs for each in record.annotations]
    revisions = [row for item, each in readings for row in _revisions(item, each, users[each.annotator])]
    if revisions:
        insert_like(Annotation(project=project), list(revisions[0]), [tuple(row.values()) for row in revisions])
    _attach_rework(project, readings, users)
    rounds = {item.round for item, _ in pairs if item.round}
    Round.objects.bulk_create((Round(project=project, number=n, is_open=False) for n in rounds), ignore_conflicts=True)
    finals = [(item.pk, record.final.answer, record.final.source) for item, record in pairs if record.final]
    insert_like(Final(project=project), ("item", "answer", "source"), finals)
    predictions = Prediction.objects.bulk_create(
        Prediction(item=item, tagger=guess.tagger[:200], number=guess.version, answer=guess.answer, score=guess.score)
        for item, record in pairs
        if (guess := record.prediction)
    )
    tally.added.update(annotation=len(readings), final=len(finals), prediction=len(predictions))


def _revisions(item: Item, given: native.Annotation, annotator: int) -> list[dict[str, Any]]:
    """One annotation's fields, or two where the blind answer was sent back and changed."""
    answers = [given.answer] if given.blind is None else [given.blind, given.answer]
    return [
        {
            "item": item.pk,
            "annotator": annotator,
            "revision": revision,
            "is_blind": revision == 1,
            "is_current": revision == len(answers),
            "answer": answer,
            "prelabel": given.prelabel,
            "is_late": given.late,
            "purpose": Purpose.CALIBRATION if item.round and given.purpose == Purpose.READING else given.purpose,
            "guidelines": given.guidelines,
            "seconds": given.seconds,
            "at": _time(given.at),
        }
        for revision, answer in enumerate(answers, 1)
    ]


def _attach_rework(project: Project, readings: list[tuple[Item, native.Annotation]], users: dict[str, int]) -> None:
    Rework.objects.bulk_create(
        Rework(
            project=project,
            item=item,
            annotator_id=users[each.annotator],
            by_id=users[sent.by],
            comment=sent.text,
            is_open=sent.flag == "open" and sent is each.sent_back[-1],
            at=_time(sent.at),
        )
        for item, each in readings
        for sent in each.sent_back
    )


def _attach_adjudication(project: Project, pairs: list[Pair], users: dict[str, int]) -> None:
    Ruling.objects.bulk_create(
        Ruling(
            item=item,
            by_id=users[ruling.by],
            outcome=ruling.outcome,
            answer=record.final.answer if record.final and ruling.outcome == Ruling.Outcome.SETTLED else None,
            reason=ruling.reason,
            note=ruling.note,
            at=_time(ruling.at),
        )
        for item, record in pairs
        if (ruling := record.adjudication)
    )
    posts = [(item, each) for item, record in pairs for each in record.comments]
    Flag.objects.bulk_create(
        Flag(project=project, item=item, author_id=users[p.by], text=p.text, at=_time(p.at), is_open=p.flag == "open")
        for item, p in posts
        if p.flag
    )
    Comment.objects.bulk_create(
        Comment(item=item, author_id=users[p.by], text=p.text, at=_time(p.at)) for item, p in posts if not p.flag
    )
