"""Saves a file's annotations, finals, predictions, rulings and comments, on the items that lack them."""

from datetime import UTC, datetime
from typing import Any

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag, Lease, Purpose, Rework, Round
from apps.annotation.retests import files as retests
from apps.core.db.expressions import among
from apps.core.db.inserting import insert_like
from apps.corpus.models import Final, Item
from apps.formats import records as native
from apps.formats.records import Record
from apps.jobs.tally import Tally
from apps.projects.models import Project
from apps.taggers import imported

Pair = tuple[Item, Record]


def names_in(record: Record) -> list[str]:
    ruled = [record.adjudication.by] if record.adjudication else []
    comments = (*record.comments, *(sent for each in record.annotations for sent in each.sent_back))
    return [*(each.annotator for each in record.annotations), *(each.by for each in comments), *ruled]


def time_of(text: str | None) -> datetime | None:
    time = datetime.fromisoformat(text) if text else None
    return time.replace(tzinfo=UTC) if time and not time.tzinfo else time


def close_leases(known: list[Pair], users: dict[str, int]) -> None:
    """Of the people whose answers the records bring."""
    answered = {(item.pk, users[each.annotator]) for item, record in known for each in record.annotations}
    leases = Lease.objects.filter(among("item", {item for item, _ in answered})).values_list("pk", "item", "annotator")
    Lease.objects.filter(pk__in=[pk for pk, *of in leases if tuple(of) in answered]).update(state=Lease.State.ANSWERED)


def attach(project: Project, pairs: list[Pair], users: dict[str, int], tally: Tally, import_number: int) -> None:
    for item, record in pairs:
        # If no annotation is marked as calibration, all were. If some are, the others came after the round.
        if item.round and all(each.purpose != Purpose.CALIBRATION for each in record.annotations):
            for each in record.annotations:
                each.purpose = Purpose.CALIBRATION if each.purpose == Purpose.READING else each.purpose
    readings = [(item, each) for item, record in pairs for each in record.annotations]
    revisions = [row for item, each in readings for row in _revisions(item, each, users[each.annotator])]
    if revisions:
        insert_like(Annotation(project=project), list(revisions[0]), [tuple(row.values()) for row in revisions])
    _attach_rework(project, readings, users)
    retests.store(project, {(item.pk, users[each.annotator]): each.retests for item, each in readings if each.retests})
    rounds = {item.round for item, _ in pairs if item.round}
    Round.objects.bulk_create((Round(project=project, number=n, is_open=False) for n in rounds), ignore_conflicts=True)
    finals = [(item.pk, record.final.answer, record.final.source) for item, record in pairs if record.final]
    insert_like(Final(project=project), ("item", "answer", "source"), finals)
    predictions = imported.add(project, pairs, import_number)
    _attach_adjudication(project, pairs, users)
    tally.added.update(annotation=len(readings), final=len(finals), prediction=predictions)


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
            "purpose": given.purpose,
            "guidelines": given.guidelines,
            "seconds": given.seconds,
            "at": time_of(given.at),
            "shown_order": given.shown_order,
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
            is_open=sent.flag == "open" and sent is each.sent_back[-1] and bool(item.text),
            at=time_of(sent.at),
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
            at=time_of(ruling.at),
        )
        for item, record in pairs
        if (ruling := record.adjudication)
    )
    posts = [(item, each) for item, record in pairs for each in record.comments]
    Flag.objects.bulk_create(
        Flag(project=project, item=item, author_id=users[p.by], text=p.text, at=time_of(p.at), is_open=p.flag == "open")
        for item, p in posts
        if p.flag
    )
    Comment.objects.bulk_create(
        Comment(item=item, author_id=users[p.by], text=p.text, at=time_of(p.at)) for item, p in posts if not p.flag
    )
