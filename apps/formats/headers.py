"""A file's columns and sheets, for the upload page's menus. Errors are ignored, since the preview reports them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from apps.formats import documents, registry
from apps.formats.columns.reader import KNOWN
from apps.formats.format import best_match, column_options
from apps.formats.records import FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.table import find_header
from apps.formats.workbooks.sheet import Sheet, is_workbook, open_sheet, read_sheets

_MAX_COLUMNS_LISTED = 1000


def columns_of(path: Path, options: ReadOptions) -> list[str]:
    """The names of the columns or JSON keys, in the file's order. Empty where the format has none."""
    with suppress(FormatError, OSError):
        source = Source(path, options.encoding)
        if sheet := open_sheet(source, options.sheet, preview=True):
            return _of_table(sheet, options, sure=True)
        if objects := documents.first_objects(source):
            # A task of Label Studio keeps its columns under "data".
            rows = [each["data"] if isinstance(each.get("data"), dict) else each for each in objects]
            return _distinct(key for row in rows for key in row)
        formats = [each for each in registry.FORMATS if each.fits(options.answer_key)]
        if best_match(formats, source, options)[0].name == "csv":
            return _of_table(source, options, sure=bool(column_options(options)))
    return []


def sheets_of(path: Path) -> list[str]:
    """The names of a workbook's sheets that hold data. Empty for any other file."""
    with suppress(FormatError, OSError):
        source = Source(path)
        if is_workbook(source.path):
            return [sheet.name for sheet in read_sheets(source, preview=True) if not sheet.is_empty]
    return []


def _of_table(source: Source | Sheet, options: ReadOptions, *, sure: bool) -> list[str]:
    header = find_header(
        source, key=[options.text_column or "text"], known=[*KNOWN, *options.column_names()], sure=sure
    )
    if header is None:
        return []
    return _distinct(
        cell.strip() or f"column {at + 1}"
        for at, cell in enumerate(header.cells)
        if cell.strip() or any(at < len(row) and row[at].strip() for row in header.sample)
    )


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))[:_MAX_COLUMNS_LISTED]
