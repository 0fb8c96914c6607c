"""CSV and workbooks, which have the same columns. xlsx, xls and ods are read, and xlsx is written."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from apps.formats.cells import join_row, quoted
from apps.formats.columns import escape
from apps.formats.columns.reader import KNOWN
from apps.formats.columns.writer import RowWriter
from apps.formats.format import Format, Match
from apps.formats.mapping.known_exports import KNOWN_EXPORTS
from apps.formats.mapping.sheets import choose_sheets, read_table
from apps.formats.records import BadRow, FormatError, Layout, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.table import find_header
from apps.formats.workbooks.sheet import is_workbook
from apps.formats.workbooks.writer import write_workbook


def _match_csv(source: Source, options: ReadOptions) -> Match:
    if options.header_line or options.header_rows is not None:
        return Match.CERTAIN
    named = options.column_names()
    header = find_header(source, key=[options.text_column or "text"], known=[*KNOWN, *named], sure=bool(named))
    if header is None:
        return Match.NO
    # A table with a title and no spaces in its cells could otherwise be taken for CoNLL.
    is_regular = header.dialect.delimiter in (",", ";") and set(map(len, header.sample)) == {len(header.cells)}
    is_named = all(cell.strip().isidentifier() for cell in header.cells if cell)
    is_known = header.has_key or any(export.fits(header.cells) for export in KNOWN_EXPORTS)
    return Match.CERTAIN if is_known or (is_regular and is_named) else Match.POSSIBLE


def _write_csv(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    writer = RowWriter(layout, notes)
    # The header needs no escaping: users' names follow a prefix, so they cannot start a formula.
    yield join_row(writer.header).encode()
    for record in records:
        yield (",".join(writer.cells(record, lambda cell: quoted(escape(cell)))) + "\r\n").encode()


CSV = Format(
    "csv",
    "CSV",
    "csv",
    "text/csv; charset=utf-8",
    _match_csv,
    read_table,
    _write_csv,
    keeps="A row per item, with a column per annotator.",
    loses="Loses comments, notes and times.",
    answer_keys=None,
)


def _match_workbook(source: Source, options: ReadOptions) -> Match:
    return Match.CERTAIN if is_workbook(source.path) else Match.NO


def _read_workbook(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if not is_workbook(source.path):
        raise FormatError("The file is not a workbook (xlsx, xls or ods). Leave out --format, or save it as xlsx.")
    yield from (row for _, row in choose_sheets(XLSX, source, options).rows(options, notes))


def _write_xlsx(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    writer = RowWriter(layout, notes)
    return write_workbook(writer.header, map(writer.cells, records), notes)


XLSX = replace(
    CSV,
    name="xlsx",
    title="Excel workbook",
    extension="xlsx",
    content_type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    match=_match_workbook,
    read=_read_workbook,
    write=_write_xlsx,
    keeps="The same table as CSV, with ids kept as text.",
)
