"""Rows of text as an xlsx workbook, sent as it is made. Every cell is a string, so none is a formula or loses digits.

XlsxWriter makes every part but the sheets. For those it takes twice as long, visits every empty cell, and sends
nothing before the last row.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import chain, compress, count

from apps.formats.cells import MAX_COLUMNS
from apps.formats.packing import zipped
from apps.formats.records import FormatError
from apps.formats.workbooks.sheet import cell_name

MAX_CELL = 32_767  # UTF-16 units
MAX_ROWS = 1_048_576
LEFT_OUT = f"items left out, with a cell over Excel's {MAX_CELL:,} characters"
FURTHER_SHEETS = "further sheets begun, since the one before was full"
_MAX_LISTED = 10_000
_MAX_SHEET_BYTES = 1_900_000_000  # beyond 2 GB a part needs Zip64, which Excel reads badly
# Excel writes these as _xHHHH_. An XML parser would refuse them, or turn a carriage return into a line feed.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_workbook(header: Sequence[str], rows: Iterable[Sequence[str]], notes: Counter[str]) -> Iterator[bytes]:
    """A row's first cell is its id. A header that cannot be written is refused at once."""
    if len(header) > MAX_COLUMNS or not _fits(header):
        raise FormatError(f"A sheet holds {MAX_COLUMNS:,} columns of {MAX_CELL:,} characters. Export as jsonl.")
    return zipped(_parts(header, rows, notes))


def _fits(cells: Sequence[str]) -> bool:
    return all(
        2 * len(cell) <= MAX_CELL or len(cell.encode("utf-16-le")) <= 2 * MAX_CELL for cell in filter(None, cells)
    )


def _parts(
    header: Sequence[str], rows: Iterable[Sequence[str]], notes: Counter[str]
) -> Iterator[tuple[str, bytes | Iterator[bytes]]]:
    left_out: list[Sequence[str]] = []

    def rows_that_fit() -> Iterator[Sequence[str]]:
        for row in rows:
            if _fits(row):
                yield row
                continue
            # A text cut short would pass for the whole, and its offsets would point past the end.
            notes[LEFT_OUT] += 1
            if len(left_out) < _MAX_LISTED:
                left_out.append([row[0], f"A cell is over Excel's {MAX_CELL:,} characters. Export as CSV or JSONL."])

    names, remaining = ["Items"], rows_that_fit()
    yield "xl/worksheets/sheet1.xml", _sheet(header, remaining)
    while row := next(remaining, None):
        notes[FURTHER_SHEETS] += 1
        names.append(f"Items {len(names) + 1}")
        yield f"xl/worksheets/sheet{len(names)}.xml", _sheet(header, chain([row], remaining))
    if left_out:
        names.append("Left out")
        yield f"xl/worksheets/sheet{len(names)}.xml", _sheet(["id", "why"], left_out)
    with zipfile.ZipFile(_empty_workbook(names)) as book:
        yield from ((name, book.read(name)) for name in book.namelist() if not name.startswith("xl/worksheets/"))


def _empty_workbook(sheet_names: list[str]) -> io.BytesIO:
    """Style 1 is a cell's and style 2 a heading's. Both are Text (@), so an id edited in Excel stays text."""
    import xlsxwriter

    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        first, *_ = map(book.add_worksheet, sheet_names)
        for line, is_bold in enumerate((False, True)):
            first.write_blank(line, 0, None, book.add_format({"num_format": "@", "bold": is_bold}))
    return content


def _sheet(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[bytes]:
    """Takes rows until the sheet is full."""
    widths = "".join(
        f'<col min="{at}" max="{at}" width="{80 if name in ("text", "why") else 20}" customWidth="1"/>'
        for at, name in enumerate(header, 1)
    )
    yield (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetViews>'
        '<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        f"</sheetView></sheetViews><cols>{widths}</cols><sheetData>"
    ).encode()
    letters, size = [cell_name(1, column)[:-1] for column in range(len(header))], 0
    for line, cells in enumerate(chain([header], rows), 1):
        written = "".join(
            f'<c r="{letters[at]}{line}" s="{2 if line == 1 else 1}" t="inlineStr">{_string(cells[at])}</c>'
            for at in compress(count(), cells)
        )
        yield (row := f'<row r="{line}">{written}</row>'.encode())
        if line == MAX_ROWS or (size := size + len(row)) > _MAX_SHEET_BYTES:
            break
    yield b"</sheetData></worksheet>"


def _string(text: str) -> str:
    escaped = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    return f'<is><t xml:space="preserve">{escaped}</t></is>'
