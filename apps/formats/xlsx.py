"""A workbook, with the same columns as CSV. xlsx, xls and ods are read, and xlsx is written."""

from collections import Counter
from collections.abc import Iterable, Iterator

from apps.formats.columns.reader import read_items
from apps.formats.columns.writer import RowWriter
from apps.formats.format import Format, Match
from apps.formats.records import BadRow, FormatError, Layout, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.workbooks.sheet import is_workbook, open_sheet
from apps.formats.workbooks.writer import write_workbook

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def match(source: Source, options: ReadOptions) -> Match:
    return Match.CERTAIN if is_workbook(source.path) else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if (sheet := open_sheet(source, options.sheet, preview=bool(options.most_rows))) is None:
        raise FormatError("The file is not a workbook (xlsx, xls or ods). Leave out --format, or save it as xlsx.")
    yield from read_items(sheet, options, notes)


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    writer = RowWriter(layout, notes)
    return write_workbook(writer.header, map(writer.cells, records), notes)


FORMAT = Format(
    "xlsx",
    "Excel workbook",
    "xlsx",
    CONTENT_TYPE,
    match,
    read,
    write,
    keeps="The same table as CSV, with ids kept as text.",
    loses="Loses comments, notes and times.",
    answer_keys=None,
)
