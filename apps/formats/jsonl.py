"""JSON Lines and plain JSON: the native file, and any other file of objects once its keys are named."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from apps.formats import documents, native, values
from apps.formats.dates import Dates
from apps.formats.format import Format, Match, column_options
from apps.formats.records import ANSWER_KEYS, BadRow, FormatError, Layout, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.values import RowError, folded, listed, shown

# Loose on purpose: a broken line must be refused as JSON, never taken for prose.
OBJECT = re.compile(r"""\s*\{\s*(["'“}]|\w+"?\s*:|$)|\s*"\w+"\s*:.*\}\s*$""")
ARRAY = re.compile(r'\s*\[\s*(\{|\[\s*["\d{]|"[^"]*"\s*(,|\]?\s*$)|[-\d.,\s]*\]?\s*$)')
REMARKS = ("```", "//", "/*")
# Valid inside a JSON string, but other tools split lines at them.
BREAKS = re.compile("[\x85\u2028\u2029]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)
# Keys that mean more than metadata, however they are spelt.
_MEANINGFUL = frozenset({*native.KEYS, *ANSWER_KEYS, "annotator"})
_folded_name = lru_cache(maxsize=256)(folded)  # every row is asked for the same few keys


def match(source: Source, options: ReadOptions) -> Match:
    if documents.first_objects(source) and documents.is_json(source):
        return Match.CERTAIN
    first, *rest = _opening(source)
    if OBJECT.match(first) or ARRAY.match(first):
        return Match.CERTAIN
    if _is_under_a_remark(source):
        return Match.CERTAIN
    objects = sum(bool(OBJECT.match(text)) for text in rest)
    return Match.LIKELY if objects and objects * 2 >= len(rest) else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    _refuse_other_json(source)
    require_named_keys(source, options)
    dates = Dates(options.date_order, lambda: _written_times(source))
    has_own_keys = not column_options(options)
    for entry in documents.entries(source, notes, items=True):
        if isinstance(entry, BadRow):
            yield entry
            continue
        try:
            if has_own_keys and (bare := _as_bare(entry.value)):
                yield native.bare_record(bare, entry.line)
                continue
            _respell_times(entry.value, dates)
            yield to_record(row_of(entry), entry.line, options, notes)
        except RowError as error:
            yield entry.bad(error)


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    return (line_of(native.from_record(record)) for record in records)


def row_of(entry: documents.Entry) -> dict[str, Any]:
    return values.mapping(entry.value, "the entry" if entry.place else "the line")


def to_record(row: dict[str, Any], line: int, options: ReadOptions, notes: Counter[str]) -> Record:
    return native.to_record(_as_native(row, options, notes), line, notes)


def line_of(row: dict[str, Any]) -> bytes:
    line = _ENCODER.encode(row)
    if not line.isascii():
        line = BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
    return line.encode() + b"\n"


def _as_bare(row: Any) -> dict[str, Any] | None:
    """A short way for the commonest row: a text, with perhaps an id, and metadata in one place."""
    if not isinstance(row, dict) or "text" not in row:
        return None
    if row.keys() <= native.BARE_KEYS:
        return row
    meta = {key: value for key, value in row.items() if key not in ("text", "id")}
    if _MEANINGFUL.isdisjoint(map(_folded_name, meta)):
        return {"text": row["text"], "id": row.get("id"), "meta": meta}
    return None


def _timed_parts(row: Any) -> list[dict[str, Any]]:
    given = [row.get(key) for key in ("annotations", "comments", "adjudication")] if isinstance(row, dict) else []
    parts = [part for each in given for part in (each if isinstance(each, list) else [each])]
    return [part for part in parts if isinstance(part, dict) and isinstance(part.get("at"), str)]


def _written_times(source: Source) -> Iterator[str]:
    for entry in documents.entries(source, Counter(), items=True):
        if isinstance(entry, documents.Entry):
            yield from (part["at"] for part in _timed_parts(entry.value))


def _respell_times(row: Any, dates: Dates) -> None:
    """Those in ISO 8601 stay as they are, with their zone."""
    for part in _timed_parts(row):
        try:
            datetime.fromisoformat(part["at"])
        except ValueError:
            time = dates.read(part["at"], 'the time under "at"')
            part["at"] = time and time.isoformat()


def _opening(source: Source) -> list[str]:
    texts = [line.text.strip() for line in source.head if line.text.strip()]
    # Both ends of a long line are enough to judge it by, and keep the patterns quick.
    return [text if len(text) < 400 else text[:200] + text[-200:] for text in texts] or [""]


def _is_under_a_remark(source: Source) -> bool:
    """A JSON document below a Markdown fence or comments, which would otherwise pass for lines of text."""
    texts = _opening(source)
    below = next((text for text in texts if not text.startswith(REMARKS)), "")
    return texts[0].startswith(REMARKS) and bool(below == "{" or ARRAY.match(below))


def _refuse_other_json(source: Source) -> None:
    if documents.first_objects(source):
        return
    if _is_under_a_remark(source):
        raise FormatError(f"line {source.head[0].number}: JSON has no comments or Markdown fences. Remove them.")
    first = next(documents.entries(source, Counter(), items=True), None)
    if isinstance(first, documents.Entry) and first.place:
        raise FormatError(
            f"line {first.line}: the file is a JSON array that begins with {shown(first.value)}. "
            'Each entry must be an object, such as {"text": "Hello"}.'
        )


def require_named_keys(source: Source, options: ReadOptions) -> None:
    """A row may lack a named key, but one that no row has is a slip that would drop every label."""
    missing = {folded(name): (flag, name) for flag, name in column_options(options)}
    example: dict[str, Any] = {}
    for entry in documents.entries(source, Counter(), items=True):
        if not missing:
            return
        if isinstance(entry, documents.Entry) and isinstance(entry.value, dict):
            example = example or entry.value
            for key in entry.value:
                missing.pop(folded(key), None)
    if missing and example:
        flag, name = next(iter(missing.values()))
        raise FormatError(f"No line has the key {shown(name)} that {flag} names. The first has {listed(example)}.")


def _as_native(row: dict[str, Any], options: ReadOptions, notes: Counter[str]) -> dict[str, Any]:
    """Move named keys to their native places, answers at the top into annotations, and the rest into meta."""
    spellings = {_folded_name(key): key for key in row}

    def take(name: str) -> Any:
        return row.pop(name if name in row else spellings.get(_folded_name(name), name), None)

    text_key = options.text_column or "text"
    if _folded_name(text_key) not in spellings:
        found = listed(row) or "no keys"
        raise RowError(f"there is no {shown(text_key)} key; the line has {found}. Name the text with --text-column")
    item = {"text": take(text_key), "id": take(options.id_column or "id")}

    answers = [
        {"annotator": name.strip(), **answer}
        for name in options.annotator_columns
        if (answer := _named_answer(take(name), options))
    ]
    annotator = take(options.annotator_column) if options.annotator_column else None
    if options.label_column:
        answer = _named_answer(take(options.label_column), options)
    else:
        answer = {key: value for key in ANSWER_KEYS if (value := take(key)) not in (None, "")}
        if answer and row.get("answer") in ("reject", "ignore") and "_task_hash" in row:
            raise RowError(f"Prodigy marks this answer {shown(row['answer'])}. Import the file with --format prodigy")
    if answer:
        if not options.annotator_column and not options.annotator_columns:
            annotator = take("annotator")
        elif options.annotator_column and annotator in (None, ""):
            raise RowError(f"the line has an answer, but no annotator under {shown(options.annotator_column)}")
        answers.append({"annotator": annotator, **answer})
    elif annotator is not None:
        notes["rows with an annotator and no answer"] += 1

    item |= {key: take(key) for key in native.KEYS if key not in item}
    item["annotations"] = values.array(item["annotations"], "annotations") + answers
    if row:
        meta = {} if item["meta"] is None else values.mapping(item["meta"], "meta")
        if clashes := [key for key in row if key in meta and meta[key] != row[key]]:
            raise RowError(f"{shown(clashes[0])} has one value at the top of the line and another in meta")
        item["meta"] = meta | row
    return item


def _named_answer(value: Any, options: ReadOptions) -> dict[str, Any]:
    if value in (None, ""):
        return {}
    if options.answer_key == "labels" and not isinstance(value, list):
        value = [value]
    return {options.answer_key: value}


FORMAT = Format(
    "jsonl",
    "JSON Lines",
    "jsonl",
    "application/x-ndjson; charset=utf-8",
    match,
    read,
    write,
    keeps="Doubleread’s own file, which holds everything.",
    loses="Importing it again loses nothing.",
)
