"""Converting offsets between code points, which Doubleread stores, and the UTF-16 units of JavaScript and Java."""

import re
from bisect import bisect_left
from collections.abc import Callable

from apps.core.extents import Extent

ToCodePoint = Callable[[int], int | None]  # None for an offset that falls inside a character

CONVERTED = "spans whose offsets were converted from UTF-16 units"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Utf16:
    def __init__(self, text: str) -> None:
        self._points = [found.start() for found in _ASTRAL.finditer(text)]
        self._units = [at + before for before, at in enumerate(self._points)]

    @property
    def differs(self) -> bool:
        return bool(self._points)

    def from_code_point(self, offset: int) -> int:
        return offset + bisect_left(self._points, offset)

    def to_code_point(self, offset: int) -> int | None:
        before = bisect_left(self._units, offset)
        return None if before and self._units[before - 1] == offset - 1 else offset - before


class Collapsed:
    """A text in which each match of a pattern counts as one character, as a browser counts a CRLF."""

    def __init__(self, text: str, pattern: str) -> None:
        self.text = re.sub(pattern, " ", text)
        self._places, self._lost = list[int](), [0]
        for found in re.finditer(pattern, text):
            self._places.append(found.start() - self._lost[-1])
            self._lost.append(self._lost[-1] + len(found[0]) - 1)

    def to_code_point(self, offset: int | None) -> int | None:
        return None if offset is None else offset + self._lost[bisect_left(self._places, offset)]


def extent_in(text: str, start: int, end: int, convert: ToCodePoint = int) -> Extent | None:
    """The offsets in code points, or None unless they lie within the text."""
    first, last = convert(start), convert(end)
    return (first, last) if first is not None and last is not None and 0 <= first <= last <= len(text) else None
