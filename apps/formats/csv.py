"""CSV with commas, semicolons or tabs: a row per item, or a row per judgment."""

from collections import Counter
from collections.abc import Iterable, Iterator

from apps.formats.cells import join_row
from apps.formats.columns import escape
from apps.formats.columns.reader import known_columns, read_items
from apps.formats.columns.writer import RowWriter
from apps.formats.format import Format, Match, column_options
from apps.formats.records import Layout, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.table import find_header


def match(source: Source, options: ReadOptions) -> Match:
    sure = bool(column_options(options))
    header = find_header(source, key=[options.text_column or "text"], known=known_columns(options), sure=sure)
    if header is None:
        return Match.NO
    # A table with a title and no spaces in its cells could otherwise be taken for CoNLL.
    is_regular = header.dialect.delimiter in (",", ";") and set(map(len, header.sample)) == {len(header.cells)}
    is_named = all(cell.strip().isidentifier() for cell in header.cells if cell)
    return Match.CERTAIN if header.has_key or (is_regular and is_named) else Match.POSSIBLE


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    writer = RowWriter(layout, notes)
    # The header needs no escaping: users' names follow a prefix, so they cannot start a formula.
    yield join_row(writer.header).encode()
    for record in records:
        yield (",".join(writer.cells(record, _escaped)) + "\r\n").encode()


def _escaped(cell: str) -> str:
    return join_row([escape(cell)]).removesuffix("\r\n")


FORMAT = Format(
    "csv",
    "CSV",
    "csv",
    "text/csv; charset=utf-8",
    match,
    read_items,
    write,
    keeps="A row per item, with a column per annotator.",
    loses="Loses comments, notes and times.",
    answer_keys=None,
)
