"""JSON however it was saved: JSON Lines, an array, or whole documents one after another, indented or not."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from apps.formats import values
from apps.formats.encoding import ADVICE
from apps.formats.json_stream import CHUNK, Cursor
from apps.formats.records import BadRow, EmptyFile, FormatError
from apps.formats.source import UNSTORABLE, Source
from apps.formats.values import RowError, folded, shown

T = TypeVar("T")

WRAPPERS = ("data", "items", "rows", "records", "examples", "tasks", "results", "documents")
_SHARED_KEYS = ("id", "meta", "version")  # which a wrapper may have as well as its items
_SAMPLE_OBJECTS = 200
_SAMPLE_CHARACTERS = 1_000_000
_QUOTED = re.compile(r'^".*(?= holds a )|(?<=^the key )".*(?= appears twice)', re.DOTALL)  # in parse_json's errors


class JsonEntry(NamedTuple):
    line: int
    value: Any
    place: str = ""  # such as "entry 3: ", since a whole array may be on one line

    def bad(self, cause: object) -> BadRow:
        return BadRow(self.line, f"{self.place}{cause}")


class _Wrapper(NamedTuple):
    """An object around the list of items, such as {"data": [...]}."""

    list_key: str
    item_keys: frozenset[str]  # with one of these beside the list, the object could itself be an item


def _once_per_source(function: Callable[[Source], T]) -> Callable[[Source], T]:
    """Caches the result, since every JSON format asks the same questions about the start of a file."""
    results = WeakKeyDictionary[Source, T]()  # functools.cache would keep the source's temporary files
    return lambda source: results[source] if source in results else results.setdefault(source, function(source))


def is_json(source: Source) -> bool:
    return bool(re.match(r'\{|\[\s*([\[\]{"]|$)', _first_lines(source)[0]))


def is_array(source: Source) -> bool:
    return _first_lines(source)[0].startswith("[")


@_once_per_source
def first_objects(source: Source) -> list[dict[str, Any]]:
    """The first items, by which a format is recognised; none if the file is not JSON. Callers must not change them."""
    found = []
    with suppress(FormatError):  # the format that reads the file reports it
        lines = _first_lines(source)
        if is_json(source) or 2 * sum(line.startswith('{"') for line in lines) >= len(lines):
            for each in islice(entries(source, Counter(), items=True, stop=_SAMPLE_CHARACTERS), _SAMPLE_OBJECTS):
                if isinstance(each, JsonEntry) and isinstance(each.value, dict):
                    found.append(each.value)
    return found


def entries(
    source: Source, notes: Counter[str], *, items: bool = False, stop: float = math.inf
) -> Iterator[JsonEntry | BadRow]:
    """Each top-level value, or each element of a top-level array, until `stop` characters have been read.

    `items` says that the file holds items to annotate: a list under a key such as "data" is then read too, and errors
    may quote the file. Account review leaves it off, since its errors must not show names or posts.
    """
    wrapper = _wrapper(source) if items else None
    in_lines = not wrapper and _is_json_lines(source)
    for each in _lines(source, notes, stop) if in_lines else _values(source, wrapper, notes, stop):
        if isinstance(each, BadRow):
            yield each
            continue
        line, text, place = each
        try:
            yield JsonEntry(line, values.parse_json(text), place)
        except RowError as error:
            cause = str(error)
            if not items:
                cause = _QUOTED.sub("a string" if cause.startswith('"') else "of a value", cause)
            yield BadRow(line, place + cause)


def _lines(source: Source, notes: Counter[str], stop: float) -> Iterator[tuple[int, str, str] | BadRow]:
    """The line, text and place of each entry of JSON Lines."""
    passed = 0
    for line in source.lines(notes):
        if line.fault:
            yield BadRow(line.number, line.fault)
        elif text := line.text.lstrip("\ufeff").strip():  # files joined end to end each bring a byte-order mark
            yield line.number, text, ""
        if (passed := passed + len(line.text)) > stop:
            return


def _values(
    source: Source, wrapper: _Wrapper | None, notes: Counter[str], stop: float
) -> Iterator[tuple[int, str, str] | BadRow]:
    """The line, text and place of each entry of any other JSON."""
    encoding = source.encoding
    with source.opened() as file:
        cursor = Cursor(file)
        for place in _places(cursor, wrapper, notes):
            line, text = cursor.line, cursor.value()
            if found := UNSTORABLE.search(text):
                fault = f"not valid {encoding.name.upper()}; mend it, {ADVICE}"
                fault = "a NUL, which cannot be stored" if found[0] == "\0" else fault
                yield BadRow(line, f"{place}a character is {fault}")
            else:
                if encoding.is_guess and not text.isascii():
                    notes[encoding.note("entries")] += 1
                yield line, text, place
            if cursor.passed > stop:
                return


def _places(cursor: Cursor, wrapper: _Wrapper | None, notes: Counter[str]) -> Iterator[str]:
    """Move the cursor to the start of each entry, and yield its `JsonEntry.place`."""
    while mark := cursor.peek():
        if mark == "[":
            yield from (f"entry {number}: " for number in cursor.elements())
        elif not wrapper:
            yield ""
        else:
            for key in cursor.members():
                if key == wrapper.list_key:
                    yield from (f"entry {number}: " for number in cursor.elements())
                elif folded(key) in wrapper.item_keys:
                    name = shown(wrapper.list_key)
                    raise FormatError(
                        f"line {cursor.line}: the file has {shown(key)} beside the list {name}, so either could "
                        f"hold the items. Save the list alone, or give {name} another name."
                    )
                else:
                    cursor.value()
                    notes["values beside the list of items not kept"] += 1


@_once_per_source
def _first_lines(source: Source) -> list[str]:
    """Without blank ones. Unlike `source.head`, this cuts a long line short, since it may be the whole file."""
    with source.opened() as file:
        while (text := file.read(CHUNK)) and not text.lstrip("\ufeff").strip():
            pass
        text += file.read(CHUNK)
    if lines := [bare for line in text.split("\n") if (bare := line.strip("\ufeff\x1a").strip())]:
        return lines
    raise EmptyFile("The file is empty.")


@_once_per_source
def _is_json_lines(source: Source) -> bool:
    first, *rest = _first_lines(source)
    if not first.startswith("{"):
        return not first.startswith("[")
    with suppress(FormatError), source.opened() as file:
        cursor = Cursor(file)
        cursor.peek()
        line = cursor.line
        cursor.value()
        return cursor.line == line and not (cursor.peek() == "{" and cursor.line == line and not rest)
    # The first value is broken. Prefer JSON Lines, where reading can go on after a bad line.
    return not rest or first.endswith("}") or rest[0].startswith("{")


@_once_per_source
def _wrapper(source: Source) -> _Wrapper | None:
    """None unless the first object has a list of objects under one of WRAPPERS, and no key that an item would have."""
    keys, found = set[str](), None
    with suppress(FormatError, RecursionError), source.opened() as file:
        cursor = Cursor(file)
        for key in cursor.members():
            keys.add(folded(key))
            if found or folded(key) not in WRAPPERS or cursor.peek() != "[":
                cursor.value()
            else:
                for number in cursor.elements():
                    text = cursor.value()
                    if number == 1 and text.startswith("{"):
                        inner = map(folded, json.loads(text, parse_int=str, strict=False))
                        found = _Wrapper(key, frozenset({"text", "tokens", *inner} - {*_SHARED_KEYS, folded(key)}))
                    if cursor.passed > _SAMPLE_CHARACTERS:
                        break
            if cursor.passed > _SAMPLE_CHARACTERS:
                break
    return found if found and not keys & found.item_keys else None
