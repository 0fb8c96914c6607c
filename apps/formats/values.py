"""Checks on single values, so that every format refuses the same things in the same words."""

import hashlib
import json
import math
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from apps.core import limits
from apps.formats.source import UNSTORABLE

MAX_ID = 200
MAX_NAME = 150
MAX_DEPTH = limits.NESTING.value
MAX_DIGITS = 1000
_LAST_SECOND = 253_402_300_799  # of the year 9999
TOO_DEEP = f"the JSON is nested more than {MAX_DEPTH} levels deep, the limit that {limits.NESTING.variable} sets"
REMARKS = ("```", "//", "/*")
NO_REMARKS = "JSON has no comments or Markdown fences; remove them"


class RowError(Exception):
    """Why one row cannot be read. The reader adds the line."""


def shown(value: Any) -> str:
    """A value as a message quotes it: short, on one line and safe to store."""
    text = json.dumps(value[:80] if isinstance(value, str) else value, ensure_ascii=False)
    text = UNSTORABLE.sub("\ufffd", text)
    return text if len(text) <= 60 else text[:57] + "..."


def listed(names: Iterable[str]) -> str:
    """Names from a file as a message quotes them, the first 40 only."""
    quoted = [shown(name) for name in names]
    return ", ".join(quoted[:40]) + (f" and {len(quoted) - 40} more" if len(quoted) > 40 else "")


def folded(name: str) -> str:
    """A column's or key's name without regard to case, stray spaces or the choice of space or underscore."""
    return "_".join(name.replace("\ufeff", "").split()).casefold()


def digest(*parts: object) -> str:
    """A short hash. Stored ids are derived from it, so it must never change."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()


def parse_json(text: str) -> Any:
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if text.startswith(REMARKS):
            raise RowError(NO_REMARKS) from None
        raise RowError(f"not valid JSON: {json_fault(error)} at character {error.pos + 1}") from None
    except RecursionError:
        raise RowError(TOO_DEEP) from None
    # The check is slow, and can fail only where there is a \u escape or deep nesting.
    if "\\u" in text or text.count("[") + text.count("{") > MAX_DEPTH:
        _check_storable(value, 1)
    return value


def json_fault(error: json.JSONDecodeError) -> str:
    if error.doc[error.pos : error.pos + 1] in ("}", "]") and error.doc[: error.pos].rstrip().endswith(","):
        return "a comma comes before the closing bracket"
    return error.msg.removesuffix(" at")


def _check_storable(value: Any, depth: int) -> None:
    if isinstance(value, str):
        if found := UNSTORABLE.search(value):
            kind = "a NUL" if found[0] == "\x00" else "a lone surrogate"
            raise RowError(f"{shown(value)} holds {kind} (\\u{ord(found[0]):04x}), which cannot be stored")
    elif isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise RowError(TOO_DEEP)
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_storable(part, depth + 1)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise RowError(f"the key {shown(key)} appears twice")
    return result


def _finite_float(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise RowError(f"{text[:30]} is not a finite number; write null for a missing value")
    return value


def _bounded_int(text: str) -> int:
    if len(text) > MAX_DIGITS:
        raise RowError(f"a number has more than {MAX_DIGITS} digits")
    return int(text)


_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique_keys, parse_float=_finite_float, parse_constant=_finite_float, parse_int=_bounded_int
)


def string(value: Any, what: str) -> str:
    if value is None:
        raise RowError(f"{what} is missing")
    if not isinstance(value, str):
        raise RowError(f"{what} must be a string, not {shown(value)}")
    return value


def filled(value: Any, what: str) -> str:
    if not string(value, what).strip():
        raise RowError(f"{what} is blank")
    return value


def name(value: Any, what: str, limit: int | None = None) -> str:
    """An id, a label or a person. Other tools number these, so an integer is taken with all its digits."""
    text = filled(str(int(value)) if _is_whole(value) else value, what)
    if limit and len(text) > limit:
        raise RowError(f"{what} is {len(text):,} characters long; the limit is {limit}")
    return text


def integer(value: Any, what: str) -> int:
    if value is None:
        raise RowError(f"{what} is missing")
    if not _is_whole(value):
        raise RowError(f"{what} must be an integer, not {shown(value)}")
    return int(value)


def _is_whole(value: Any) -> bool:
    """A data frame writes 12.0 for 12 once its column has a gap. A longer float may have lost digits."""
    return type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 1e15)


def extent(start: Any, end: Any, text: str, what: str) -> tuple[int, int]:
    """The offsets of a span or a mention, checked against its text. With no text, the import checks them later."""
    start, end = integer(start, f"the start of {what}"), integer(end, f"the end of {what}")
    if start >= end:
        raise RowError(f"{what} must start before it ends, but runs from {shown(start)} to {shown(end)}")
    if start < 0 or 0 < len(text) < end:
        raise RowError(f"{what}, {shown(start)} to {shown(end)}, lies outside the text of {len(text)} characters")
    return start, end


def score(value: Any, what: str) -> float | None:
    if value is None:
        return None
    if type(value) not in (int, float) or not abs(value) <= sys.float_info.max:
        raise RowError(f"{what} must be a finite number, not {shown(value)}")
    return float(value)


def version(value: Any, what: str) -> int | None:
    if value is None:
        return None
    if not 0 <= (number := integer(value, what)) < 2**31:
        raise RowError(f"{what} is out of range: {shown(value)}")
    return number


def boolean(value: Any, what: str) -> bool:
    if value is not None and not isinstance(value, bool):
        raise RowError(f"{what} must be true or false, not {shown(value)}")
    return bool(value)


def time(value: Any, what: str) -> str | None:
    if value is not None:
        try:
            datetime.fromisoformat(string(value, what))
        except ValueError:
            raise RowError(f"{what} must be ISO 8601, such as 2024-05-17T09:30:00Z, not {shown(value)}") from None
    return value


def unix_time(value: Any, what: str) -> str | None:
    """Seconds since 1970, converted to ISO 8601."""
    if (seconds := score(value, what)) is None:
        return None
    if not 0 <= seconds <= _LAST_SECOND:
        raise RowError(f"{what} must be seconds since 1970, not {shown(value)}")
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def choice(value: Any, what: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise RowError(f"{what} must be one of {listed(choices)}, not {shown(value)}")
    return value


def array(value: Any, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise RowError(f"{what} must be a list, not {shown(value)}")
    return value or []


def mappings(value: Any, what: str, each: str) -> list[dict[str, Any]]:
    return [mapping(one, each) for one in array(value, what)]


def mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise RowError(f"{what} must be a JSON object, not {shown(value)}")
    return value
