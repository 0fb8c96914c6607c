"""Builds native records from a project's rows, for an export, a release or the API."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag, Rework
from apps.annotation.retests import files as retests
from apps.annotation.services.blindness import record_seen
from apps.core.errors import Refused
from apps.corpus.models import OPEN, Final, Item
from apps.exchange.shaping import free_text_keys
from apps.exchange.soft_labels import SoftLabels
from apps.exchange.withholding import WITHHELD, withheld_ids, withhold
from apps.formats import records as native
from apps.formats.records import Record
from apps.labels import progress
from apps.people.models import User
from apps.projects.models import Project
from apps.questions import answers
from apps.taggers import imported
from apps.taggers.models import Prediction

_ITEMS_PER_QUERY = 2000
_SEEN_PER_TRANSACTION = 500


def stream_records(
    project: Project,
    items: QuerySet[Item],
    finals_only: bool,
    notes: Counter[str],
    *,
    seen_by: User | None,
    soft_labels: SoftLabels | None = None,
) -> Iterator[Record]:
    """Their answers are as stored; see `shaping`.

    Refuses during a rename or merge of labels, and stops if one begins, so that no file mixes old and new names.
    """
    relabelling = progress.latest(project)
    progress.check_finished(project)
    rows = items.order_by("pk").values_list(
        "pk", "text", "key", _unparsed("meta"), "mention_start", "mention_end", "round", _unparsed("parts"), "is_gold"
    )

    def stream() -> Iterator[Record]:
        last = 0
        # By key ranges, so that no cursor stays open while `record_seen` writes.
        while chunk := list(rows.filter(pk__gt=last)[:_ITEMS_PER_QUERY]):
            last = chunk[-1][0]
            records = {
                pk: Record(
                    text,
                    key,
                    {} if meta == "{}" else json.loads(meta),
                    end and (start, end),
                    round=round,
                    parts=parts and json.loads(parts),
                )
                for pk, text, key, meta, start, end, round, parts, _ in chunk
            }
            _add_work(project, records, {row[0] for row in chunk if row[-1]}, finals_only)
            if soft_labels:
                _add_soft_labels(records, soft_labels)
            if progress.latest(project) != relabelling:
                raise Refused("Labels were renamed or merged during the export, so it was stopped. Export again.")
            if seen_by:
                _record_seen(seen_by, project, _of_items(list(records)))
            for record in records.values():
                if finals_only and record.final and record.final.set_apart:
                    notes["items left out, set apart by their final"] += 1
                elif record.final or not finals_only:
                    if record.text == WITHHELD:
                        notes["sampled posts whose text, comments and notes are withheld"] += 1
                    yield record

    return stream()


def _unparsed(column: str) -> Cast:
    """For a JSON column that is mostly empty, which Django would convert in every row."""
    return Cast(column, TextField())


def _add_soft_labels(records: dict[int, Record], soft_labels: SoftLabels) -> None:
    """From the rows, since a record of the final alone has no annotations."""
    rows = Annotation.objects.counted().filter(_of_items(list(records))).order_by("item")
    for item_id, given in groupby(rows.values_list("item", "answer"), itemgetter(0)):
        records[item_id].soft_labels = soft_labels.of(item_id, [answer for _, answer in given])


def _of_items(ids: Sequence[int]) -> Q:
    """Like `item__in=ids`, but quicker: Django spends longer on preparing each id than the database on finding it."""
    if ids and max(ids) - min(ids) + 1 == len(ids):
        return Q(item__gte=min(ids), item__lte=max(ids))
    return Q(item__in=RawSQL(",".join(f"{pk:d}" for pk in ids), []) if ids else [])


def _record_seen(actor: User, project: Project, of_items: Q) -> None:
    """Record that the actor saw answers, where it matters: on open items, flagged ones and those that they answered."""
    answered, flagged = Annotation.objects.filter(of_items), Flag.objects.filter(of_items)
    ids = set(answered.filter(Q(item__state__in=OPEN) | Q(annotator=actor)).values_list("item", flat=True))
    ordered = sorted(ids.union(flagged.values_list("item", flat=True)))
    for at in range(0, len(ordered), _SEEN_PER_TRANSACTION):
        items = Item.objects.filter(pk__in=ordered[at : at + _SEEN_PER_TRANSACTION]).only("state")
        record_seen(actor=actor, project=project, items=list(items))


def records_of(project: Project, items: Sequence[Item], *, finals_only: bool = False) -> dict[int, Record]:
    """By primary key, with withheld texts replaced. Their answers are as stored; see `shaping`."""
    records = {
        item.pk: Record(item.text, item.key, item.meta, item.mention, round=item.round, parts=item.parts)
        for item in items
    }
    _add_work(project, records, {item.pk for item in items if item.is_gold}, finals_only)
    return records


def _add_work(project: Project, records: dict[int, Record], gold: set[int], finals_only: bool) -> None:
    of_items = _of_items(list(records))
    for item_id, answer, source in Final.objects.filter(of_items).values_list("item", "answer", "source"):
        records[item_id].final = native.Final(answer, source, answers.is_set_apart(project, answer), item_id in gold)
    if not finals_only:
        _add_readings(records, of_items)
        _add_adjudication(records, of_items)
    for item_id in withheld_ids(of_items):
        withhold(records[item_id], free_text_keys(project))


def _time(at: datetime | None) -> str | None:
    return at.isoformat() if at else None


def _add_readings(records: dict[int, Record], of_items: Q) -> None:
    rows = Annotation.objects.filter(Q(is_current=True) | Q(is_blind=True), of_items).order_by("item", "pk")
    blind: dict[tuple[int, str], native.Answer] = {}
    made: dict[tuple[int, str], native.Annotation] = {}
    columns = ("prelabel", "is_late", "purpose", "guidelines", "seconds")  # in the order of `native.Annotation`
    found: Any = rows.values_list(
        "item", "annotator__username", "is_current", "answer", "at", _unparsed("shown_order"), *columns
    )
    for item_id, name, is_current, answer, at, order, *details in found:
        if is_current:
            made[item_id, name] = native.Annotation(name, answer, _time(at), *details)
            made[item_id, name].shown_order = order and json.loads(order)
            made[item_id, name].blind = blind.get((item_id, name))
            records[item_id].annotations.append(made[item_id, name])
        else:
            blind[item_id, name] = answer
    for sent in Rework.objects.filter(of_items).select_related("annotator", "by").order_by("item", "pk"):
        comment = native.Comment(sent.by.username, sent.comment, _time(sent.at), "open" if sent.is_open else "resolved")
        made[sent.item_id, sent.annotator.username].sent_back.append(comment)
    for reader, given in retests.by_name(of_items).items():
        if reader in made:
            made[reader].retests = given
    # Every question's pre-label comes first, since an import takes the first that answers a question for its own.
    predictions = Prediction.objects.filter(of_items).order_by("item", "-is_prelabel", "pk")
    for item_id, is_prelabel, *details in predictions.values_list("item", "is_prelabel", *imported.NATIVE_COLUMNS):
        if not records[item_id].prediction:
            records[item_id].prediction, records[item_id].is_unshown = native.Prediction(*details), not is_prelabel
        else:
            records[item_id].other_predictions.append(native.Prediction(*details))


def _add_adjudication(records: dict[int, Record], of_items: Q) -> None:
    for ruling in Ruling.objects.filter(of_items).select_related("by").order_by("item", "pk"):
        record = records[ruling.item_id]
        # Dismissing a flag leaves an earlier ruling standing.
        if not (record.adjudication and ruling.outcome == Ruling.Outcome.RETURNED):
            record.adjudication = native.Adjudication(
                ruling.by.username, ruling.outcome, ruling.reason, ruling.note, _time(ruling.at)
            )
    for flag in Flag.objects.filter(of_items).select_related("author").order_by("item", "pk"):
        state = "open" if flag.is_open else "resolved"
        records[flag.item_id].comments.append(native.Comment(flag.author.username, flag.text, _time(flag.at), state))
    for comment in Comment.objects.filter(of_items).select_related("author").order_by("item", "pk"):
        records[comment.item_id].comments.append(
            native.Comment(comment.author.username, comment.text, _time(comment.at))
        )
