"""JSON however it was saved: JSON Lines, an array, or whole documents one after another, indented or not."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary, ref

from apps.formats import values
from apps.formats.encoding import ADVICE
from apps.formats.json_stream import CHUNK, Cursor
from apps.formats.records import BadRow, EmptyFile, FormatError
from apps.formats.source import UNSTORABLE, Source
from apps.formats.values import RowError, folded, shown

WRAPPERS = ("data", "items", "rows", "records", "examples", "tasks", "results", "documents")
_SHARED = ("id", "meta", "version")  # keys that a wrapper may have as well as its items
_OBJECTS_JUDGED = 200
_CHARACTERS_JUDGED = 1_000_000
_QUOTED = re.compile(r'^".*(?= holds a )|(?<=^the key )".*(?= appears twice)', re.DOTALL)


class Entry(NamedTuple):
    line: int
    value: Any
    place: str = ""  # within its array, since a whole array may be one line

    def bad(self, cause: object) -> BadRow:
        return BadRow(self.line, f"{self.place}{cause}")


def is_json(source: Source) -> bool:
    return bool(re.match(r'\{|\[\s*([\[\]{"]|$)', _opening(source).lines[0]))


def is_array(source: Source) -> bool:
    """Unlike `source.head`, this does not read a long first line to its end."""
    return _opening(source).lines[0].startswith("[")


def entries(source: Source, notes: Counter[str], *, items: bool = False) -> Iterator[Entry | BadRow]:
    """The values at the top of the file, with arrays there opened.

    `items` is for a file of items: a wrapper such as {"data": [...]} is opened too, and a message may quote the file.
    """
    return _Reader(source, notes, items).entries()


def first_objects(source: Source) -> list[dict[str, Any]]:
    """The file's first items, by which a format is recognised; none if it is not JSON. Shared, so not to be changed."""
    return _opening(source).objects


class _Opening:
    """What the start of a file says about it, worked out once for all the formats that ask."""

    def __init__(self, source: Source) -> None:
        self._source = ref(source)  # a strong one would keep its own key in _OPENINGS alive

    @property
    def source(self) -> Source:
        return cast(Source, self._source())

    @cached_property
    def lines(self) -> list[str]:
        """Those that are not blank. The last may be cut short."""
        with self.source.opened() as file:
            while (text := file.read(CHUNK)) and not text.lstrip("\ufeff").strip():
                pass
            text += file.read(CHUNK)
        if lines := [bare for line in text.split("\n") if (bare := line.strip("\ufeff\x1a").strip())]:
            return lines
        raise EmptyFile("The file is empty.")

    @cached_property
    def is_document(self) -> bool:
        first, *rest = self.lines
        if not first.startswith("{"):
            return first.startswith("[")
        with suppress(FormatError), self.source.opened() as file:
            cursor = Cursor(file)
            cursor.peek()
            line = cursor.line
            cursor.value()
            return cursor.line > line or (cursor.peek() == "{" and cursor.line == line and not rest)
        # After a faulty line of JSON Lines, reading can go on.
        return bool(rest) and not first.endswith("}") and not rest[0].startswith("{")

    @cached_property
    def wrapper(self) -> tuple[str, frozenset[str]] | None:
        """The key of the list that the first object wraps, and the keys that would make it an item instead."""
        outer, list_key, item_keys = set[str](), None, frozenset[str]()
        with suppress(FormatError, RecursionError), self.source.opened() as file:
            cursor = Cursor(file)
            for key in cursor.members():
                outer.add(folded(key))
                if list_key or folded(key) not in WRAPPERS or cursor.peek() != "[":
                    cursor.value()
                else:
                    for number in cursor.elements():
                        text = cursor.value()
                        if number == 1 and text.startswith("{"):
                            inner = map(folded, json.loads(text, parse_int=str, strict=False))
                            list_key, item_keys = key, frozenset({"text", "tokens", *inner} - {*_SHARED, folded(key)})
                        if cursor.passed > _CHARACTERS_JUDGED:
                            break
                if cursor.passed > _CHARACTERS_JUDGED:
                    break
        return (list_key, item_keys) if list_key and not outer & item_keys else None

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        # Whatever is wrong with the file is said by the format that reads it.
        with suppress(FormatError):
            if is_json(self.source) or 2 * sum(line.startswith('{"') for line in self.lines) >= len(self.lines):
                opening = _Reader(self.source, Counter(), items=True, stop=_CHARACTERS_JUDGED).entries()
                for each in islice(opening, _OBJECTS_JUDGED):
                    if isinstance(each, Entry) and isinstance(each.value, dict):
                        found.append(each.value)
        return found


