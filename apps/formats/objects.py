"""For formats that have a JSON object per row: reading the rows, finding their keys, and writing them."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from apps.formats import documents, values
from apps.formats.documents import JsonEntry
from apps.formats.records import BadRow, FormatError
from apps.formats.source import Source
from apps.formats.values import RowError, folded, listed, shown

JsonRow = dict[str, Any]
Read = TypeVar("Read")

CONTENT_TYPE = "application/x-ndjson; charset=utf-8"
# Our exports keep under this key what doccano and Label Studio have no place for. Both return it unchanged.
OURS = "doubleread"
# Valid inside a JSON string, but other tools split lines at them.
_BREAKS = re.compile("[\x85\u2028\u2029]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)

folded_key = lru_cache(maxsize=256)(folded)  # every row is asked for the same few keys


def entries(source: Source, notes: Counter[str]) -> Iterator[JsonEntry | BadRow]:
    return documents.entries(source, notes, items=True)


def valid_rows(source: Source) -> Iterator[JsonRow]:
    """The rows that parse, for looking ahead in a file. Reading it reports the others."""
    found = entries(source, Counter())
    return (each.value for each in found if isinstance(each, JsonEntry) and isinstance(each.value, dict))


def only_objects(value: Any) -> list[JsonRow]:
    """The objects in what should be a list of objects. Anything else is ignored."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def read_each(found: Iterable[JsonEntry | BadRow], read: Callable[[JsonRow, int], Read]) -> Iterator[Read | BadRow]:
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
    """The key with this name, whatever its case and spacing, as the file spells it."""
    wanted = folded_key(name)
    alike = [key for key in keys if folded_key(key) == wanted]
    return name if name in alike else next(iter(alike), None)


def take(row: JsonRow, name: str) -> Any:
    key = key_named(name, row)
    return None if key is None else row.pop(key)


def text_key(row: JsonRow, named: str | None) -> str:
    if (key := key_named(name := named or "text", row)) is None:
        found = listed(row) or "no keys"
        raise RowError(f"the object has no {shown(name)} key; it has {found}. Name the text with --text-column")
    return key


def require_keys(source: Source, named: Iterable[tuple[str, str]]) -> None:
    """Refuse a (flag, name) whose key is on no row: a typing error there would drop every label."""
    missing = {folded(name): (flag, name) for flag, name in named}
    example: JsonRow = {}
    for row in valid_rows(source):
        example = example or row
        for key in row:
            missing.pop(folded_key(key), None)
        if not missing:
            return
    if missing and example:
        flag, name = next(iter(missing.values()))
        raise FormatError(f"No line has the key {shown(name)} that {flag} names. The first has {listed(example)}.")


def with_meta(meta: Any, further: JsonRow) -> JsonRow:
    """Add the keys that the format does not know to a row's `meta`."""
    meta = {} if meta is None else values.mapping(meta, "meta")
    if clashes := [key for key, value in further.items() if meta.get(key, value) != value]:
        raise RowError(f"{shown(clashes[0])} has one value at the top of the line and another in meta")
    return meta | further


def unnested(rest: JsonRow, *keys: str) -> JsonRow:
    """Move the contents of the first of `keys` to the top level, unless they would overwrite something there."""
    for key in keys:
        beside = {name: value for name, value in rest.items() if name != key}
        if isinstance(rest.get(key), dict) and not rest[key].keys() & beside.keys():
            return rest[key] | beside
    return rest


def on_one_line(value: Any) -> str:
    text = _ENCODER.encode(value)
    return text if text.isascii() else _BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def line_of(row: JsonRow) -> bytes:
    return on_one_line(row).encode() + b"\n"
