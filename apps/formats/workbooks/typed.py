"""A cell that holds a number, as the text that its author meant."""

import math
import re
from datetime import datetime, timedelta
from typing import NamedTuple

from apps.formats.cells import Fault

ROUNDED = Fault(
    "holds a number of over 15 digits, which Excel has rounded; format the column as text and fill it again",
    "numbers of over 15 digits, which Excel has rounded",
)
NO_DATE = Fault("is formatted as a date, but holds none", "cells formatted as dates, read as numbers")
_BUILT_IN_DATES = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)}
_BUILT_IN_TIMES = {*range(18, 22), *range(32, 36), 45, 46, 47}
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)
_PICTURE = re.compile(r'(?:[0 ()/+-]|"[^"0]*"|\\[^0])+')
_DAY = 86_400


class Style(NamedTuple):
    kind: str = "number"  # or date, time, picture
    picture: str = ""  # such as 000-0000, where each 0 shows a digit


def style(number: int, code: str | None) -> Style:
    """`code` is the number format's own, where the workbook spells it out."""
    if code is None:
        return Style("date" if number in _BUILT_IN_DATES else "time" if number in _BUILT_IN_TIMES else "number")
    bare = _LITERAL.sub("", code).partition(";")[0].lower().replace("general", "")
    if re.search("[dy]", bare) or ("m" in bare and not re.search("[hs]", bare)):
        return Style("date")
    if re.search("[hs]", bare):
        return Style("time")
    first = re.sub(r"\[[^\]]*\]", "", code).partition(";")[0]
    if bare.count("0") > 1 and _PICTURE.fullmatch(first):
        return Style("picture", _LITERAL.sub(lambda found: found[1] or found[2] or "", first).strip())
    return Style()


def as_text(written: str, style: Style, *, from_1904: bool) -> tuple[str, Fault | None]:
    """Raises ValueError for what is no number."""
    if not math.isfinite(number := float(written)):
        raise ValueError(written)
    if abs(number) >= 1e15:
        return f"{number:.14E}", ROUNDED
    # Excel shows 15 digits, and stores the noise of binary fractions beyond them.
    plain = f"{number + 0:.15g}"
    if style.kind == "picture" and number >= 0 and number.is_integer():
        return _in_picture(plain, style.picture), None
    if style.kind not in ("date", "time"):
        return plain, None
    if not 0 <= number < 2_950_000:
        return plain, NO_DATE
    seconds = round(number * _DAY)
    if style.kind == "time" and number < 10_000:  # above it, a whole date of which only the time is shown
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}", None
    # Excel counts a 29 February 1900.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if number < 60 else 30)
    moment = start + timedelta(seconds=seconds)
    return moment.isoformat() if seconds % _DAY else moment.date().isoformat(), None


def _in_picture(digits: str, picture: str) -> str:
    places = picture.count("0")
    digits = digits.zfill(places)
    shown = iter([digits[: len(digits) - places + 1], *digits[len(digits) - places + 1 :]])
    return re.sub("0", lambda _: next(shown), picture)
