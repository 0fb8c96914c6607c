"""JSON Lines: the native file, and any other with an object per line once its keys are named."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from apps.formats import native, values
from apps.formats.format import Format, Match, column_options
from apps.formats.records import ANSWER_KEYS, BadRow, FormatError, Layout, ReadOptions, Record
from apps.formats.source import Line, Source
from apps.formats.values import RowError, folded, listed, shown

# Loose on purpose: a broken line must be refused as JSON, never taken for prose.
OBJECT = re.compile(r"""\s*\{\s*(["'“}]|\w+"?\s*:|$)|\s*"\w+"\s*:.*\}\s*$""")
ARRAY = re.compile(r'\s*\[\s*(\{|\[\s*["\d{]|"[^"]*"\s*(,|\]?\s*$)|[-\d.,\s]*\]?\s*$)')
# Valid inside a JSON string, but other tools split lines at them.
BREAKS = re.compile("[\x85\u2028\u2029]")


def match(source: Source, options: ReadOptions) -> Match:
    first, *rest = _opening(source)
    if OBJECT.match(first) or ARRAY.match(first):
        return Match.CERTAIN
    objects = sum(bool(OBJECT.match(text)) for text in rest)
    return Match.LIKELY if objects and objects * 2 >= len(rest) else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    _refuse_document(source)
    _require_named_keys(source, options)
    for line in source.lines(notes):
        try:
            if (row := _parse(line)) is not None:
                yield native.to_record(_as_native(row, options, notes), line.number, notes)
        except RowError as error:
            yield BadRow(line.number, str(error))


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    for record in records:
        line = json.dumps(native.from_record(record), ensure_ascii=False, allow_nan=False)
        yield BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line).encode() + b"\n"


def _opening(source: Source) -> list[str]:
    texts = [line.text.strip() for line in source.head if line.text.strip()]
    # Both ends of a long line are enough to judge it by, and keep the patterns quick.
    return [text if len(text) < 400 else text[:200] + text[-200:] for text in texts] or [""]


def _refuse_document(source: Source) -> None:
    first, *rest = _opening(source)
    advice = "JSON Lines has one whole object on each line"
    if ARRAY.match(first) and not (first.endswith("]") and rest and OBJECT.match(rest[0])):
        raise FormatError(f"The file appears to be a JSON array. {advice}: convert it with jq -c '.[]'.")
    if first.startswith("{") and not first.endswith("}") and rest and rest[0].startswith('"'):
        raise FormatError(
            f"line {source.head[0].number}: the file appears to be JSON with an object spread over several lines. "
            f"{advice}: convert it with jq -c."
        )


def _require_named_keys(source: Source, options: ReadOptions) -> None:
    """A row may lack a named key, but one that no row has is a slip that would drop every label."""
    missing = {folded(name): (flag, name) for flag, name in column_options(options)}
    example: dict[str, Any] = {}
    for line in source.lines(Counter()):
        if not missing:
            return
        try:
            row = _parse(line) or {}
        except RowError:
            continue
        example = example or row
        for key in row:
            missing.pop(folded(key), None)
    if missing and example:
        flag, name = next(iter(missing.values()))
        raise FormatError(f"No line has the key {shown(name)} that {flag} names. The first has {listed(example)}.")


def _parse(line: Line) -> dict[str, Any] | None:
    if line.fault:
        raise RowError(line.fault)
    # Files joined end to end have a byte-order mark where each began.
    text = line.text.lstrip("\ufeff").rstrip()
    return values.mapping(values.parse_json(text), "the line") if text else None


def _as_native(row: dict[str, Any], options: ReadOptions, notes: Counter[str]) -> dict[str, Any]:
    """Move named keys to their native places, answers at the top into annotations, and the rest into meta."""
    spellings = {folded(key): key for key in row}

    def take(name: str) -> Any:
        return row.pop(name if name in row else spellings.get(folded(name), name), None)

    text_key = options.text_column or "text"
    if folded(text_key) not in spellings:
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


FORMAT = Format("jsonl", "JSON Lines", "jsonl", "application/x-ndjson; charset=utf-8", match, read, write)
