"""JSON however it was saved: JSON Lines, an array, or whole documents one after another, indented or not."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from apps.formats import values
from apps.formats.records import BadRow, FormatError
from apps.formats.source import MARK_DAMAGE, UNSTORABLE, Source
from apps.formats.values import RowError

MAX_DOCUMENT = 500_000_000  # bytes; unlike JSON Lines, a document is held in memory
_OBJECTS_JUDGED = 200
_GAP = re.compile(r"[\s\ufeff\x1a]*")
_SKIMMER = json.JSONDecoder(parse_int=str)
_QUOTED = re.compile(r'^".*(?= holds a )|(?<=^the key )".*(?= appears twice)', re.DOTALL)


class Entry(NamedTuple):
    line: int
    value: Any
    place: str = ""  # within its array, since a whole array may be one line

    def bad(self, cause: object) -> BadRow:
        return BadRow(self.line, f"{self.place}{cause}")


def is_json(source: Source) -> bool:
    return bool(re.match(r'\s*(\{|\[\s*([\[\]{"]|$))', source.head[0].text))


def entries(source: Source, notes: Counter[str]) -> Iterator[Entry | BadRow]:
    """The values at the top of the file, with arrays there opened."""
    if _is_document(source):
        yield from _of_document(source)
        return
    for line in source.lines(notes):
        if line.fault:
            yield BadRow(line.number, line.fault)
        elif text := line.text.lstrip("\ufeff").strip():
            yield _parsed(text, line.number)


def first_objects(source: Source) -> list[dict[str, Any]]:
    """The file's first objects, by which a format is recognised. None if it is not JSON."""
    found: list[dict[str, Any]] = []
    # Whatever is wrong with the file is said by the format that reads it.
    with suppress(FormatError):
        if is_json(source):
            opening = islice(entries(source, Counter()), _OBJECTS_JUDGED)
            found.extend(each.value for each in opening if isinstance(each, Entry) and isinstance(each.value, dict))
    return found


def _is_document(source: Source) -> bool:
    first, *rest = (line.text.strip() for line in source.head if line.text.strip() or line.fault)
    if first.startswith("[") or ("}{" in first and not rest):
        return True
    return first.startswith("{") and not first.endswith("}") and not (rest and rest[0].startswith("{"))


def _parsed(text: str, line: int, place: str = "") -> Entry | BadRow:
    try:
        return Entry(line, values.parse_json(text), place)
    except RowError as error:
        cause = str(error)
        return BadRow(line, place + _QUOTED.sub("a string" if cause.startswith('"') else "of a value", cause))


def _of_document(source: Source) -> Iterator[Entry | BadRow]:
    if source.path.stat().st_size > MAX_DOCUMENT:
        raise FormatError("The file is too large to read as one JSON document. Convert it with jq -c '.[]'.")
    text = source.path.read_text(encoding=source.encoding.name, errors=MARK_DAMAGE)
    line, counted_to = 1, 0
    for start, end, place in _extents(text):
        line, counted_to = line + text.count("\n", counted_to, start), start
        if UNSTORABLE.search(text, start, end):
            yield BadRow(line, f"{place}a character is not valid {source.encoding.name.upper()}")
        else:
            yield _parsed(text[start:end], line, place)


def _extents(text: str) -> Iterator[tuple[int, int, str]]:
    at = 0
    try:
        while (at := _after_gap(text, at)) < len(text):
            if text[at] != "[":
                start, at = at, _SKIMMER.raw_decode(text, at)[1]
                yield start, at, ""
                continue
            at, number = _after_gap(text, at + 1), 0
            while not text.startswith("]", at):
                end, number = _SKIMMER.raw_decode(text, at)[1], number + 1
                yield at, end, f"entry {number}: "
                at = _after_gap(text, end)
                if text.startswith(",", at):
                    at = _after_gap(text, at + 1)
                elif not text.startswith("]", at):
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
            at += 1
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise FormatError(f"line {error.lineno}: not valid JSON: {cause} at character {error.colno}.") from None
    except RecursionError:
        raise FormatError(f"The file cannot be read: {values.TOO_DEEP}.") from None


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at
