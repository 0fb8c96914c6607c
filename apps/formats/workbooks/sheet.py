"""The sheets of a workbook as rows of text."""

import json
import shutil
import subprocess
import sys
import tempfile
import weakref
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import islice
from pathlib import Path

from apps.core import limits
from apps.formats.cells import Fault, Row
from apps.formats.records import EmptyFile, FormatError, tally
from apps.formats.source import HEAD_LINES, MAX_LINE, Source
from apps.formats.values import folded, listed, shown
from apps.formats.workbooks import DAMAGED, ENCRYPTED, TOO_LARGE, member_names

PREVIEW_ROWS = 5000
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"  # old Word files and encrypted workbooks have it too
_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_FAULTS = {
    "error": Fault("holds an error, such as #N/A or #NAME?, in place of a value", "error cells read as empty"),
    "uncalculated": Fault(
        "holds a formula without its result; open the workbook in a spreadsheet and save it again",
        "formulas without a result, read as empty",
    ),
    "rounded": Fault(
        "holds a number of over 15 digits, which Excel has rounded; format the column as text and fill it again",
        "numbers of over 15 digits, which Excel has rounded",
    ),
    "nul": Fault("holds a NUL, which cannot be stored", "cells with a NUL, read as empty"),
}
_previewed = ContextVar[dict[tuple[Path, bool], list["Sheet"]]]("previewed")


@contextmanager
def previewed_once() -> Iterator[None]:
    """Within this, readings of a workbook share one conversion. No copy of its texts outlives the block."""
    token = _previewed.set({})
    try:
        yield
    finally:
        _previewed.reset(token)


