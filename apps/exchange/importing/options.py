from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from apps.formats import registry
from apps.formats.format import Format
from apps.formats.mapping.choices import Mapping
from apps.formats.mapping.files import proposal_for
from apps.formats.mapping.proposal import Proposal
from apps.formats.records import ANSWER_KEYS, ANSWERS, BadRow, ReadOptions, ReadQuestion, Record
from apps.formats.workbooks.sheet import PREVIEW_ROWS
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.taggers.catalogue import STOCK_NER

COLUMN_OPTIONS = ("text_column", "id_column", "label_column", "annotator_column")
MENTION_SOURCES = ("auto", "file", "roster", "ner")
REPEATS = ("first", "last")
KNOWN_TEXTS = ("same", "new")
DIFFERING = ("keep", "replace")
RULED_OUT = ("drop", "keep")


def formats_for(project: Project) -> list[Format]:
    """Those that can hold an answer to any of its questions."""
    kinds = [question.kind_name for question in project.question_list] or list(ANSWER_KEYS)
    kinds += [ANSWERS] * any(not question.kind.has_own_native_key for question in project.question_list)
    return [each for each in registry.READABLE.values() if any(map(each.fits, kinds))]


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
    models: list[str] = field(default_factory=list)  # annotators in the file whose answers are predictions
    people: list[str] = field(default_factory=list)  # those who only have a model's name
    file_name: str = ""
    sheet: str | None = None
    date_order: str | None = None
    tag_names: list[str] = field(default_factory=list)
    empty_is_answer: bool = False
    repeats: str | None = None  # which answer stands, where one person answered an item twice
    read_as: list[str] = field(default_factory=list)  # SPELLING=LABEL
    name_as: list[str] = field(default_factory=list)  # SPELLING=NAME, of an annotator
    order: str | None = None  # an ordinal scale's labels with commas, the lowest first
    order_of: list[str] = field(default_factory=list)  # KEY=A,B,C, for one of several questions
    question: str | None = None  # the key of the one that the file answers
    ruled_out: str | None = None  # what becomes of a value for a question that did not apply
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

    def for_reader(self, project: Project) -> ReadOptions:
        shared = {each.name: getattr(self, each.name) for each in fields(ReadOptions) if hasattr(self, each.name)}
        shared |= {"annotator_columns": tuple(self.annotator_columns), "tag_names": tuple(self.tag_names)}
        questions = {
            each.key: ReadQuestion(
                each.key, each.kind_name, each.kind.shape, (*each.label_names, *each.current_names), each.prompt
            )
            for each in project.question_list
        }
        labels = tuple(label for each in questions.values() for label in each.labels)
        options = ReadOptions(ANSWERS, questions, labels=labels, has_mentions=project.task == Task.ADDRESS, **shared)
        if not (self.question or len(questions) == 1):
            return options
        question = project.about(self.question).question
        return options.about(questions[question.key]) if question.kind.has_own_native_key else options

    def propose(self, path: Path, project: Project) -> Proposal | None:
        return proposal_for(path, self.format, replace(self.for_reader(project), most_rows=PREVIEW_ROWS))

    def read(
        self, path: Path, project: Project, notes: Counter[str], *, most_rows: int | None = None
    ) -> Generator[Record | BadRow, None, None]:
        options = replace(self.for_reader(project), most_rows=most_rows)
        return registry.read(path, format=self.format, options=options, notes=notes)
