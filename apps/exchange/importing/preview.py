"""A file's first rows, taken through the import's own reading and checks. Nothing is written."""

from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from apps.core.errors import Refused
from apps.exchange.importing import reading
from apps.exchange.importing.annotators import Annotators, identify
from apps.exchange.importing.head import head_of
from apps.exchange.importing.options import COLUMN_OPTIONS, ImportOptions
from apps.exchange.importing.spool import Spool
from apps.formats import headers, registry
from apps.formats.records import BadRow, FormatError, Record
from apps.formats.values import folded
from apps.formats.workbooks.sheet import previewed_once
from apps.people.models import User
from apps.projects.models import Project

ROWS_READ = 200
ITEMS_SHOWN = 8
BAD_ROWS_SHOWN = 8
_TEXT_NAMES = ("sentence", "tweet", "comment", "content", "body", "message", "post", "review", "utterance", "document")
_MOST_BUFFERED = 2000  # rows, by a reader that must group rows before it can yield an item
_ROWS_FOR_A_GUESS = 20
_SHEETS_FOR_A_GUESS = 5


@dataclass
class Preview:
    options: ImportOptions  # with any guess in it, and without columns that the file lacks
    columns: list[str]
    sheets: list[str]
    is_cut: bool = False  # only the file's head was read
    is_guessed: bool = False  # whether the text column is a guess
    is_sheet_guessed: bool = False
    format: str = ""
    problem: str = ""  # why the file cannot be read at all
    records: list[Record] = field(default_factory=list)
    rows: int = 0
    items: int = 0
    is_whole: bool = False  # the file has no more rows than were read
    annotators: list[str] = field(default_factory=list)
    people: Annotators = field(default_factory=Annotators)
    new_labels: list[str] = field(default_factory=list)
    bad_count: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[tuple[str, int]] = field(default_factory=list)

    @property
    def format_title(self) -> str:
        return registry.READABLE[self.format].title if self.format else ""

    @property
    def has_answers(self) -> bool:
        """Also true if there are bad rows, since a wrong label is a common cause."""
        named = self.options.label_column or self.options.annotator_column or self.options.annotator_columns
        found = any(not record.is_bare for record in self.records)
        return bool(named or found or self.options.ignore_answers or self.bad_count or self.problem)

    def asks_for(self, flag: str) -> bool:
        """Whether any of the reader's messages names this option."""
        said = (self.problem, *(row.cause for row in self.bad_rows), *(note for note, _ in self.notes))
        return any(flag in each for each in said)


def preview(actor: User, project: Project, path: Path, options: ImportOptions) -> Preview:
    with head_of(path) as head, previewed_once():
        sheets = headers.sheets_of(head)
        result = _preview_with(actor, project, head, options, sheets, is_cut=head != path)
        if len(sheets) > 1 and not options.sheet and result.asks_for("--sheet"):
            # A workbook often holds its roster or its codebook too.
            tried = (replace(options, sheet=sheet) for sheet in sheets[:_SHEETS_FOR_A_GUESS])
            likely = (each for each in tried if any(map(_is_named_like_text, _columns(project, head, each))))
            options = next(likely, replace(options, sheet=sheets[0]))
            result = replace(_preview_with(actor, project, head, options, sheets, is_cut=False), is_sheet_guessed=True)
        lacks_text = result.asks_for("--text-column") and not result.items and not result.options.text_column
        if lacks_text and (guess := _guess_text_column(project, head, result)):
            result = replace(result, options=replace(result.options, text_column=guess), is_guessed=True, problem="")
            _read(result, actor, project, head)
    return result


def _columns(project: Project, path: Path, options: ImportOptions) -> list[str]:
    return headers.columns_of(path, options.for_reader(project.question))


def _preview_with(
    actor: User, project: Project, path: Path, options: ImportOptions, sheets: list[str], *, is_cut: bool
) -> Preview:
    columns = _columns(project, path, options)
    if columns:
        # Columns that were chosen for another sheet or encoding may not exist in this one.
        missing: dict[str, Any] = {name: None for name in COLUMN_OPTIONS if getattr(options, name) not in columns}
        present = [each for each in options.annotator_columns if each in columns]
        options = replace(options, annotator_columns=present, **missing)
    result = Preview(options, columns, sheets, is_cut=is_cut)
    _read(result, actor, project, path)
    return result


def _read(result: Preview, actor: User, project: Project, path: Path) -> None:
    # A sample of the first rows would not be the file's sample.
    options, kind = replace(result.options, sample=None), project.question.kind
    with closing(Spool()) as spool:
        try:
            result.format = options.format or registry.detect(path, options.for_reader(project.question))
            rows, notes = _first_rows(project, path, options, is_cut=result.is_cut)
            tally = reading.read_rows(spool, project, lambda notes: rows, options)
        except (FormatError, Refused) as error:
            result.problem = str(error)
            return
        result.people = identify(actor, project, spool, options)
        records = [record for chunk in spool.chunks() for record in chunk]
    parts = [part for record in records for part in reading.answered_parts(record)]
    used = dict.fromkeys(name for part in parts for name in kind.labels_in(part.answer))
    result.records, result.items, result.rows = records[:ITEMS_SHOWN], len(records), len(rows)
    result.is_whole = len(rows) < ROWS_READ and not result.is_cut
    result.annotators = list(dict.fromkeys(each.annotator for record in records for each in record.annotations))
    result.new_labels = [name for name in used if name not in project.question.label_names]
    result.bad_count = tally.bad_count
    result.bad_rows = sorted(tally.bad_rows, key=lambda row: row.line)[:BAD_ROWS_SHOWN]
    result.notes = list((notes + tally.notes).items())


def _first_rows(
    project: Project, path: Path, options: ImportOptions, *, is_cut: bool
) -> tuple[list[Record | BadRow], Counter[str]]:
    rows: list[Record | BadRow] = []
    notes = Counter[str]()
    try:
        for row in islice(options.read(path, project.question, notes, most_rows=_MOST_BUFFERED), ROWS_READ):
            rows.append(row)
    except FormatError:
        if not (is_cut and rows):
            raise
    # The last row of a cut file is broken by the cut.
    return rows[:-1] if is_cut and 1 < len(rows) < ROWS_READ else rows, notes


def _guess_text_column(project: Project, path: Path, result: Preview) -> str | None:
    """The column with the most words. One named like a text, such as “sentence”, counts three times."""
    taken = {result.options.id_column, result.options.label_column, result.options.annotator_column}
    free = [name for name in result.columns if name not in taken and name not in result.options.annotator_columns]
    # Read with any column as the text, the others come as metadata.
    for first in sorted(free, key=lambda name: not _is_named_like_text(name))[:5]:
        options, words = replace(result.options, text_column=first), Counter[str]()
        with suppress(FormatError):
            rows = options.read(path, project.question, Counter(), most_rows=_MOST_BUFFERED)
            for row in islice(rows, _ROWS_FOR_A_GUESS):
                if isinstance(row, Record):
                    cells = {**row.meta, first: row.text}
                    words.update({name: _weight(name, cells[name]) for name in free if name in cells})
        if words:
            return words.most_common(1)[0][0]
    return None


def _weight(column: str, cell: object) -> int:
    text = cell[:2000] if isinstance(cell, str) else ""
    # By letters too, for scripts without spaces.
    return (len(text.split()) + sum(map(str.isalpha, text)) // 6) * (3 if _is_named_like_text(column) else 1)


def _is_named_like_text(column: str) -> bool:
    name = folded(column)
    return name in _TEXT_NAMES or name.endswith("text")