def is_workbook(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            if not (start := file.read(4)).startswith(b"PK"):
                return start == _XLS_SIGNATURE
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" in member_names(archive):
                return True
            with archive.open("mimetype") as member:
                return member.read(len(_ODS_TYPE)) == _ODS_TYPE
    except Exception:  # zipfile raises many kinds on a damaged file
        return False


def open_sheet(source: Source, name: str | None, *, discreet: bool = False, preview: bool = False) -> "Sheet | None":
    """The sheet with that name or number, or else the only one with data. None if the file is no workbook.

    With `discreet`, no message quotes the name of a sheet. With `preview`, only the first rows are read.
    """
    if not is_workbook(source.path):
        return None
    return choose_sheet(read_sheets(source, preview=preview), name, discreet=discreet)


def visible_sheets(sheets: list["Sheet"]) -> list["Sheet"]:
    """Those that hold data. Hidden ones count only if no other does."""
    filled = [each for each in sheets if not each.is_empty]
    return [each for each in filled if not each.is_hidden] or filled


def choose_sheet(sheets: list["Sheet"], name: str | None, *, discreet: bool = False) -> "Sheet":
    def choices(some: list[Sheet]) -> str:
        if discreet:
            return "number " + ", ".join(str(sheets.index(each) + 1) for each in some[:40])
        return listed(each.name for each in some)

    if name:
        named = [each for each in sheets if each.name == name]
        named += [each for each in sheets if folded(each.name) == folded(name)]
        named += [each for number, each in enumerate(sheets, 1) if str(number) == name.strip()]
        if not named:
            missing = "such sheet" if discreet else f"sheet {shown(name)}"
            raise FormatError(f"The workbook has no {missing}. It has {choices(sheets)}. Check --sheet.")
        if named[0].is_empty:
            raise FormatError("The sheet is empty. Check --sheet.")
        return named[0]
    if not (visible := visible_sheets(sheets)):
        raise EmptyFile("The workbook is empty.")
    if len(visible) > 1:
        raise FormatError(f"Several sheets hold data: {choices(visible)}. Choose one with --sheet, or hide the others.")
    visible[0].skipped_sheets = sum(not each.is_empty for each in sheets) - 1
    return visible[0]


def read_sheets(source: Source, *, preview: bool = False) -> list["Sheet"]:
    converted = _previewed.get({})
    # The whole workbook serves for a preview too.
    key = (source.given, preview and (source.given, False) not in converted)
    if key not in converted:
        converted[key] = _convert(source.path, PREVIEW_ROWS if preview else sys.maxsize)
    return converted[key]


def _convert(path: Path, most_rows: int) -> list["Sheet"]:
    with path.open("rb") as file:
        members = zipfile.ZipFile(file).infolist() if file.read(2) == b"PK" else []
    if sum(member.file_size for member in members) > limits.UNPACKED.bytes:
        raise FormatError(f"Unpacked, the workbook is larger than {limits.UNPACKED}.")
    folder = _TemporaryFolder()
    arguments = [path.absolute(), folder.path, most_rows, limits.WORKBOOK_MEMORY.bytes]
    command = [sys.executable, "-m", "apps.formats.workbooks.convert", *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, check=False)
    if done.returncode == DAMAGED:
        raise FormatError(
            "The file is a damaged workbook, or another kind of office document. "
            "Open it and save it again as xlsx, CSV or plain text."
        )
    if done.returncode == ENCRYPTED:
        raise FormatError("The workbook has a password. Save it without one.")
    if done.returncode == TOO_LARGE or b"memory allocation" in done.stderr:
        raise FormatError(
            f"Reading the workbook takes more memory than {limits.WORKBOOK_MEMORY}. "
            "Delete any stray cell far below or beside the table, or save the sheet as CSV."
        )
    done.check_returncode()
    return [Sheet(folder, **each) for each in json.loads(done.stdout)]


class _TemporaryFolder:
    """Deleted with the last sheet that refers to it."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="doubleread-")
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class Sheet:
    """Streams the rows that `convert` wrote."""

    def __init__(self, folder: _TemporaryFolder, name: str, is_hidden: bool, path: str) -> None:
        self._folder, self._path = folder, Path(path)
        self.name, self.is_hidden = name, is_hidden
        self.is_empty = not self._path.stat().st_size
        self.skipped_sheets = 0  # hidden ones that also hold data

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, in which the header is looked for."""
        head, size = [], 0
        for row in islice(self.rows(Counter()), HEAD_LINES):
            head.append(row)
            if (size := size + sum(map(len, row.cells))) > MAX_LINE // 10 and len(head) > 2:
                break
        return head

    def last_line_merged_with(self, line: int) -> int:
        merges = next(merges for number, _, _, merges, _ in self._converted() if number == line)
        return max([line, *(last_line for _, last_line, _ in merges)])

    def rows(self, notes: Counter[str], *, below: int = 0) -> Iterator[Row]:
        """The rows that are not empty, each up to its last filled cell. A cell merged downwards is in each row."""
        tally(notes, "hidden sheets not read", self.skipped_sheets)
        from_above: dict[int, tuple[int, str, Fault | None]] = {}  # by column: the last line, the text, the fault
        for line, cells, fault_names, merges, row_notes in self._converted():
            faults = {column: _FAULTS[name] for column, name in fault_names}
            from_above = {column: each for column, each in from_above.items() if each[0] >= line}
            for column, (_, text, fault) in from_above.items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
                if fault:
                    faults[column] = fault
                row_notes.append("merged cells repeated in a further row")
            for column, last_line, is_wide in merges:
                if column < len(cells):
                    from_above[column] = (last_line, cells[column], faults.get(column))
                    row_notes += ["cells merged across columns, read in the first only"] * is_wide
            if line > below:
                notes.update(row_notes)
                yield Row(line, cells, faults)

    def _converted(self) -> Iterator[list]:
        with self._path.open(encoding="utf-8") as file:
            while text := file.readline(MAX_LINE):
                if not text.endswith("\n"):
                    raise FormatError(f"A row of the workbook holds more than {MAX_LINE:,} characters.")
                yield json.loads(text)


def cell_name(line: int, column: int) -> str:
    """Such as B7."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    return xl_rowcol_to_cell(line - 1, column)
