"""Finds the stored item that each of a file's records stands for, if any. Nothing is written to the project."""

from collections.abc import Iterable, Iterator
from itertools import islice

from django.db.models import Q

from apps.archiving.scrubbing import ERASED
from apps.core.db.expressions import among
from apps.corpus.models import Item
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spool import ROWS_PER_REPORT, Spool
from apps.exchange.withholding import withheld_ids
from apps.formats.records import BadRow, Record
from apps.jobs.running import Progress
from apps.jobs.tally import Tally
from apps.projects.models import Project

WITHOUT_TEXT = "items with no text, whose ids are new to the project"


class StoredItems:
    """Pass the file's rows through `with_texts` before they get ids, and `match` the spool once it is complete."""

    def __init__(self, project: Project, options: ImportOptions, tally: Tally) -> None:
        self._project, self._options, self._tally = project, options, tally
        self._items = Item.objects.filter(project=project)
        self._is_empty = not self._items.exists()
        self._lacks_texts = False

    def with_texts(self, rows: Iterable[Record | BadRow]) -> Iterator[Record | BadRow]:
        """A row of codes takes the text of the item that has its id, so that its spans can be checked."""
        rows = iter(rows)
        while chunk := list(islice(rows, ROWS_PER_REPORT)):
            records = [row for row in chunk if isinstance(row, Record)]
            if codes := [record for record in records if not record.text]:
                self._lacks_texts = True
                self._give_texts(codes)
            yield from chunk

    def _give_texts(self, records: list[Record]) -> None:
        if self._is_empty:
            return
        found = self._items.filter(among("key", [record.id for record in records])).defer("meta")
        stored = {item.key: item for item in found}
        withheld = withheld_ids(Q(item__in=[item.pk for item in stored.values()]))
        for record in records:
            if (item := stored.get(record.id or "")) is None:
                continue
            if item.text == ERASED:
                record.meta, record.comments = {}, []  # or they would bring back what was erased
            elif item.pk not in withheld:
                record.text, record.mention = item.text, record.mention or item.mention

    def match(self, spool: Spool, progress: Progress) -> None:
        if self._lacks_texts or not self._is_empty:
            self._check_ids(spool, progress)

    def _check_ids(self, spool: Spool, progress: Progress) -> None:
        done, total = 0, len(spool)
        for chunk in spool.numbered():
            progress(done, total, "Checking ids")
            done += len(chunk)
            rows = self._items.filter(among("key", [record.id for _, record in chunk]))
            stored = {key: rest for key, *rest in rows.values_list("key", "text", "mention_start", "mention_end")}
            for number, record in chunk:
                if record.id in stored:
                    text, start, end = stored[record.id]
                    cause = _misfit(record, text, end and (start, end))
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

    def _why_text_is_needed(self, record: Record) -> str:
        lacks = f"The text is blank, and the project has no item “{record.id}”."
        if record.mention or self._project.question.kind.marks_text:
            return f"{lacks} Offsets need a text, so import the texts first."
        return "" if record.annotations else f"{lacks} Import the texts first, or say whose answers these are."


def _misfit(record: Record, text: str, mention: tuple[int, int] | None) -> str:
    """Why the record cannot be the stored item that has its id, if so."""
    if record.mention and record.mention[1] > len(record.text):
        return f"The mention lies outside the text of the item “{record.id}”."
    if not (text and record.text) or (text, mention) == (record.text, record.mention):
        return ""
    return (
        f"The project already has an item “{record.id}”, with another {'text' if text != record.text else 'mention'}."
    )
