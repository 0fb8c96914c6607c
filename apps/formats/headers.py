"""A workbook's sheets, to choose among. Errors are ignored, since reading the file reports them."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from apps.formats.records import FormatError
from apps.formats.source import Source
from apps.formats.table import find_header
from apps.formats.workbooks.sheet import is_workbook, read_sheets


def sheets_of(path: Path, *, with_column: Collection[str] = ()) -> list[str]:
    """The names of the sheets that hold data, and a column with one of those names. Empty for any other file."""
    with suppress(FormatError, OSError):
        source = Source(path)
        found = (
            [each for each in read_sheets(source, preview=True) if not each.is_empty]
            if is_workbook(source.path)
            else []
        )
        if with_column:
            headers = {each: find_header(each, key=with_column, known=(), sure=True) for each in found}
            found = [each for each, header in headers.items() if header and header.has_key]
        return [each.name for each in found]
    return []
