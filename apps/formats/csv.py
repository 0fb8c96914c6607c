"""CSV with commas, semicolons or tabs: a row per item, or a row per judgment."""

from collections import Counter
from collections.abc import Iterable, Iterator

from apps.formats.cells import join_row
from apps.formats.columns import KNOWN, RowReader, RowWriter, escape
from apps.formats.format import Format, Match, column_options
from apps.formats.records import BadRow, Layout, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.table import Table, find_header
from apps.formats.values import RowError


def match(source: Source, options: ReadOptions) -> Match:
    sure = bool(column_options(options))
    header = find_header(source, key=[options.text_column or "text"], known=_known(options), sure=sure)
    if header is None:
        return Match.NO
    return Match.CERTAIN if header.has_key else Match.POSSIBLE


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    table = Table(source, key=[options.text_column or "text"], known=_known(options))
    reader = RowReader(table, options)
    for row in table.rows(notes):
        try:
            yield row if isinstance(row, BadRow) else reader.record(row, notes)
        except RowError as error:
            yield BadRow(row.line, str(error))


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    writer = RowWriter(layout, notes)
    # Names from users come after a prefix in the header, so no cell of it can start a formula.
    yield join_row(writer.header).encode()
    for record in records:
        yield join_row(map(escape, writer.cells(record))).encode()


def _known(options: ReadOptions) -> list[str]:
    return [*KNOWN, "text", *(name for _, name in column_options(options))]


FORMAT = Format("csv", "CSV", "csv", "text/csv; charset=utf-8", match, read, write)
