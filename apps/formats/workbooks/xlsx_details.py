"""What calamine does not report about the cells of an xlsx file, read from its XML.

Without this, #N/A would be read as an empty cell, a formula with no saved result as 0, and the id 00007 as 7.
"""

import io
import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from functools import cache
from xml.etree.ElementTree import Element, fromstring, iterparse

from apps.formats.workbooks import member_names

# A number format such as 00000 or "A-"000-0000, where each 0 shows a digit and the rest is literal text.
_DIGIT_FORMAT = re.compile(r'(?:[0 ()/+-]|"[^"0]*"|\\[^0])+')
# A sheet with none of these has no formula, error or hidden row, and need not be parsed.
_SIGNS = (b"<f", b":f", b't="e"', b'hidden="1"', b'hidden="true"')


@dataclass
class SheetDetails:
    """By line, then by column."""

    faults: dict[int, dict[int, str]] = field(default_factory=dict)
    digit_formats: dict[int, dict[int, str]] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    is_checked: bool = True  # not for xls and ods


class XlsxDetails:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._zip, self._names = archive, member_names(archive)
        book = fromstring(self._read("workbook.xml"))
        parts = {link.get("Id"): link.get("Target", "") for link in fromstring(self._read("_rels/workbook.xml.rels"))}
        self._sheet_parts = {
            sheet.get("name"): next(parts[to] for key, to in sheet.items() if key.endswith("}id"))
            for sheet in book.iterfind("{*}sheets/{*}sheet")
        }
        self._never_calculated = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
        self._digit_formats = _digit_formats(self._read("styles.xml")) if "xl/styles.xml" in self._names else {}

    def _read(self, part: str) -> bytes:
        return self._zip.read(self._names[posixpath.normpath(posixpath.join("/xl", part)).lstrip("/").lower()])

    def of_sheet(self, name: str, most_rows: int) -> SheetDetails:
        """Stops after `most_rows` rows that hold something."""
        xml, details, line = self._read(self._sheet_parts[name]), SheetDetails(), 0
        if not self._digit_formats and not any(sign in xml for sign in _SIGNS):
            return details
        for row in (element for _, element in iterparse(io.BytesIO(xml)) if element.tag.endswith("}row")):
            line, column = int(row.get("r", line + 1)), -1
            if row.get("hidden") in ("1", "true"):
                details.hidden_rows.add(line)
            for cell in row:
                column = _column(cell.attrib["r"].rstrip("0123456789")) if "r" in cell.attrib else column + 1
                if fault := self._fault(cell):
                    details.faults.setdefault(line, {})[column] = fault
                elif cell.get("t", "n") == "n" and (digit_format := self._digit_formats.get(cell.get("s", "0"))):
                    details.digit_formats.setdefault(line, {})[column] = digit_format
            if not (most_rows := most_rows - any(map(len, row))):
                break
            row.clear()
        return details

    def _fault(self, cell: Element) -> str | None:
        kind, namespace = cell.get("t", "n"), cell.tag.removesuffix("c")
        if cell.find(namespace + "f") is not None and kind != "inlineStr":
            # A program that cannot calculate saves no result, or saves 0 and asks for a calculation on opening.
            result = cell.findtext(namespace + "v")
            if result is None or (kind == "n" and (not result or (result == "0" and self._never_calculated))):
                return "uncalculated"
        return "error" if kind == "e" else None


def _digit_formats(xml: bytes) -> dict[str, str]:
    """By the style number that a cell gives as `s`."""
    styles, formats = fromstring(xml), {}
    for each in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = re.sub(r"\[[^\]]*\]", "", each.get("formatCode", "")[:255]).partition(";")[0]
        if code.count("0") > 1 and _DIGIT_FORMAT.fullmatch(code):
            formats[each.get("numFmtId")] = re.sub(r'"|\\(.)', r"\1", code).strip()
    used = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): formats[each] for number, each in enumerate(used) if each in formats}


def in_digit_format(digits: str, digit_format: str) -> str:
    """12345 in 000-0000 is 001-2345. Digits beyond the format's places go into its first place."""
    places = digit_format.count("0")
    digits = digits.zfill(places)
    first = len(digits) - places + 1
    filling = iter([digits[:first], *digits[first:]])
    return re.sub("0", lambda _: next(filling), digit_format)


@cache
def _column(letters: str) -> int:
    return sum(26**power * (ord(letter) - ord("A") + 1) for power, letter in enumerate(reversed(letters))) - 1
