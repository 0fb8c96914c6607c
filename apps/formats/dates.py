"""Dates as people and spreadsheets write them. No message quotes one, since it may come from a private post."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from apps.formats.records import FormatError
from apps.formats.values import RowError

ORDERS = {"dmy": "day first", "mdy": "month first"}
_MAX_LENGTH = 100
_UNIX_TIME = re.compile(r"\d{9,10}([.,]\d+)?|\d{12,13}|1\d{15}|1\d{18}")  # seconds, or smaller units
# What programs write for "no date": the first and last days that they can hold, and zeros.
_NO_DATE = re.compile(r"(0000-\d\d-\d\d|0001-01-01|9999-12-31)([T ][\d:.,+Z -]*(UTC)?)?")
_ZONE_NAME = re.compile(
    r"(?<=[-+]\d\d:\d\d)\[[^\]]+\]$|(?<=Z)\[[^\]]+\]$|(?<=[-+]\d{4}) \([^)]+\)$"
)  # after its offset
_LEAP_SECOND = re.compile(r"(?<=\d\d:\d\d:)60")
_UNITS = (1, 1e3, 1e6, 1e9)
_DAY_COUNT = re.compile(r"\d{5}([.,]\d+)?")
_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?![\d:])")
# dateutil guesses the order of any other numbers, as in 010224.
_ORDER_IS_CLEAR = re.compile(r"^\d{4}[-/.]|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC")


class Dates:
    """Reads one file's dates. `all_dates` is called only when a date could have its day or its month first."""

    def __init__(self, order: str | None = None, all_dates: Callable[[], Iterable[Any]] = tuple) -> None:
        if order and order not in ORDERS:
            raise FormatError("--date-order is dmy (day first) or mdy (month first).")
        self._order, self._all_dates = order, all_dates

    def read(self, value: Any, what: str) -> datetime | None:
        """In UTC. A time with no zone is taken to be UTC. Raises RowError."""
        if value is None or not (text := " ".join(str(value).upper().split())) or _NO_DATE.fullmatch(text):
            return None
        with suppress(ValueError, ArithmeticError):
            found = self._parse(text, what)
            # A far-off year counts only where it is written out: otherwise it comes from a misreading.
            if 1900 < found.year < 9000 or re.search(rf"(?<![\d.:+]){found.year:04}(?!\d)", text):
                return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        if _DAY_COUNT.fullmatch(text):
            raise RowError(f"{what} looks like a spreadsheet's count of days; format its column as a date, or ISO 8601")
        raise RowError(f"{what} cannot be read as a date; write it as ISO 8601, such as 2024-05-17T09:30:00Z")

    def _parse(self, text: str, what: str) -> datetime:
        if len(text) > _MAX_LENGTH:
            raise ValueError
        if _UNIX_TIME.fullmatch(text):
            seconds = float(text.replace(",", "."))
            return datetime.fromtimestamp(next(each for unit in _UNITS if (each := seconds / unit) < 1e11), UTC)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if (plain := _LEAP_SECOND.sub("59", _ZONE_NAME.sub("", text))) != text:
            return self._parse(plain, what)
        if numeric := _YEAR_LAST.search(text):
            first, second, year = numeric.groups()
            is_day_first = self._order_for(int(first), int(second), what) == "dmy"
            return _with_dateutil(text.replace(numeric[0], f"{first}/{second}/{year}"), is_day_first)
        if _ORDER_IS_CLEAR.search(text):
            return _with_dateutil(text, is_day_first=False)
        raise ValueError

    def _order_for(self, first: int, second: int, what: str) -> str:
        if min(first, second) > 12 or max(first, second) > 31:
            raise ValueError
        own = _only_order(first, second)
        if own and self._order and own != self._order:
            raise RowError(f"{what} has its {ORDERS[own]}, but --date-order says {self._order}")
        if order := own or self._order or ("dmy" if first == second else self._order_of_file):
            return order
        raise RowError(
            f"{what} could have its day or its month first, and the file's other dates do not settle it; "
            "give --date-order dmy or mdy, or write ISO 8601"
        )

    @cached_property
    def _order_of_file(self) -> str | None:
        found = (_YEAR_LAST.search(str(each)) for each in self._all_dates())
        orders = {_only_order(int(each[1]), int(each[2])) for each in found if each} - {None}
        return orders.pop() if len(orders) == 1 else None


def _only_order(first: int, second: int) -> str | None:
    return "dmy" if second <= 12 < first <= 31 else "mdy" if first <= 12 < second <= 31 else None


def _with_dateutil(text: str, is_day_first: bool) -> datetime:
    from dateutil.parser import parse

    # dateutil reads GMT+2 as two hours behind, as POSIX does, and the M of P.M. as a zone.
    text = re.sub(r"(UTC|GMT)(?=[-+])", "", text).replace(".M.", "M").replace(".M", "M")
    found = parse(text, default=datetime(1, 1, 1), dayfirst=is_day_first, tzinfos=_offset)
    # It fills in a missing day or month from the default, which a second default reveals.
    if 1 in (found.day, found.month):
        again = parse(text, default=datetime(1, 3, 3), dayfirst=is_day_first, tzinfos=_offset)
        if again != found:
            raise ValueError
    # It puts a two-digit year within 50 years of today. Ours run from 1969 to 2068, whenever the file is read.
    if found.year > 1 and str(found.year) not in text:
        return found.replace(year=1969 + (found.year - 1969) % 100)
    return found


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """A zone's name alone is refused: CST is in both America and China."""
    if zone and seconds is None:
        raise ValueError
    return seconds
