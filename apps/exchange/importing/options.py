from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from apps.formats import registry
from apps.formats.mapping.choices import Mapping
from apps.formats.mapping.files import proposal_for
from apps.formats.mapping.proposal import Proposal
from apps.formats.records import BadRow, ReadOptions, Record
from apps.formats.workbooks.sheet import PREVIEW_ROWS
from apps.projects.presets import Task
from apps.questions.models import Question
from apps.taggers.catalogue import STOCK_NER

COLUMN_OPTIONS = ("text_column", "id_column", "label_column", "annotator_column")
MENTION_SOURCES = ("auto", "file", "roster", "ner")
REPEATS = ("first", "last")
KNOWN_TEXTS = ("same", "new")
DIFFERING = ("keep", "replace")


@dataclass(frozen=True)
class ImportOptions(Mapping):
    format: str | None = None
    encoding: str | None = None
    annotator_columns: list[str] = field(default_factory=list)
    remembered: dict[str, Any] | None = None  # see `ReadOptions`
    new_mapping: bool = False  # do without the remembered one
    may_guess: bool = False
    needs_coders: bool = False
    logins: list[str] = field(default_factory=list)  # names in the file that are the logins of that name
    namesakes: list[str] = field(default_factory=list)  # names in the file that only coincide with a login's
    file_name: str = ""
    sheet: str | None = None
    date_order: str | None = None
    tag_names: list[str] = field(default_factory=list)
    empty_is_answer: bool = False
    repeats: str | None = None  # which answer stands, where one person answered an item twice
    read_as: list[str] = field(default_factory=list)  # SPELLING=LABEL
    name_as: list[str] = field(default_factory=list)  # SPELLING=NAME, of an annotator
    order: str | None = None  # an ordinal scale's labels with commas, the lowest first
    known_texts: str | None = None  # whether rows with a stored item's text, but not its id, are that item
    differing: str | None = None  # what becomes of imported answers, where the file's differ
    skip_bad: bool = False
    ignore_answers: bool = False
    mentions: str = "auto"
    person_column: str | None = None  # only the roster's person named in this column counts as mentioned
    ner_base: str = STOCK_NER
    single_mention: bool = False
    max_words: int | None = None
    sample: int | None = None
    seed: int = 0

    @classmethod
    def of_job(cls, arguments: dict[str, Any]) -> "ImportOptions":
        return cls(**{name: value for name, value in arguments.items() if name != "upload"})

    def for_reader(self, question: Question) -> ReadOptions:
        shared = {each.name: getattr(self, each.name) for each in fields(ReadOptions) if hasattr(self, each.name)}
        shared |= {"annotator_columns": tuple(self.annotator_columns), "tag_names": tuple(self.tag_names)}
        return ReadOptions(
            answer_key=question.key,
            shape=question.kind.shape,
            labels=(*question.label_names, *question.current_names),
            has_mentions=question.project.task == Task.ADDRESS,
            **shared,
        )

    def propose(self, path: Path, question: Question) -> Proposal | None:
        return proposal_for(path, self.format, replace(self.for_reader(question), most_rows=PREVIEW_ROWS))

    def read(
        self, path: Path, question: Question, notes: Counter[str], *, most_rows: int | None = None
    ) -> Iterator[Record | BadRow]:
        options = replace(self.for_reader(question), most_rows=most_rows)
        return registry.read(path, format=self.format, options=options, notes=notes)
