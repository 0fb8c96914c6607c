"""Finds the stored item that each of a file's records stands for, if any. Nothing is written to the project."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from enum import Enum, auto
from itertools import islice
from typing import Any

from django.db.models import Q

from apps.agreement.table import as_text, decoded
from apps.archiving.scrubbing import ERASED
from apps.core.db.expressions import among
from apps.corpus.models import Item
from apps.corpus.withholding import withheld_ids
from apps.exchange.importing.by_text import DERIVED_ID, TextSearch, stored_answers
from apps.exchange.importing.cleaning import answers_of
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.pairing import answers_in, differs
from apps.exchange.importing.spool import ROWS_PER_REPORT, Spool
from apps.formats.records import Answer, BadRow, Record
from apps.jobs.running import Progress
from apps.jobs.tally import Tally
from apps.projects.models import Project

KNOWN = "items that were there already"
WITHOUT_TEXT = "items with no text, whose ids are new to the project"


class Overlap(Enum):
    """Of a file with the project. It spares an import the passes that would find nothing."""

    NO_ANSWERS = auto()  # no stored item is given one
    ANSWERS = auto()  # which may differ from those stored
    WHOLE = auto()  # all that the file says is stored, under the same names


class StoredItems:
    """Pass the file's rows through `with_texts` before they get ids, and `match` the spool once it is complete."""

    def __init__(self, project: Project, options: ImportOptions, tally: Tally) -> None:
        self._project, self._options, self._tally = project, options, tally
        self._items = Item.objects.filter(project=project)
        self._is_empty = not self._items.exists()
        self._lacks_texts = self._lacks_ids = self._has_ids = self._has_answers = False

    def with_texts(self, rows: Iterable[Record | BadRow]) -> Iterator[Record | BadRow]:
        """A row of codes takes the text of the item that has its id, so that its spans can be checked."""
        rows = iter(rows)
        while chunk := list(islice(rows, ROWS_PER_REPORT)):
            codes = [row for row in chunk if isinstance(row, Record) and not row.text]
            self._lacks_texts = self._lacks_texts or bool(codes)
            if not self._is_empty:
                self._note([row for row in chunk if isinstance(row, Record)])
                self._give_texts(codes)
            yield from chunk

    def _note(self, records: list[Record]) -> None:
        given = sum(record.id is not None for record in records)
        self._has_ids, self._lacks_ids = self._has_ids or given > 0, self._lacks_ids or given < len(records)
        self._has_answers = self._has_answers or not all(record.is_bare for record in records)

    def _give_texts(self, records: list[Record]) -> None:
        if not records:
            return
        found = self._items.filter(among("key", [record.id or "" for record in records])).defer("meta")
        stored = {item.key: item for item in found}
        withheld = withheld_ids(Q(item__in=[item.pk for item in stored.values()]))
        for record in records:
            if (item := stored.get(record.id or "")) is None:
                continue
            if item.text == ERASED:
                record.meta, record.comments = {}, []  # or they would bring back what was erased
            elif item.pk not in withheld:
                record.text, record.mention, record.parts = item.text, record.mention or item.mention, item.parts

    def match(self, spool: Spool, progress: Progress) -> Overlap:
        """Afterwards a record has its item's id, or else one that no item has. Raises a Doubt where that is unclear."""
        if not self._is_empty and self._is_stored(spool, progress):
            self._tally.notes[KNOWN] = len(spool)
            return Overlap.WHOLE
        known = self._find_by_text(spool, progress, has_ids=False) if self._lacks_ids else 0
        if self._lacks_texts or self._has_ids:
            known = self._check_ids(spool, progress)
            if self._has_ids and not (known or self._lacks_ids) and self._came_without_ids():
                known = self._find_by_text(spool, progress, has_ids=True)
        self._tally.notes[KNOWN] = known
        return Overlap.ANSWERS if known and self._has_answers else Overlap.NO_ANSWERS

    def _is_stored(self, spool: Spool, progress: Progress) -> bool:
        """The fast path for the same file again, which derives the same ids. It stops at the first difference."""
        done, total = 0, len(spool)
        for records in spool.chunks():
            progress(done, total, "Checking ids")
            done += len(records)
            rows = self._items.filter(among("key", [record.id or "" for record in records]))
            with_parts = [record.id or "" for record in records if record.parts]
            if with_parts and self._items.filter(among("key", with_parts), parts__isnull=True).exists():
                return False
            found = list(rows.values_list("key", "pk", "text", "mention_start", "mention_end", as_text("meta")))
            if len(found) < len(records):
                return False
            answers = stored_answers([row[1] for row in found]) if self._has_answers else {}
            given = {record.id: record for record in records}
            for (key, pk, text, start, end, _), meta in zip(found, decoded([row[-1] for row in found]), strict=True):
                record = given[key]
                if (text, end and (start, end)) != (record.text, record.mention):
                    return False
                if not _says_nothing_new(record, meta, answers.get(pk, {})):
                    return False
        return True

    def _find_by_text(self, spool: Spool, progress: Progress, *, has_ids: bool) -> int:
        with closing(TextSearch(self._project, self._options, spool, has_ids=has_ids)) as search:
            return search.give_ids(self._tally, progress)

    def _came_without_ids(self) -> bool:
        """Judged by the project's first and last item, which spares most files with ids a search."""
        keys = self._items.order_by("pk").values_list("key", flat=True)
        return any(DERIVED_ID.fullmatch(key or "") for key in (keys.first(), keys.last()))

    def _check_ids(self, spool: Spool, progress: Progress) -> int:
        """Rejects the records that cannot be stored under their ids. Returns how many of the others have an item."""
        known = 0
        done, total = 0, len(spool)
        for chunk in spool.numbered():
            progress(done, total, "Checking ids")
            done += len(chunk)
            rows = self._items.filter(among("key", [record.id or "" for _, record in chunk]))
            stored: dict[str, list[Any]] = {
                key: rest for key, *rest in rows.values_list("key", "text", "mention_start", "mention_end")
            }
            for number, record in chunk:
                if record.id in stored:
                    text, start, end = stored[record.id]
                    cause = _misfit(record, text, end and (start, end))
                    known += not cause
                elif record.text:
                    continue
                elif record.is_bare:
                    self._tally.notes["rows left out, having neither a text nor an answer"] += 1
                    del spool[number]
                    continue
                else:
                    cause = self._why_text_is_needed(record)
                    self._tally.notes[WITHOUT_TEXT] += not cause
                if cause:
                    self._tally.reject(record.line, cause, record.file, record.annotators)
                    del spool[number]
        return known

    def _why_text_is_needed(self, record: Record) -> str:
        lacks = f"The text is blank, and the project has no item “{record.id}”."
        marked = {question.key for question in self._project.question_list if question.kind.marks_text}
        if record.mention or not all(map(marked.isdisjoint, answers_of(record))):
            return f"{lacks} Offsets need a text, so import the texts first."
        return "" if record.annotations else f"{lacks} Import the texts first, or say whose answers these are."


def _says_nothing_new(record: Record, meta: dict[str, Any], answers: dict[str, Answer]) -> bool:
    if meta != record.meta and any(key not in meta or differs(meta[key], it) for key, it in record.meta.items()):
        return False
    if record.prediction or record.comments or record.adjudication or any(it.retests for it in record.annotations):
        return False
    return all(answers.get(name) == answer for name, answer in answers_in(record).items())


def _misfit(record: Record, text: str, mention: tuple[int, int] | None) -> str:
    """Why the record cannot be the stored item that has its id, if so."""
    if record.mention and record.mention[1] > len(record.text):
        return f"The mention lies outside the text of the item “{record.id}”."
    if not (text and record.text) or (text, mention) == (record.text, record.mention):
        return ""
    return (
        f"The project already has an item “{record.id}”, with another {'text' if text != record.text else 'mention'}."
    )