_OPENINGS = WeakKeyDictionary[Source, _Opening]()


def _opening(source: Source) -> _Opening:
    if source not in _OPENINGS:
        _OPENINGS[source] = _Opening(source)
    return _OPENINGS[source]


class _Reader:
    def __init__(self, source: Source, notes: Counter[str], items: bool, stop: float = math.inf) -> None:
        self.source, self.notes, self.items = source, notes, items
        self.stop = stop  # in characters

    def entries(self) -> Iterator[Entry | BadRow]:
        opening = _opening(self.source)
        wrapper = opening.wrapper if self.items else None
        if not wrapper and not opening.is_document:
            yield from self._of_lines()
            return
        with self.source.opened() as file:
            cursor = Cursor(file)
            for place in _places(cursor, wrapper, self.notes):
                yield self._next(cursor, place)
                if cursor.passed > self.stop:
                    return

    def _of_lines(self) -> Iterator[Entry | BadRow]:
        passed = 0
        for line in self.source.lines(self.notes):
            if line.fault:
                yield BadRow(line.number, line.fault)
            elif text := line.text.lstrip("\ufeff").strip():  # files joined end to end each bring a byte-order mark
                yield self._parsed(text, line.number)
            if (passed := passed + len(line.text)) > self.stop:
                return

    def _next(self, cursor: Cursor, place: str) -> Entry | BadRow:
        line, text, encoding = cursor.line, cursor.value(), self.source.encoding
        if found := UNSTORABLE.search(text):
            fault = f"not valid {encoding.name.upper()}; mend it, {ADVICE}"
            return BadRow(line, f"{place}a character is {fault if ord(found[0]) else 'a NUL, which cannot be stored'}")
        if encoding.is_guess and not text.isascii():
            self.notes[encoding.note("entries")] += 1
        return self._parsed(text, line, place)

    def _parsed(self, text: str, line: int, place: str = "") -> Entry | BadRow:
        try:
            return Entry(line, values.parse_json(text), place)
        except RowError as error:
            cause = str(error)
            if not self.items:
                cause = _QUOTED.sub("a string" if cause.startswith('"') else "of a value", cause)
            return BadRow(line, place + cause)


def _places(cursor: Cursor, wrapper: tuple[str, frozenset[str]] | None, notes: Counter[str]) -> Iterator[str]:
    """Stop the cursor before each entry."""
    while mark := cursor.peek():
        if mark == "[":
            yield from (f"entry {number}: " for number in cursor.elements())
        elif wrapper:
            yield from _wrapped(cursor, *wrapper, notes)
        else:
            yield ""


def _wrapped(cursor: Cursor, list_key: str, item_keys: frozenset[str], notes: Counter[str]) -> Iterator[str]:
    for key in cursor.members():
        if key == list_key:
            yield from (f"entry {number}: " for number in cursor.elements())
        elif folded(key) in item_keys:
            raise FormatError(
                f"line {cursor.line}: the file has {shown(key)} beside the list {shown(list_key)}, so either could "
                f"hold the items. Save the list alone, or give {shown(list_key)} another name."
            )
        else:
            cursor.value()
            notes["values beside the list of items not kept"] += 1
