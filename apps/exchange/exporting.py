from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag, Purpose, Rework
from apps.annotation.services.blindness import record_seen
from apps.corpus import answers
from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks
from apps.exchange.access import require_items
from apps.exchange.selection import EVERYTHING, Selection, annotator_names, selected
from apps.formats import conll, registry
from apps.formats import records as native
from apps.formats.conll.tags import SCHEMES
from apps.formats.records import FormatError, Layout, Record
from apps.projects import audit
from apps.projects.errors import Refused
from apps.projects.models import Project, User
from apps.review.models import SampledPost
from apps.taggers.models import Prediction

WITHHELD = "[withheld]"


def export(
    *,
    actor: User,
    project: Project,
    format: str,
    finals_only: bool,
    notes: Counter[str],
    scheme: str | None = None,
    tokens_only: bool = False,
    selection: Selection = EVERYTHING,
) -> Iterator[bytes]:
    """Stream a file. Once it has ended, `notes` counts what was left out."""
    require_items(actor, project)
    records = _records(project, chosen_items(project, selection, finals_only), finals_only, notes, seen_by=actor)
    content = _write(records, format, _layout(project, format, finals_only, scheme, tokens_only), notes)
    audit.record(
        actor, project, "items.exported", format=format, finals_only=finals_only, filtered=selection != EVERYTHING
    )
    return content


def losses(
    *,
    actor: User,
    project: Project,
    format: str,
    finals_only: bool,
    scheme: str | None = None,
    tokens_only: bool = False,
    selection: Selection = EVERYTHING,
) -> Counter[str]:
    """What such an export would leave out or change. No answer is shown, so the actor can still be served any item."""
    require_items(actor, project)
    notes = Counter[str]()
    records = _records(project, chosen_items(project, selection, finals_only), finals_only, notes, seen_by=None)
    for _ in _write(records, format, _layout(project, format, finals_only, scheme, tokens_only), notes):
        pass
    return +notes


def chosen_items(project: Project, selection: Selection, finals_only: bool) -> QuerySet[Item]:
    items = selected(project, selection)
    return items.filter(state=Item.State.FINAL) if finals_only else items


def _layout(project: Project, format: str, finals_only: bool, scheme: str | None, tokens_only: bool) -> Layout:
    if (scheme or tokens_only) and format != conll.FORMAT.name:
        raise Refused(f"{'--scheme' if scheme else '--tokens-only'} belongs to --format conll, not to {format}.")
    if scheme not in (None, *SCHEMES):
        raise Refused(f"“{scheme}” is not a tag scheme. Choose from {', '.join(SCHEMES)}.")
    return Layout(
        answer_key=answers.kind_of(project).key,
        has_mentions=Item.objects.filter(project=project, mention_start__isnull=False).exists(),
        annotators=() if finals_only else tuple(annotator_names(project)),
        meta_keys=tuple(project.meta_keys),
        labels=tuple(project.label_names),
        scheme=scheme or SCHEMES[0],
        tokens_only=tokens_only,
    )


