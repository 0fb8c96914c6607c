"""A file's first rows, taken through the import's own reading and checks. Nothing is written."""

import math
import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from apps.core.errors import Refused
from apps.core.numbers import as_number
from apps.exchange.importing import fitting, new_questions, reading
from apps.exchange.importing.annotators import Annotators, identify
from apps.exchange.importing.changes import changes_of
from apps.exchange.importing.cleaning import answers_of
from apps.exchange.importing.matching import KNOWN
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.role_table import Overruling
from apps.exchange.importing.spool import Spool
from apps.exchange.importing.varying import Fate
from apps.exchange.models import in_words
from apps.formats import registry
from apps.formats.doubts import Doubt
from apps.formats.mapping.choices import Role
from apps.formats.records import BadRow, FormatError, Record
from apps.formats.source import Source
from apps.formats.workbooks.sheet import PREVIEW_ROWS, is_workbook, read_sheets
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.models import Question

ROWS_READ = 5000
ITEMS_SHOWN = 8
BAD_ROWS_SHOWN = 8
_ROLES = {Fate.TRAIT: Role.TRAIT, Fate.LEFT_OUT: Role.IGNORED}


@dataclass
class Preview:
    options: ImportOptions
    is_cut: bool = False  # only the file's head was read
    format: str = ""
    problem: str = ""  # why the file cannot be read at all
    doubt: Doubt | None = None
    project: Project | None = None  # with the new questions, if there are any
    new_questions: list[tuple[Question, str]] = field(default_factory=list)  # each with its description
    records: list[Record] = field(default_factory=list)
    rows: int = 0
    items: int = 0
    annotations: int = 0
    predictions: int = 0
    finals: int = 0  # that the import would add, the unanimous ones included
    known: int = 0  # items that the project has already
    updated: int = 0  # those of them that would change
    adds: str = ""  # all that the import would add, in words
    is_whole: bool = False  # the file has no more rows than were read
    annotators: list[str] = field(default_factory=list)
    people: Annotators = field(default_factory=Annotators)
    new_by_question: list[tuple[Question, list[str]]] = field(default_factory=list)
    overruled: dict[str, Overruling] = field(default_factory=dict)  # the columns that vary within an item
    bad_count: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)
    why_not_skip: str = ""
    refusal: list[str] = field(default_factory=list)  # of an earlier import of the file, which read all of it
    remarks: list[str] = field(default_factory=list)
    notes: list[tuple[str, int]] = field(default_factory=list)

    @property
    def new_labels(self) -> list[str]:
        return [name for _, names in self.new_by_question for name in names]

    @property
    def format_title(self) -> str:
        return registry.READABLE[self.format].title if self.format in registry.READABLE else self.format

    @property
    def has_answers(self) -> bool:
        """Also true if there are bad rows, since a wrong label is a common cause."""
        found = self.annotations or any(not record.is_bare for record in self.records)
        return bool(found or self.options.ignore_answers or self.bad_count or self.problem or self.doubt)

    def asks_for(self, flag: str) -> bool:
        """Whether any of the reader's messages names this option."""
        said = (self.problem, *(row.cause for row in self.bad_rows), *(note for note, _ in self.notes), *self.remarks)
        named = re.compile(rf"{flag}(?![\w-])")
        return any(map(named.search, (*said, *self.refusal, self.doubt.hint if self.doubt else "")))


def preview(actor: User, project: Project, head: Path, options: ImportOptions, *, is_cut: bool) -> Preview:
    result = Preview(options, is_cut=is_cut)
    try:
        # A sample of the first rows would not be the file's sample.
        _read(result, actor, project, head, replace(options, sample=None))
    except Doubt as doubt:
        result.doubt = doubt
    except (FormatError, Refused) as error:
        result.problem = str(error)
    return result


def _read(result: Preview, actor: User, project: Project, head: Path, options: ImportOptions) -> None:
    had = project
    result.project = project = new_questions.with_questions(
        project, head, options, read=lambda asking: _first_rows(result, asking, head, options)[0]
    )
    if project is not had:
        result.new_questions = [(it, new_questions.describe(it, with_labels=False)) for it in project.question_list]
    options = fitting.with_question(head, project, options)
    result.format = options.format or registry.detect(head, options.for_reader(project))
    rows, notes = _first_rows(result, project, head, options)
    with closing(Spool()) as spool:
        tally = reading.read_rows(
            spool, project, lambda notes: rows, options, propose=lambda: options.propose(head, project)
        )
        result.people = identify(actor, project, spool, options)
        records = [record for chunk in spool.chunks() for record in chunk]
        changes = changes_of(project, spool, result.people, options)
        fates = spool.varying.fates.items()
    result.overruled = {name: Overruling(_ROLES.get(fate, ""), str(fate)) for name, fate in fates}
    result.records, result.items, result.rows = records[:ITEMS_SHOWN], len(records), len(rows)
    result.annotations = sum(len(record.annotations) for record in records)
    result.predictions = sum(len(record.predictions) for record in records)
    result.finals, result.adds, result.doubt = changes.added["final"], in_words(changes.added), changes.doubt
    result.known, result.updated = tally.notes.pop(KNOWN, 0), changes.updated
    result.annotators = list(dict.fromkeys(each.annotator for record in records for each in record.annotations))
    result.new_by_question = [
        (question, new)
        for question in project.question_list
        if (new := _new_labels(question, records, tally.orders.get(question.key)))
    ]
    result.bad_count, result.why_not_skip = tally.bad_count, tally.why_not_skip if tally.bad_count else ""
    result.bad_rows = sorted(tally.bad_rows, key=lambda row: row.line)[:BAD_ROWS_SHOWN]
    result.remarks, result.notes = tally.remarks, list((notes + tally.notes + changes.notes).items())


def _new_labels(question: Question, records: list[Record], order: list[str] | None) -> list[str]:
    kind, known = question.kind, set(question.label_names)
    given = (answer for record in records for answer in answers_of(record) if question.key in answer)
    used = list(dict.fromkeys(name for answer in given for name in kind.labels_in(answer)))
    return [name for name in order or _numbers_sorted(used) if name not in known]


def _numbers_sorted(labels: list[str]) -> list[str]:
    """Words follow them, in the file's order."""
    return sorted(labels, key=lambda name: math.inf if (number := as_number(name)) is None else number)


def _first_rows(
    result: Preview, project: Project, head: Path, options: ImportOptions
) -> tuple[list[Record | BadRow], Counter[str]]:
    rows: list[Record | BadRow] = []
    notes, is_book = Counter[str](), is_workbook(head)
    found = options.read(head, project, notes, most_rows=ROWS_READ if is_book else None)
    try:
        for row in islice(found, ROWS_READ + 1):
            rows.append(row)
    except FormatError as error:
        if isinstance(error, Doubt) or not (result.is_cut and rows):
            raise
    result.is_whole = len(rows) <= ROWS_READ and not result.is_cut and not (is_book and _is_long(head, options.sheet))
    # The last row of a cut file is broken by the cut.
    return rows[:-1] if result.is_cut and 1 < len(rows) <= ROWS_READ else rows[:ROWS_READ], notes


def _is_long(workbook: Path, name: str | None) -> bool:
    sheets = read_sheets(Source(workbook), preview=True)
    read = [sheet for sheet in sheets if sheet.name == name] or sheets
    return any(sum(1 for _ in sheet.rows(Counter())) >= PREVIEW_ROWS for sheet in read)
