"""Where a region lies. Old versions count UTF-16 units and new ones code points, and only its quoted text tells."""

from collections import Counter
from typing import Any

from apps.formats import values
from apps.formats.offsets import CONVERTED, Utf16
from apps.formats.values import RowError, shown

Extent = tuple[int, int]


def quotes(region: Any, text: Any) -> bool:
    if not (isinstance(region, dict) and isinstance(text, str) and isinstance(region.get("text"), str)):
        return False
    return _plain(region["text"]).strip() in _plain(text)


def locate(regions: list[dict[str, Any]], text: str, notes: Counter[str]) -> list[Extent]:
    """The regions of one answer, which were made together: one that fits either count follows the others."""
    utf16 = Utf16(text)
    readings = [_readings(region, text, utf16) for region in regions]
    in_units = any(units and not points for points, units in readings) and all(units for _, units in readings)
    extents = []
    for region, (points, units) in zip(regions, readings, strict=True):
        if (extent := units if in_units else points or units) is None:
            start, end = values.extent(region["start"], region["end"], text, "a span")
            raise RowError(
                f"the span {start} to {end} should read {shown(region['text'])}, but the text there is "
                f"{shown(text[start:end])}. If the text is under another key, name that with --text-column"
            )
        if extent != points:
            notes[CONVERTED] += 1
        elif units and units != points and not isinstance(region.get("text"), str):
            notes["spans after an emoji with no text to check them by, read as code points"] += 1
        extents.append(extent)
    return extents


def _readings(region: dict[str, Any], text: str, utf16: Utf16) -> tuple[Extent | None, Extent | None]:
    """The extent as code points and as UTF-16 units, each only if the quoted text bears it out."""
    start = values.integer(region.get("start"), "the start of a span")
    end = values.integer(region.get("end"), "the end of a span")
    points, units = _inside(start, end, text), _inside(utf16.point(start), utf16.point(end), text)
    if not isinstance(quoted := region.get("text"), str):
        return points, units
    for form in (str, _plain, lambda words: _plain(words).strip()):
        fits = [each if each and form(text[slice(*each)]) == form(quoted) else None for each in (points, units)]
        if any(fits):
            return fits[0], fits[1]
    return None, None


def _inside(start: int | None, end: int | None, text: str) -> Extent | None:
    return (start, end) if start is not None and end is not None and 0 <= start < end <= len(text) else None


def _plain(words: str) -> str:
    """The editor quotes a line break as a backslash and an n."""
    return words.replace("\\r", "\r").replace("\\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