def _write(records: Iterator[Record], format: str, layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    try:
        return registry.write(
            records if format == "jsonl" else _plain(records, notes), format=format, layout=layout, notes=notes
        )
    except FormatError as error:
        raise Refused(str(error)) from error


def _plain(records: Iterator[Record], notes: Counter[str]) -> Iterator[Record]:
    """For a format that cannot say why an item was read, in which a gold check would pass for a reading."""
    for record in records:
        readings = [each for each in record.annotations if each.purpose != Purpose.GOLD]
        notes["gold checks left out"] += len(record.annotations) - len(readings)
        notes["calibration, third and reworked answers written as plain readings"] += sum(
            each.purpose != Purpose.READING or each.blind is not None for each in readings
        )
        record.annotations = readings
        yield record


def _records(
    project: Project, items: QuerySet[Item], finals_only: bool, notes: Counter[str], *, seen_by: User | None
) -> Iterator[Record]:
    for chunk in in_chunks(items, 900):
        if seen_by:
            record_seen(actor=seen_by, project=project, items=chunk)
        for record in records_of(project, chunk, finals_only=finals_only).values():
            if finals_only and record.final and record.final.set_apart:
                notes["items left out, set apart by their final"] += 1
            elif record.final or not finals_only:
                if record.text == WITHHELD:
                    notes["sampled posts whose text, comments and notes are withheld"] += 1
                yield record


def records_of(project: Project, items: Sequence[Item], *, finals_only: bool = False) -> dict[int, Record]:
    """By item id, with the text withheld where it must not leave."""
    records = {
        item.pk: Record(text=item.text, id=item.key, meta=item.meta, mention=item.mention, round=item.round)
        for item in items
    }
    ids, gold = list(records), {item.pk for item in items if item.is_gold}
    for item_id, answer, source in Final.objects.filter(item__in=ids).values_list("item", "answer", "source"):
        records[item_id].final = native.Final(answer, source, answers.is_set_apart(project, answer), item_id in gold)
    if not finals_only:
        _add_readings(records, ids)
        _add_adjudication(records, ids)
    for item_id in SampledPost.objects.filter(item__in=ids).values_list("item", flat=True):
        _withhold(records[item_id])
    return records


def _withhold(record: Record) -> None:
    """A verbatim post can be traced to its author, and what people wrote about it may quote it."""
    record.text = WITHHELD
    for comment in (*record.comments, *(sent for each in record.annotations for sent in each.sent_back)):
        comment.text = WITHHELD
    if record.adjudication and record.adjudication.note:
        record.adjudication.note = WITHHELD


def _time(at: datetime | None) -> str | None:
    return at.isoformat() if at else None


def _add_readings(records: dict[int, Record], ids: Sequence[int]) -> None:
    rows = Annotation.objects.filter(Q(is_current=True) | Q(is_blind=True), item__in=ids).order_by("pk")
    blind: dict[tuple[int, str], native.Answer] = {}
    made: dict[tuple[int, str], native.Annotation] = {}
    details: list[Any]
    for item_id, name, is_current, answer, at, *details in rows.values_list(
        "item",
        "annotator__username",
        "is_current",
        "answer",
        "at",
        "prelabel",
        "is_late",
        "purpose",
        "guidelines",
        "seconds",
    ):
        if is_current:
            made[item_id, name] = native.Annotation(name, answer, _time(at), *details)
            made[item_id, name].blind = blind.get((item_id, name))
            records[item_id].annotations.append(made[item_id, name])
        else:
            blind[item_id, name] = answer
    for sent in Rework.objects.filter(item__in=ids).select_related("annotator", "by").order_by("pk"):
        comment = native.Comment(sent.by.username, sent.comment, _time(sent.at), "open" if sent.is_open else "resolved")
        made[sent.item_id, sent.annotator.username].sent_back.append(comment)
    for guess in Prediction.objects.filter(item__in=ids):
        records[guess.pk].prediction = native.Prediction(guess.tagger, guess.answer, guess.score, guess.number)


def _add_adjudication(records: dict[int, Record], ids: Sequence[int]) -> None:
    for ruling in Ruling.objects.filter(item__in=ids).select_related("by").order_by("pk"):
        record = records[ruling.item_id]
        # Dismissing a flag leaves an earlier ruling standing.
        if not (record.adjudication and ruling.outcome == Ruling.Outcome.RETURNED):
            record.adjudication = native.Adjudication(
                ruling.by.username, ruling.outcome, ruling.reason, ruling.note, _time(ruling.at)
            )
    for flag in Flag.objects.filter(item__in=ids).select_related("author").order_by("pk"):
        state = "open" if flag.is_open else "resolved"
        records[flag.item_id].comments.append(native.Comment(flag.author.username, flag.text, _time(flag.at), state))
    for comment in Comment.objects.filter(item__in=ids).select_related("author").order_by("pk"):
        records[comment.item_id].comments.append(
            native.Comment(comment.author.username, comment.text, _time(comment.at))
        )
