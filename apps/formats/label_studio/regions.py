"""Where a region lies in the text. Versions and browsers count offsets differently, and the quoted text tells how."""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

from apps.formats import values
from apps.formats.objects import JsonRow
from apps.formats.offsets import CONVERTED, Collapsed, Extent, ToCodePoint, Utf16, extent_in
from apps.formats.quotations import contrasted, visible
from apps.formats.values import RowError

_COLLAPSED = {
    "\r\n": "spans whose offsets counted a CRLF as one character, converted",
    r"\s{2,}": "spans whose offsets counted several spaces as one, converted",
}
_STALE = "spans that quote more or less than they cover, read by their offsets"


class _Fit(IntEnum):
    """Of the quotation to the text at the offsets, the best first."""

    EXACT = 0
    RESPACED = 1
    TRIMMED = 2
    STALE = 3  # the editor widens a selection to whole words, or lets it be resized, and keeps the first quotation
    STALE_WITHIN_A_WORD = 4
    NONE = 9


def is_quoted_from(region: Any, text: Any) -> bool:
    if not (isinstance(region, dict) and isinstance(text, str) and isinstance(region.get("text"), str)):
        return False
    return region["text"] in text or _letters(region["text"]) in _letters(text)


def locate(regions: list[JsonRow], text: str, notes: Counter[str]) -> list[Extent]:
    """The regions of one answer. All were counted alike, so the clear ones decide for the others."""
    given = [
        (values.integer(each.get("start"), "the start of a span"), values.integer(each.get("end"), "the end of a span"))
        for each in regions
    ]
    quotations = [each.get("text") for each in regions]
    pairs = list(zip(given, quotations, strict=True))
    if all(0 <= start < end <= len(text) and text[start:end] == quoted for (start, end), quoted in pairs):
        return given
    ways = []
    for note, convert in _ways_to_count(text):
        extents = [extent_in(text, start, end, convert) if start < end else None for start, end in given]
        fits = [_fit(text, extent, quoted) for extent, quoted in zip(extents, quotations, strict=True)]
        ways.append([(fit, extent, note) for fit, extent in zip(fits, extents, strict=True)])
    ways.sort(key=lambda way: sum(fit for fit, _, _ in way))
    located = []
    for (offsets, quoted), readings in zip(pairs, zip(*ways, strict=True), strict=True):
        fit, extent, note = min(readings, key=lambda reading: reading[0])
        if fit is _Fit.NONE or extent is None:
            raise _misfit(text, offsets, quoted)
        if fit >= _Fit.STALE:
            notes[_STALE] += 1
        if extent != offsets:
            notes[note] += 1
        elif not isinstance(quoted, str) and any(
            other not in (None, extent) for _, other, how in readings if how == CONVERTED
        ):
            notes["spans after an emoji with no text to check them by, read as code points"] += 1
        located.append(extent)
    return located


def _ways_to_count(text: str) -> Iterator[tuple[str, ToCodePoint]]:
    """Each with its note, the likeliest first."""
    yield "", int
    if has_emoji := (utf16 := Utf16(text)).differs:
        yield CONVERTED, utf16.to_code_point
    for pattern, note in _COLLAPSED.items():
        if len((collapsed := Collapsed(text, pattern)).text) < len(text):
            yield note, collapsed.to_code_point
            if has_emoji:
                yield note, _from_units(collapsed)


def _from_units(collapsed: Collapsed) -> ToCodePoint:
    utf16 = Utf16(collapsed.text)
    return lambda offset: collapsed.to_code_point(utf16.to_code_point(offset))


def _fit(text: str, extent: Extent | None, quoted: Any) -> _Fit:
    if extent is None:
        return _Fit.NONE
    start, end = extent
    if not isinstance(quoted, str) or quoted == (covered := text[start:end]):
        return _Fit.EXACT
    said, there = _letters(quoted), _letters(covered)
    if said == there:
        return _Fit.RESPACED if _edge_spaces(quoted) == _edge_spaces(covered) else _Fit.TRIMMED
    around = text[max(end - len(quoted), 0) : start + len(quoted)]
    if said in there or (there and len(quoted) > len(covered) and quoted in around):
        cuts_a_word = any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in extent)
        return _Fit.STALE_WITHIN_A_WORD if cuts_a_word else _Fit.STALE
    return _Fit.NONE


def _unescaped(words: str) -> str:
    """The editor quotes a line break as a backslash and an n."""
    return words.replace("\\r", "\r").replace("\\n", "\n")


def _letters(words: str) -> str:
    return visible(_unescaped(words))


def _edge_spaces(words: str) -> tuple[bool, bool]:
    words = _unescaped(words)
    return words[:1].isspace(), words[-1:].isspace()


def _misfit(text: str, offsets: Extent, quoted: Any) -> RowError:
    start, end = values.extent(*offsets, text, "a span")
    said, there, detail = contrasted(*(" ".join(_unescaped(each).split()) for each in (quoted, text[start:end])))
    return RowError(
        f"the span {start} to {end} should read {said}, but the text there is {there}{detail}. "
        "If the text is under another key, name that with --text-column"
    )
