"""Rows of text as a workbook, sent as it is made. Every cell is a string, so none can be a formula or lose digits."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count
from typing import Any

from apps.formats.cells import MAX_COLUMNS
from apps.formats.records import FormatError
from apps.formats.workbooks.markup import escape
from apps.formats.workbooks.sheet import reference

MAX_CELL = 32_767  # UTF-16 units
MAX_ROWS = 1_048_576
LEFT_OUT = f"items left out, with a cell over Excel's {MAX_CELL:,} characters"
FURTHER_SHEETS = "further sheets begun, since the one before was full"
_MAX_SHEET_BYTES = 1_900_000_000  # beyond 2 GB a part needs Zip64, which Excel reads badly
_MOST_LISTED = 10_000
_OPENING = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _RELATIONS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
# The second and third styles have the format Text, so that editing an id in Excel does not make it a number.
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2">'
    '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    '<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


class _Outlet(io.RawIOBase):
    """Cannot seek, so zipfile never goes back to bytes that have been sent."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: Any) -> int:
        self.waiting += data
        return len(data)

    def take(self) -> bytes:
        taken, self.waiting = bytes(self.waiting), bytearray()
        return taken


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
    left_out: list[Sequence[str]] = []

    def fitting() -> Iterator[Sequence[str]]:
        for row in rows:
            if _fits(row):
                yield row
                continue
            # A text cut short would pass for the whole, and its offsets would point past the end.
            notes[LEFT_OUT] += 1
            if len(left_out) < _MOST_LISTED:
                left_out.append([row[0], f"A cell is over Excel's {MAX_CELL:,} characters. Export as CSV or JSONL."])

    outlet, names, waiting = _Outlet(), ["Items"], fitting()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED) as archive:
        yield from _sheet(archive, outlet, 1, header, waiting)
        while row := next(waiting, None):
            notes[FURTHER_SHEETS] += 1
            names.append(f"Items {len(names) + 1}")
            yield from _sheet(archive, outlet, len(names), header, chain([row], waiting))
        if left_out:
            names.append("Left out")
            yield from _sheet(archive, outlet, len(names), ["id", "why"], iter(left_out))
        for name, content in _other_parts(names).items():
            with archive.open(name, "w") as part:
                part.write((_OPENING + content).encode())
    yield outlet.take()


def _sheet(
    archive: zipfile.ZipFile, outlet: _Outlet, number: int, header: Sequence[str], rows: Iterator[Sequence[str]]
) -> Iterator[bytes]:
    """Takes rows until the sheet is full."""
    widths = "".join(
        f'<col min="{at}" max="{at}" width="{80 if name in ("text", "why") else 20}" customWidth="1"/>'
        for at, name in enumerate(header, 1)
    )
    opening = (
        f'{_OPENING}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"<cols>{widths}</cols><sheetData>"
    )
    with archive.open(f"xl/worksheets/sheet{number}.xml", "w") as part:
        size = part.write(opening.encode())
        for line, cells in enumerate(chain([header], rows), 1):
            size += part.write(_row(line, cells).encode())
            if outlet.waiting:
                yield outlet.take()
            if line == MAX_ROWS or size > _MAX_SHEET_BYTES:
                break
        part.write(b"</sheetData></worksheet>")


def _row(line: int, cells: Sequence[str]) -> str:
    written = "".join(
        f'<c r="{reference(line, at)}" s="{2 if line == 1 else 1}" t="inlineStr">'
        f'<is><t xml:space="preserve">{escape(cells[at])}</t></is></c>'
        for at in compress(count(), cells)
    )
    return f'<row r="{line}">{written}</row>'


def _other_parts(names: list[str]) -> dict[str, str]:
    parts = [(f"worksheets/sheet{n}.xml", "worksheet") for n in range(1, len(names) + 1)] + [("styles.xml", "styles")]
    types = "".join(
        f'<Override PartName="/xl/{part}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in [("workbook.xml", "sheet.main"), *parts]
    )
    sheets = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>' for n, name in enumerate(names, 1))
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": _relations([("xl/workbook.xml", "officeDocument")]),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relations(parts),
        "xl/styles.xml": _STYLES,
    }


def _relations(parts: list[tuple[str, str]]) -> str:
    each = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATIONS}/{kind}" Target="{part}"/>'
        for n, (part, kind) in enumerate(parts, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{each}</Relationships>'
