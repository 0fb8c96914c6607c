"""Rows of text as an xlsx workbook. Every cell is a string, so none can be a formula or lose digits."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, islice
from pathlib import Path
from typing import Any

from apps.formats.cells import MAX_COLUMNS
from apps.formats.records import FormatError

MAX_CELL = 32_767  # UTF-16 units
MAX_ROWS = 1_048_576
LEFT_OUT = f"items left out, with a cell over Excel's {MAX_CELL:,} characters"
FURTHER_SHEETS = "further sheets begun, since the one before was full"
_MAX_LISTED = 10_000


def write_workbook(header: Sequence[str], rows: Iterable[Sequence[str]], notes: Counter[str]) -> Iterator[bytes]:
    """A row's first cell is its id. A header that cannot be written is refused at once."""
    if len(header) > MAX_COLUMNS or not _fits(header):
        raise FormatError(f"A sheet holds {MAX_COLUMNS:,} columns of {MAX_CELL:,} characters. Export as jsonl.")
    return _workbook(header, rows, notes)


def _fits(cells: Sequence[str]) -> bool:
    return all(
        2 * len(cell) <= MAX_CELL or len(cell.encode("utf-16-le")) <= 2 * MAX_CELL for cell in filter(None, cells)
    )


def _workbook(header: Sequence[str], rows: Iterable[Sequence[str]], notes: Counter[str]) -> Iterator[bytes]:
    import xlsxwriter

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

    with tempfile.TemporaryDirectory(prefix="doubleread-") as folder:
        path, remaining = Path(folder, "export.xlsx"), rows_that_fit()
        with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
            _add_sheet(book, "Items", header, remaining)
            while row := next(remaining, None):
                notes[FURTHER_SHEETS] += 1
                _add_sheet(book, f"Items {len(book.worksheets()) + 1}", header, chain([row], remaining))
            if left_out:
                _add_sheet(book, "Left out", ["id", "why"], left_out)
        with path.open("rb") as file:
            while chunk := file.read(1 << 16):
                yield chunk


def _add_sheet(book: Any, name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Takes rows until the sheet is full."""
    # With the format Text (@), an id that is edited in Excel does not turn into a number.
    text, heading = book.add_format({"num_format": "@"}), book.add_format({"num_format": "@", "bold": True})
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    for column, title in enumerate(header):
        sheet.set_column(column, column, 80 if title in ("text", "why") else 20)
        sheet.write_string(0, column, title, heading)
    for line, cells in enumerate(islice(rows, MAX_ROWS - 1), 1):
        for column in compress(count(), cells):
            sheet.write_string(line, column, cells[column], text)
