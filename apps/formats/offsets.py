"""Between code points, which Doubleread stores, and the UTF-16 units that JavaScript and Java tools count."""

import re
from bisect import bisect_left

CONVERTED = "spans whose offsets were converted from UTF-16 units"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Utf16:
    def __init__(self, text: str) -> None:
        self._points = [found.start() for found in _ASTRAL.finditer(text)]
        self._units = [at + before for before, at in enumerate(self._points)]

    @property
    def differs(self) -> bool:
        return bool(self._points)

    def unit(self, point: int) -> int:
        return point + bisect_left(self._points, point)

    def point(self, unit: int) -> int | None:
        """None where the offset falls inside a character."""
        before = bisect_left(self._units, unit)
        return None if before and self._units[before - 1] == unit - 1 else unit - before
