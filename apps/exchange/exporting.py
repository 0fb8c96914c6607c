"""Writing the chosen items in a format, and counting what the format loses."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import QuerySet

from apps.annotation.models import Purpose
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.corpus.queries import set_apart_finals
from apps.exchange.access import require_items
from apps.exchange.gathering import stream_records
from apps.exchange.selection import EVERYTHING, Selection, annotator_names, selected
from apps.formats import conll, huggingface, registry
from apps.formats.conll.tags import SCHEMES
from apps.formats.records import FormatError, Layout, Record
from apps.labels import progress as relabellings
from apps.people.models import User
from apps.projects.models import Project

TAGGED = (conll.FORMAT.name, huggingface.FORMAT.name)  # the formats that write spans as a tag per token
_BYTES_PER_PIECE = 1 << 18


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
    records = stream_records(project, chosen_items(project, selection, finals_only), finals_only, notes, seen_by=actor)
    content = _write(records, format, _layout(project, format, finals_only, scheme, tokens_only), notes)
    audit.record(
        actor, project, "items.exported", format=format, finals_only=finals_only, filtered=selection != EVERYTHING
    )
    return _in_pieces(content)


def _in_pieces(content: Iterator[bytes]) -> Iterator[bytes]:
    """A server spends as long on sending one line as on sending a thousand."""
    piece = bytearray()
    for part in content:
        piece += part
        if len(piece) >= _BYTES_PER_PIECE:
            yield bytes(piece)
            piece.clear()
    if piece:
        yield bytes(piece)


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
    records = stream_records(project, chosen_items(project, selection, finals_only), finals_only, notes, seen_by=None)
    for _ in _write(records, format, _layout(project, format, finals_only, scheme, tokens_only), notes):
        pass
    return +notes


def chosen_items(project: Project, selection: Selection, finals_only: bool) -> QuerySet[Item]:
    items = selected(project, selection)
    return items.filter(state=Item.State.FINAL) if finals_only else items


def passing(project: Project, selection: Selection, finals_only: bool) -> int:
    """How many items such an export holds."""
    relabellings.check_finished(project)
    items = chosen_items(project, selection, finals_only)
    return (items.exclude(pk__in=set_apart_finals(project).values("pk")) if finals_only else items).count()


def _layout(project: Project, format: str, finals_only: bool, scheme: str | None, tokens_only: bool) -> Layout:
    if scheme and format not in TAGGED:
        raise Refused(f"--scheme belongs to --format {' or '.join(TAGGED)}, not to {format}.")
    if tokens_only and format != conll.FORMAT.name:
        raise Refused(f"--tokens-only belongs to --format conll, not to {format}.")
    if scheme not in (None, *SCHEMES):
        raise Refused(f"“{scheme}” is not a tag scheme. Choose from {', '.join(SCHEMES)}.")
    return Layout(
        answer_key=project.question.kind.key,
        has_mentions=Item.objects.filter(project=project, mention_start__isnull=False).exists(),
        annotators=() if finals_only else tuple(annotator_names(project)),
        meta_keys=tuple(project.meta_keys),
        labels=tuple(project.question.label_names),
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
        if not record.annotations:
            yield record
            continue
        readings = [each for each in record.annotations if each.purpose != Purpose.GOLD]
        notes["gold checks left out"] += len(record.annotations) - len(readings)
        notes["calibration, third and reworked answers written as plain readings"] += sum(
            each.purpose != Purpose.READING or each.blind is not None for each in readings
        )
        record.annotations = readings
        yield record
