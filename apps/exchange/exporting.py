"""Writes the chosen items in a format, and counts what the format loses."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from apps.annotation.models import Purpose
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.corpus.queries import set_apart_finals
from apps.exchange.access import require_items
from apps.exchange.records import stream_records
from apps.exchange.selection import EVERYTHING, Selection, annotator_names, selected
from apps.formats import conll, huggingface, registry
from apps.formats.conll.tags import SCHEMES
from apps.formats.records import FormatError, Layout, Record
from apps.labels import progress
from apps.people.models import User
from apps.projects.models import Project

TAGGED = (conll.FORMAT.name, huggingface.FORMAT.name)  # the formats that write spans as a tag per token
_NEED_NO_TEXT = ("jsonl", "csv", "xlsx", "parquet")  # the formats that can hold an item without a text
_HOLD_PURPOSES = ("jsonl", "parquet")
_BUFFER_BYTES = 1 << 18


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
    is_dry_run: bool = False,
) -> Iterator[bytes]:
    """Stream a file. Once it has ended, `notes` counts what was left out.

    A dry run is not logged, and does not count as the actor's having seen the answers.
    """
    require_items(actor, project)
    items = _chosen_items(project, selection, finals_only)
    records = stream_records(project, items, finals_only, notes, seen_by=None if is_dry_run else actor)
    layout = _layout(project, items, format, finals_only, scheme, tokens_only)
    if format not in _HOLD_PURPOSES:
        records = _as_plain_readings(records, notes)
    if format not in _NEED_NO_TEXT:
        records = _with_texts(records, notes)
    try:
        content = registry.write(records, format=format, layout=layout, notes=notes)
    except FormatError as error:
        raise Refused(str(error)) from error
    if not is_dry_run:
        is_filtered = selection != EVERYTHING
        audit.record(actor, project, "items.exported", format=format, finals_only=finals_only, filtered=is_filtered)
    return _buffered(content)


def _buffered(content: Iterator[bytes]) -> Iterator[bytes]:
    """A server spends as long on sending one line as on sending a thousand."""
    buffer = bytearray()
    for part in content:
        buffer += part
        if len(buffer) >= _BUFFER_BYTES:
            yield bytes(buffer)
            buffer.clear()
    if buffer:
        yield bytes(buffer)


def losses(**options: Any) -> Counter[str]:
    """What an `export` with these options would leave out or change."""
    notes = Counter[str]()
    for _ in export(**options, notes=notes, is_dry_run=True):
        pass
    return +notes


def _chosen_items(project: Project, selection: Selection, finals_only: bool) -> QuerySet[Item]:
    items = selected(project, selection)
    return items.filter(state=Item.State.FINAL) if finals_only else items


def count_items(project: Project, selection: Selection, finals_only: bool) -> int:
    """How many items such an export holds."""
    progress.check_finished(project)
    items = _chosen_items(project, selection, finals_only)
    return (items.exclude(pk__in=set_apart_finals(project).values("pk")) if finals_only else items).count()


def _layout(
    project: Project, items: QuerySet[Item], format: str, finals_only: bool, scheme: str | None, tokens_only: bool
) -> Layout:
    if scheme and format not in TAGGED:
        raise Refused(f"--scheme belongs to --format {' or '.join(TAGGED)}, not to {format}.")
    if tokens_only and format != conll.FORMAT.name:
        raise Refused(f"--tokens-only belongs to --format conll, not to {format}.")
    if scheme not in (None, *SCHEMES):
        raise Refused(f"“{scheme}” is not a tag scheme. Choose from {', '.join(SCHEMES)}.")
    return Layout(
        answer_key=project.question.key,
        shape=project.question.kind.shape,
        has_mentions=Item.objects.filter(project=project, mention_start__isnull=False).exists(),
        annotators=() if finals_only else tuple(annotator_names(project)),
        meta_keys=tuple(project.meta_keys),
        all_meta=items.values_list("meta", flat=True).iterator() if project.meta_keys else (),
        labels=tuple(project.question.label_names),
        scheme=scheme or SCHEMES[0],
        tokens_only=tokens_only,
    )


def _with_texts(records: Iterator[Record], notes: Counter[str]) -> Iterator[Record]:
    for record in records:
        if record.text:
            yield record
        else:
            notes["items left out, having no text"] += 1


def _as_plain_readings(records: Iterator[Record], notes: Counter[str]) -> Iterator[Record]:
    """For formats that cannot hold an annotation's purpose. There a gold check would look like a reading."""
    for record in records:
        if record.annotations:
            readings = [each for each in record.annotations if each.purpose != Purpose.GOLD]
            notes["gold checks left out"] += len(record.annotations) - len(readings)
            notes["calibration, third and reworked answers written as plain readings"] += sum(
                each.purpose != Purpose.READING or each.blind is not None for each in readings
            )
            record.annotations = readings
        yield record
