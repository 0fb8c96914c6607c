"""Dates as people and spreadsheets spell them. No message quotes one, since posts are read through here too."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

from apps.formats.records import FormatError
from apps.formats.values import RowError

ORDERS = {"dmy": "day first", "mdy": "month first"}
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split()  # noqa: SIM905
_LONGEST = 80
_UNIX = re.compile(r"\d{9,10}([.,]\d+)?|\d{12,13}")
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_MAIL = re.compile(r"(?=.*\b\d{4}\b).*\b[A-Z]{3}\b.* \d\d:\d\d(:\d\d)? ?(GMT|UTC|[+-]\d{4})( \d{4})?")
_CLOCK = (
    r"(?:(?:T|,? |,? AT )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[AP])\.?M\.?)? ?(?:Z|UTC|GMT)?(?P<zone>[+-]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY, _YEAR = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? )?", r"(?P<year>\d{4}|\d\d)"
_DAY, _NAME = r"(?P<day>\d\d?)(?:ST|ND|RD|TH|\.)?", r"(?P<name>[A-Z]{3,9})\.?"
_YEAR_LAST = re.compile(rf"(?P<first>\d\d?)[-/.] ?(?P<next>\d\d?)[-/.] ?{_YEAR}{_CLOCK}")
_SPELLINGS = (
    re.compile(rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_CLOCK}"),
    re.compile(rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}{_CLOCK}"),
    re.compile(rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}{_CLOCK}"),
    re.compile(rf"{_WEEKDAY}{_NAME} {_DAY}{_CLOCK} {_YEAR}"),
    _YEAR_LAST,
)


class Dates:
    """Reads one file's dates. `others` gives them all, and is called only once a date could be either way round."""

    def __init__(self, order: str | None = None, others: Callable[[], Iterable[Any]] = tuple) -> None:
        if order and order not in ORDERS:
            raise FormatError("--date-order is dmy (day first) or mdy (month first).")
        self._order, self._others = order, others

    def read(self, value: Any, what: str) -> datetime | None:
        """In UTC, which is also what a time with no zone is taken for. Raises RowError."""
        if value is None or not (written := _tidied(value)):
            return None
        with suppress(ValueError, OverflowError):
            found = self._parsed(written, what)
            if 1900 < found.year < 9000:
                return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        if _SERIAL.fullmatch(written):
            raise RowError(f"{what} looks like a spreadsheet's count of days; format its column as a date, or ISO 8601")
        raise RowError(f"{what} cannot be read as a date; write it as ISO 8601, such as 2024-05-17T09:30:00Z")

    def _parsed(self, written: str, what: str) -> datetime:
        if len(written) > _LONGEST:
            raise ValueError
        if _UNIX.fullmatch(written):
            seconds = float(written.replace(",", "."))
            return datetime.fromtimestamp(seconds / 1000 if seconds >= 1e11 else seconds, UTC)
        with suppress(ValueError):
            return datetime.fromisoformat(written)
        for spelling in _SPELLINGS:
            if found := spelling.fullmatch(written):
                parts = {key: each for key, each in found.groupdict().items() if each}
                day, month = self._day_and_month(parts, what)
                return datetime.fromisoformat(f"{_year(parts['year'])}-{month:02}-{day:02}T{_clock(parts)}")
        if _MAIL.fullmatch(written):
            return parsedate_to_datetime(written)
        raise ValueError

    def _day_and_month(self, parts: dict[str, str], what: str) -> tuple[int, int]:
        if "name" in parts:
            return int(parts["day"]), [month.startswith(parts["name"]) for month in _MONTHS].index(True) + 1
        if "month" in parts:
            return int(parts["day"]), int(parts["month"])
        first, second = int(parts["first"]), int(parts["next"])
        own = _order_shown(first, second)
        if own and self._order and own != self._order:
            raise RowError(f"{what} has its {ORDERS[own]}, but --date-order says {self._order}")
        order = own or self._order or ("dmy" if first == second else self._order_of_others)
        if not order:
            raise RowError(
                f"{what} could have its day or its month first, and the file's other dates do not settle it; "
                "give --date-order dmy or mdy, or write ISO 8601"
            )
        return (first, second) if order == "dmy" else (second, first)

    @cached_property
    def _order_of_others(self) -> str | None:
        found = (_YEAR_LAST.fullmatch(_tidied(each)) for each in self._others())
        orders = {_order_shown(int(each["first"]), int(each["next"])) for each in found if each} - {None}
        return orders.pop() if len(orders) == 1 else None


def _tidied(value: Any) -> str:
    return " ".join(str(value).upper().split())


def _order_shown(first: int, second: int) -> str | None:
    return "dmy" if second <= 12 < first <= 31 else "mdy" if first <= 12 < second <= 31 else None


def _year(written: str) -> str:
    """Two digits are read as POSIX does."""
    return written if len(written) == 4 else ("19" if int(written) >= 69 else "20") + written


def _clock(parts: dict[str, str]) -> str:
    hour = int(parts.get("hour", 0))
    if "half" in parts:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + 12 * (parts["half"] == "P")
    return f"{hour:02}:{parts.get('minute', '00')}:{parts.get('second', '00')}{parts.get('zone', '')}"
