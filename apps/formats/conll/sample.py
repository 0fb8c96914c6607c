"""The first lines of a token file, as sentences of rows of cells."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from apps.formats.cells import join_row
from apps.formats.conll.dialect import TokenDialect, find_dialect
from apps.formats.conll.header import TOKEN, Header, find_header, is_named
from apps.formats.conll.tags import is_tag
from apps.formats.source import Line, Source
from apps.formats.table import cell_fault
from apps.formats.workbooks.sheet import Sheet

SAMPLE_LINES = 5000
SAMPLE_SIZE = 100_000  # characters
DOCSTART = "-DOCSTART-"
KEYED_COMMENT = re.compile(r"# ?(?:\w+:)?(\w[\w.]*(?: id)?) ?= ?(.*)", re.DOTALL)
FENCE = re.compile(r"```\w*\s*$")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Sample:
    dialect: TokenDialect
    header: Header | None
    titles: Sequence[str]  # of each column; none where the header does not fit them
    sentences: Sequence[Rows]  # as blank lines divide them

    @cached_property
    def rows(self) -> Rows:
        return [row for sentence in self.sentences for row in sentence]


def lines_of(source: Source | Sheet, notes: Counter[str]) -> Iterator[Line]:
    return _lines_of_sheet(source, notes) if isinstance(source, Sheet) else source.lines(notes)


def _lines_of_sheet(sheet: Sheet, notes: Counter[str]) -> Iterator[Line]:
    last = 0
    for row in sheet.rows(notes):
        if row.line > last + 1:
            yield Line(last + 1, "\n")
        bad, last = cell_fault(row, row.faults), row.line
        yield Line(row.line, join_row(row.cells), bad.cause if bad else None)


def take_sample(source: Source | Sheet, *, may_have_header: bool) -> Sample:
    lines, size = {}, 0
    for number, text, _ in islice(lines_of(source, Counter()), SAMPLE_LINES):
        if not (text.startswith(DOCSTART) or KEYED_COMMENT.match(text) or FENCE.match(text)):
            lines[number] = text[:SAMPLE_SIZE]
            if (size := size + len(text)) > SAMPLE_SIZE:
                break
    dialect = TokenDialect(",", quoted=True) if isinstance(source, Sheet) else find_dialect(list(lines.values()))
    whole = (Line(*each) for each in lines.items())
    split = (
        (line.number, dialect.split(line.text)) for line in (dialect.whole_rows(whole) if dialect.quoted else whole)
    )
    rows = [(number, cells) for number, cells in split if not _is_remark(cells)]
    header = find_header([row for row in rows if row[1]]) if may_have_header else None
    sentences: list[list[list[str]]] = [[]]
    for number, cells in rows:
        if not cells:
            sentences.append([])
        elif not header or (number > header.line and cells != header.cells):
            sentences[-1].append(cells)
    titles = _titles(header, sentences, dialect) if header else ()
    if titles and dialect.delimiter != " ":  # the empty cells at a row's end were dropped
        sentences = [[row + [""] * (len(titles) - len(row)) for row in sentence] for sentence in sentences]
    return Sample(dialect, header, titles, [sentence for sentence in sentences if sentence])


def _is_remark(cells: list[str]) -> bool:
    if not cells or not cells[0].startswith("#"):
        return False
    is_header = cells[0] == "#" and any(is_named(cell, TOKEN) for cell in cells[1:3]) and len(cells) <= 4
    return not is_header and not any(map(is_tag, cells[1:]))


def _titles(header: Header, sentences: Sequence[Rows], dialect: TokenDialect) -> Sequence[str]:
    widths = Counter(len(row) for sentence in sentences for row in sentence if len(row) > 1)
    width = widths.most_common(1)[0][0] if widths else len(header.cells)
    if len(header.cells) == width - 1 and any(is_named(cell, TOKEN) for cell in header.cells):
        numbers = (row[0].isdecimal() for sentence in sentences for row in sentence)
        return ["", *header.cells] if all(numbers) else ()  # R gives the column of row numbers no name
    is_named_table = dialect.delimiter != " " and (dialect.quoted or any(is_named(c, TOKEN) for c in header.cells))
    return header.cells if len(header.cells) == width or (len(header.cells) > width and is_named_table) else ()
