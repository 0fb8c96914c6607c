"""Turns the texts of an address project into one item per mention."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from apps.core.errors import Refused
from apps.core.extents import Extent
from apps.corpus.mentions import Roster, outside_links
from apps.corpus.models import Person
from apps.exchange.importing.options import ImportOptions
from apps.formats.records import Record
from apps.jobs.tally import Tally
from apps.projects.models import Project

# (texts, model) -> each text's person names. The worker supplies it, since apps load no models.
FindNames = Callable[[Sequence[str], str], list[list[Extent]]]
_TEXTS_AT_ONCE = 64


def _is_searched(record: Record) -> bool:
    return bool(record.text) and not record.mention


class MentionFinder:
    def __init__(
        self, project: Project, options: ImportOptions, find_names: FindNames | None, tally: Tally, *, in_file: bool
    ) -> None:
        self.options, self.find_names, self.tally = options, find_names, tally
        self.roster = Roster(Person.objects.filter(project=project))
        self.source = options.mentions
        if self.source == "auto":
            self.source = "file" if in_file else "roster" if self.roster or options.person_column else "ner"
        if self.source == "roster" and not self.roster:
            raise Refused("The project has no roster. Upload one on the Import page, or pass --roster FILE.")

    def expand(self, records: Iterable[Record]) -> Iterator[Record]:
        """A mention that the file gives is always kept as it is, and so is a record without a text."""
        if self.source == "ner" and self.find_names is None:
            yield from records
            return
        records = iter(records)
        while batch := list(islice(records, _TEXTS_AT_ONCE)):
            texts = [record.text for record in batch if _is_searched(record)] if self.source == "ner" else []
            names = iter(self.find_names(texts, self.options.ner_base) if texts and self.find_names else [])
            for record in batch:
                try:
                    yield from self._items(record, self._find(record, names)) if _is_searched(record) else [record]
                except Refused as refusal:
                    self.tally.reject(record.line, str(refusal), record.file, record.annotators)

    def _find(self, record: Record, names: Iterator[list[Extent]]) -> list[tuple[Extent, Person | None]]:
        if self.source == "file":
            raise Refused("There is no mention. To have names found in the text, take mentions from a roster or NER.")
        if self.source == "ner":
            return [(span, None) for span in outside_links(record.text, next(names))]
        return self.roster.find(record.text, self._only_person(record))

    def _only_person(self, record: Record) -> Person | None:
        if not (column := self.options.person_column):
            return None
        name = next((value for key, value in record.meta.items() if key.casefold() == column.casefold()), None)
        if name is None:
            raise Refused(f"The person column “{column}” is missing or empty.")
        if person := self.roster.named(str(name)):
            return person
        raise Refused(f"“{name}”, in the column “{column}”, is not on the roster.")

    def _items(self, record: Record, found: list[tuple[Extent, Person | None]]) -> list[Record]:
        if len(found) != 1 and (record.final or record.annotations or record.prediction):
            raise Refused(f"The row has an answer, but {len(found)} names were found. Give the mention that it is for.")
        self.tally.notes["texts left out, naming nobody"] += not found
        return [
            replace(
                record,
                id=f"{record.id}:{start}-{end}",
                mention=(start, end),
                meta=({"person": person.name, **person.meta} if person else {}) | record.meta,
            )
            for (start, end), person in found
        ]
