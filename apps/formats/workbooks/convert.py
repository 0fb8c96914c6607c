"""A program that converts each sheet of a workbook to a file of JSON lines, one per row.

calamine holds a whole sheet in memory, and aborts the process when memory runs out. A few kilobytes can ask for
gigabytes, with one far-away cell or one long string used in many cells. So it runs here, under a memory limit.
"""

import errno
import json
import resource
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from apps.formats.workbooks import DAMAGED, ENCRYPTED, TOO_LARGE, member_names
from apps.formats.workbooks.xlsx_details import SheetDetails, XlsxDetails, in_digit_format

UNCHECKED = "rows of xls or ods, in which an error such as #N/A is read as empty and 007 as 7 (save as xlsx to check)"


def convert(path: Path, folder: Path, most_rows: int) -> Iterator[dict[str, Any]]:
    """Write each sheet that holds data into `folder`, and yield a description of every sheet."""
    with path.open("rb") as file:
        archive = zipfile.ZipFile(path) if file.read(2) == b"PK" else None
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)  # given a path, it would trust the extension
    xlsx = XlsxDetails(archive) if archive and "xl/workbook.xml" in member_names(archive) else None
    for number, tab in enumerate(book.sheets_metadata):
        if tab.typ != SheetTypeEnum.WorkSheet:
            continue
        details = xlsx.of_sheet(tab.name, most_rows) if xlsx else SheetDetails(is_checked=False)
        target = folder / str(number)
        with target.open("w", encoding="utf-8") as output:
            output.writelines(_rows(book.get_sheet_by_index(number), details, most_rows))
        yield {"name": tab.name, "is_hidden": tab.visible != SheetVisibleEnum.Visible, "path": str(target)}


def _rows(sheet: CalamineSheet, details: SheetDetails, most_rows: int) -> Iterator[str]:
    """Each row that is not empty, as [line, cells, faults, merges, notes]."""
    merges: dict[int, list[tuple[int, int, bool]]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        merges.setdefault(top + 1, []).append((left, bottom + 1, left != right))
    # calamine leaves out the empty columns on the left, and its last row is the last with a value.
    margin, height = (sheet.start[1], sheet.end[0] + 1) if sheet.start and sheet.end else (0, 0)
    rows = chain(sheet.iter_rows() if height else (), repeat([]))
    for line, row in zip(range(1, max([height, *details.faults]) + 1), rows, strict=False):
        faults = details.faults.get(line, {})
        if row.count("") == len(row) and not faults:
            continue
        values = [""] * margin + row
        cells = [value if isinstance(value, str) else _as_text(value) for value in values]
        cells += [""] * (max(faults, default=-1) + 1 - len(cells))
        for column, digit_format in details.digit_formats.get(line, {}).items():
            if column < len(cells) and cells[column].isdecimal():
                cells[column] = in_digit_format(cells[column], digit_format)
        for column in faults:
            cells[column] = ""
        notes = ["hidden rows, read like any other"] * (line in details.hidden_rows)
        if not details.is_checked and any(value == "" or type(value) in (int, float) for value in row):
            notes.append(UNCHECKED)
        for column, value in enumerate(values):
            if isinstance(value, int | float) and abs(value) >= 1e15:
                faults[column] = "rounded"
            elif isinstance(value, date | time | timedelta):
                notes.append("dates and times read as ISO 8601")
            elif isinstance(value, str) and "\x00" in value:
                cells[column], faults[column] = "", "nul"
        while cells and not cells[-1] and len(cells) - 1 not in faults:
            cells.pop()
        if faults or any(map(str.strip, cells)):
            converted = [line, cells, list(faults.items()), merges.get(line, []), notes]
            yield json.dumps(converted, ensure_ascii=False) + "\n"
            if not (most_rows := most_rows - 1):
                return


def _as_text(value: float | date | time | timedelta) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        # Excel shows 15 digits, and stores the noise of binary fractions beyond them. Adding 0 turns -0 into 0.
        return f"{value:.14E}" if abs(value) >= 1e15 else f"{value + 0:.15g}"
    if isinstance(value, timedelta):
        seconds = round(abs(value.total_seconds()))
        return f"{'-' * (value.days < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if isinstance(value, datetime):
        return (value + timedelta(seconds=0.5)).isoformat(timespec="seconds")
    return value.isoformat(timespec="seconds") if isinstance(value, time) else value.isoformat()


def main(path: str, folder: str, most_rows: str, most_bytes: str) -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would leave the texts on disk
    with suppress(ValueError):  # macOS refuses it, and so does a system whose own limit is lower
        resource.setrlimit(resource.RLIMIT_AS, (int(most_bytes), int(most_bytes)))
    try:
        json.dump(list(convert(Path(path), Path(folder), int(most_rows))), sys.stdout)
    except PasswordError:
        return ENCRYPTED
    except BaseException as error:  # a panic in calamine is no Exception
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        return TOO_LARGE if isinstance(error, MemoryError) or "Cell limit" in str(error) else DAMAGED
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
