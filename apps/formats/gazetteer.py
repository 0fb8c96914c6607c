"""A gazetteer as a table: text,label[,mode][,context]."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from apps.formats import jsonl
from apps.formats.cells import Dialect, Row, join_row, split_rows
from apps.formats.columns import escape, unescape
from apps.formats.records import BadRow, FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.table import Table, cell_fault, find_header
from apps.formats.values import folded
from apps.formats.workbooks.sheet import Sheet, open_sheet

COLUMNS = ("text", "label", "mode", "context")
_NAMES = (("text", "name"), ("label", "type"), ("mode",), ("context", "context words"))
_OTHER_NAMES = (
    (*_NAMES[0], "entity", "entry", "term", "phrase", "pattern", "word", "token", "mention", "surface form"),
    (*_NAMES[1], "tag", "category", "class", "entity type", "ner"),
    *_NAMES[2:],
)
_KNOWN = [name for names in _NAMES[1:] for name in names]
_ADVICE = "A gazetteer has the columns text and label, and may have mode and context."


@dataclass(frozen=True, slots=True)
class EntryRow:
    text: str
    label: str = ""
    mode: str = ""
    context: str = ""
    line: int = field(default=0, compare=False)


def read(
    path: Path, *, encoding: str | None, notes: Counter[str], sheet: str | None = None
) -> Iterator[EntryRow | BadRow]:
    file = Source(path, encoding)
    source = open_sheet(file, sheet) or file
    if isinstance(source, Source) and jsonl.match(source, ReadOptions()):
        raise FormatError(f"The file appears to be JSON, and should be CSV. {_ADVICE}")
    named = _other_names(source) or _NAMES
    header = find_header(source, key=named[0], known=[*named[1], *_KNOWN], sure=True)
    if header and (header.has_key or set(map(folded, header.cells)) & set(map(folded, _KNOWN))):
        table = Table(source, key=named[0], known=[*named[1], *_KNOWN])
        places = [table.find(*names) for names in named]
        places[:2] = [table.require(COLUMNS[n], _ADVICE) if places[n] is None else places[n] for n in (0, 1)]
        notes["columns left out"] += len(table.columns) - sum(place is not None for place in places)
        rows = table.rows(notes, needed=places)
    else:
        notes["files with no header, read as text, label, mode and context"] += 1
        places, rows = [0, 1, 2, 3], _rows_without_header(source, notes)
    for row in rows:
        if isinstance(row, BadRow):
            yield row
        else:
            text, label, mode, context = ("" if at is None else unescape(row.cells[at].strip()) for at in places)
            yield EntryRow(text, label, mode, context, row.line)


def _other_names(source: Source | Sheet) -> tuple[tuple[str, ...], ...] | None:
    """Each of these could be an entry or a label, so they make a header only together."""
    header = find_header(source, key=_OTHER_NAMES[0], known=_OTHER_NAMES[1], sure=True)
    cells = set(map(folded, header.cells)) if header else set()
    return _OTHER_NAMES if all(cells & set(map(folded, names)) for names in _OTHER_NAMES[:2]) else None


def _rows_without_header(source: Source | Sheet, notes: Counter[str]) -> Iterator[Row | BadRow]:
    rows: Iterator[Row | BadRow]
    if isinstance(source, Sheet):
        rows = (cell_fault(row, row.faults) or row for row in source.rows(notes))
    else:
        delimiter = max("\t,;", key=lambda each: sum(each in line.text for line in source.head))
        rows = split_rows(source.lines(notes), Dialect(delimiter), notes)
    for row in rows:
        if isinstance(row, BadRow):
            yield row
        elif any(cell.strip() for cell in row.cells):
            fits = 2 <= len(row.cells) <= len(COLUMNS)
            yield Row(row.line, [*row.cells, "", ""]) if fits else BadRow(row.line, f"the row does not fit. {_ADVICE}")


def write(rows: Iterable[EntryRow]) -> Iterator[bytes]:
    yield join_row(COLUMNS).encode()
    for row in rows:
        yield join_row(map(escape, (row.text, row.label, row.mode, row.context))).encode()
