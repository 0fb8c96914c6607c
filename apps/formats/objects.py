"""What the formats with a JSON object per row share."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from apps.formats import documents, values
from apps.formats.documents import Entry
from apps.formats.records import BadRow, FormatError
from apps.formats.source import Source
from apps.formats.values import RowError, folded, listed, shown

Row = dict[str, Any]
Read = TypeVar("Read")

CONTENT_TYPE = "application/x-ndjson; charset=utf-8"
# doccano and Label Studio hand back a key that they do not know, so what they have no place for travels under this.
OURS = "doubleread"
# Valid inside a JSON string, but other tools split lines at them.
_BREAKS = re.compile("[\x85\u2028\u2029]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)

folded_key = lru_cache(maxsize=256)(folded)  # every row is asked for the same few keys


def entries(source: Source, notes: Counter[str]) -> Iterator[Entry | BadRow]:
    return documents.entries(source, notes, items=True)


def sound_rows(source: Source) -> Iterator[Row]:
    """For a survey, which passes over whatever the reading will refuse."""
    found = entries(source, Counter())
    return (each.value for each in found if isinstance(each, Entry) and isinstance(each.value, dict))


def among(value: Any) -> list[Row]:
    """Likewise, the objects in what should be a list of them."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def read_each(found: Iterable[Entry | BadRow], read: Callable[[Row, int], Read]) -> Iterator[Read | BadRow]:
    """`read` takes an object and its line, and may raise RowError."""
    for entry in found:
        if isinstance(entry, BadRow):
            yield entry
            continue
        try:
            yield read(values.mapping(entry.value, "the entry" if entry.place else "the line"), entry.line)
        except RowError as error:
            yield entry.bad(error)


def key_named(name: str, keys: Iterable[str]) -> str | None:
    """As the file spells it."""
    wanted = folded_key(name)
    alike = [key for key in keys if folded_key(key) == wanted]
    return name if name in alike else next(iter(alike), None)


def take(row: Row, name: str) -> Any:
    key = key_named(name, row)
    return None if key is None else row.pop(key)


def text_key(row: Row, named: str | None) -> str:
    if (key := key_named(name := named or "text", row)) is None:
        found = listed(row) or "no keys"
        raise RowError(f"there is no {shown(name)} key; the line has {found}. Name the text with --text-column")
    return key


def require_keys(source: Source, named: Iterable[tuple[str, str]]) -> None:
    """By (flag, name). A row may lack a named key, but one that no row has is a slip that would drop every label."""
    missing = {folded(name): (flag, name) for flag, name in named}
    example: Row = {}
    for row in sound_rows(source):
        example = example or row
        for key in row:
            missing.pop(folded_key(key), None)
        if not missing:
            return
    if missing and example:
        flag, name = next(iter(missing.values()))
        raise FormatError(f"No line has the key {shown(name)} that {flag} names. The first has {listed(example)}.")


def with_meta(meta: Any, further: Row) -> Row:
    """For a format whose `meta` is its own: the keys that it does not know join it."""
    meta = {} if meta is None else values.mapping(meta, "meta")
    if clashes := [key for key, value in further.items() if meta.get(key, value) != value]:
        raise RowError(f"{shown(clashes[0])} has one value at the top of the line and another in meta")
    return meta | further


def unnested(rest: Row, *keys: str) -> Row:
    """For a format in which any key is metadata: one of `keys` is opened, unless that would overwrite another."""
    for key in keys:
        beside = {name: value for name, value in rest.items() if name != key}
        if isinstance(rest.get(key), dict) and not rest[key].keys() & beside.keys():
            return rest[key] | beside
    return rest


def on_one_line(value: Any) -> str:
    text = _ENCODER.encode(value)
    return text if text.isascii() else _BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def line_of(row: Row) -> bytes:
    return on_one_line(row).encode() + b"\n"
