from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag
from apps.annotation.services.blindness import record_seen
from apps.corpus import answers
from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks
from apps.exchange.access import require_items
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
) -> Iterator[bytes]:
    """Stream a file. Once it has ended, `notes` counts what was left out."""
    require_items(actor, project)
    records = _records(project, finals_only, notes, seen_by=actor)
    content = _write(records, format, _layout(project, format, finals_only, scheme, tokens_only), notes)
    audit.record(actor, project, "items.exported", format=format, finals_only=finals_only)
    return content


def losses(
    *,
    actor: User,
    project: Project,
    format: str,
    finals_only: bool,
    scheme: str | None = None,
    tokens_only: bool = False,
) -> Counter[str]:
    """What such an export would leave out or change. No answer is shown, so the actor can still be served any item."""
    require_items(actor, project)
    notes = Counter[str]()
    records = _records(project, finals_only, notes, seen_by=None)
    for _ in _write(records, format, _layout(project, format, finals_only, scheme, tokens_only), notes):
        pass
    return +notes


def _layout(project: Project, format: str, finals_only: bool, scheme: str | None, tokens_only: bool) -> Layout:
    if (scheme or tokens_only) and format != conll.FORMAT.name:
        raise Refused(f"{'--scheme' if scheme else '--tokens-only'} belongs to --format conll, not to {format}.")
    if scheme not in (None, *SCHEMES):
        raise Refused(f"“{scheme}” is not a tag scheme. Choose from {', '.join(SCHEMES)}.")
    annotations = Annotation.objects.filter(project=project).values("annotator").distinct()
    annotators = User.objects.filter(pk__in=annotations).order_by("username").values_list("username", flat=True)
    return Layout(
        answer_key=answers.kind_of(project).key,
        has_mentions=Item.objects.filter(project=project, mention_start__isnull=False).exists(),
        annotators=() if finals_only else tuple(annotators),
        meta_keys=tuple(project.meta_keys),
        labels=tuple(project.label_names),
        scheme=scheme or SCHEMES[0],
        tokens_only=tokens_only,
    )


def _write(records: Iterator[Record], format: str, layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    try:
        return registry.write(records, format=format, layout=layout, notes=notes)
    except FormatError as error:
        raise Refused(str(error)) from error


def _records(project: Project, finals_only: bool, notes: Counter[str], *, seen_by: User | None) -> Iterator[Record]:
    items = Item.objects.filter(project=project)
    for chunk in in_chunks(items.filter(state=Item.State.FINAL) if finals_only else items, 900):
        if seen_by:
            record_seen(actor=seen_by, project=project, items=chunk)
        records = {item.pk: Record(text=item.text, id=item.key, meta=item.meta, mention=item.mention) for item in chunk}
        ids = list(records)
        for item_id, answer, source in Final.objects.filter(item__in=ids).values_list("item", "answer", "source"):
            records[item_id].final = native.Final(answer, source, answers.is_set_apart(project, answer))
        if not finals_only:
            _add_readings(records, ids)
            _add_adjudication(records, ids)
        sampled = set(SampledPost.objects.filter(item__in=ids).values_list("item", flat=True))
        for item_id, record in records.items():
            if finals_only and record.final and record.final.set_apart:
                notes["items left out, set apart by their final"] += 1
            elif record.final or not finals_only:
                if item_id in sampled:
                    _withhold(record)
                    notes["sampled posts whose text, comments and notes are withheld"] += 1
                yield record


def _withhold(record: Record) -> None:
    """A verbatim post can be traced to its author, and what people wrote about it may quote it."""
    record.text = WITHHELD
    for comment in record.comments:
        comment.text = WITHHELD
    if record.adjudication and record.adjudication.note:
        record.adjudication.note = WITHHELD


def _time(at: datetime | None) -> str | None:
    return at.isoformat() if at else None


def _add_readings(records: dict[int, Record], ids: Sequence[int]) -> None:
    current = Annotation.objects.filter(item__in=ids, is_current=True).order_by("pk")
    for item_id, name, answer, at, prelabel, late in current.values_list(
        "item", "annotator__username", "answer", "at", "prelabel", "is_late"
    ):
        records[item_id].annotations.append(native.Annotation(name, answer, _time(at), prelabel, late))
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
