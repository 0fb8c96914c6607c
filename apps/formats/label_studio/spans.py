"""Offsets of Label Studio's regions. Old versions count UTF-16 units, new ones code points; the quoted text tells."""

from collections import Counter
from typing import Any

from apps.formats import values
from apps.formats.offsets import CONVERTED, Extent, Utf16, extent_in
from apps.formats.values import RowError, shown


def is_quoted_from(region: Any, text: Any) -> bool:
    if not (isinstance(region, dict) and isinstance(text, str) and isinstance(region.get("text"), str)):
        return False
    return _plain(region["text"]).strip() in _plain(text)


def locate(regions: list[dict[str, Any]], text: str, notes: Counter[str]) -> list[Extent]:
    """Locate the regions of one answer. They were counted alike, so the clear ones decide for the others."""
    utf16 = Utf16(text)
    candidates = [_candidates(region, text, utf16) for region in regions]
    in_units = any(units and not points for points, units in candidates) and all(units for _, units in candidates)
    extents = []
    for region, (points, units) in zip(regions, candidates, strict=True):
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


def _candidates(region: dict[str, Any], text: str, utf16: Utf16) -> tuple[Extent | None, Extent | None]:
    """The extent if the offsets are code points, and if they are UTF-16 units. None where the quotation differs."""
    start = values.integer(region.get("start"), "the start of a span")
    end = values.integer(region.get("end"), "the end of a span")
    if start >= end:
        return None, None
    points, units = extent_in(text, start, end), extent_in(text, start, end, utf16.to_code_point)
    if not isinstance(quoted := region.get("text"), str):
        return points, units
    for form in (str, _plain, lambda words: _plain(words).strip()):
        fits = [each if each and form(text[slice(*each)]) == form(quoted) else None for each in (points, units)]
        if any(fits):
            return fits[0], fits[1]
    return None, None


def _plain(words: str) -> str:
    """The editor is_quoted_from a line break as a backslash and an n."""
    return words.replace("\\r", "\r").replace("\\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
