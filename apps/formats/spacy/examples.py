"""Recognising spaCy's shapes, and bringing each example to one: an object with a text beside its annotations."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from apps.formats import doccano, documents, members, objects, values
from apps.formats.documents import JsonEntry
from apps.formats.format import Match
from apps.formats.objects import JsonRow, only_objects
from apps.formats.records import BadRow, FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.values import RowError

SPAN_KEYS = ("entities", "ents")
START_KEYS = ("start_char", "start", "startOffset", "begin")
END_KEYS = ("end_char", "end", "endOffset")
_ANNOTATION_KEYS = {*SPAN_KEYS, "cats", "spans"}
_NESTS = ("annotations", "annotation")
_OTHER_TOOLS = ("annotations", "final", "prediction", "_task_hash", "_input_hash", "_view_id", "ner_tags")
_PYTHON = re.compile(r"""(?:#.*\n|\s)*(?:\w+\s*=\s*)?\[\s*(?:#.*\n\s*)*(?:\(\s*u?["']|\[\s*u?')""")
_PYTHON_KEY = re.compile(r"""\{\s*u?["'](entities|cats|spans)["']\s*:""")


def match(source: Source, options: ReadOptions) -> Match:
    if options.annotator_columns:
        return Match.NO
    rows = documents.first_objects(source)
    if any(_paragraphs(row) or _list_of_pairs(row) for row in rows[:3]) or _begins_with_a_pair(source):
        return Match.CERTAIN
    if not rows:
        return Match.CERTAIN if _is_python(source) else Match.NO
    if options.answer_key != "spans":  # spans alone are then metadata, but a document's categories are its answer
        is_document = any("ents" in row and row.get("cats") and isinstance(row["cats"], dict) for row in rows)
        return Match.CERTAIN if is_document and not options.label_column else Match.NO
    rows = [_unnested(row) for row in rows]
    if any(row.get(key) for row in rows for key in _OTHER_TOOLS) or any(only_objects(row.get("spans")) for row in rows):
        return Match.NO
    if not any(_has_spans(row, options) for row in rows):
        return Match.NO
    return Match.NO if doccano.match(source, options) is Match.CERTAIN else Match.CERTAIN


def _has_spans(row: JsonRow, options: ReadOptions) -> bool:
    if objects.key_named("text", row) is None and isinstance(row.get("tokens"), list):
        return False
    if options.label_column:
        given: Any = row.get(objects.key_named(options.label_column, row) or "")
        is_usual = values.folded(options.label_column) in SPAN_KEYS
        return _are_spans(given) and (is_usual or (bool(given) and isinstance(given[0], list)))
    groups = row.get("spans")
    has_groups = any(map(_are_spans, groups.values() if isinstance(groups, dict) else [groups or None]))
    return has_groups or any(_are_spans(row.get(objects.key_named(key, row) or key)) for key in SPAN_KEYS)


def _are_spans(given: Any) -> bool:
    return isinstance(given, list) and all(
        (isinstance(each, list) and len(each) > 2) or (isinstance(each, dict) and each.keys() & START_KEYS)
        for each in given[:1]
    )


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and _annotates(value[1])


def _annotates(value: Any) -> bool:
    return isinstance(value, dict) and "text" not in value and bool(value.keys() & _ANNOTATION_KEYS)


def _begins_with_a_pair(source: Source) -> bool:
    with suppress(FormatError):
        if documents.is_array(source):
            first = [
                each.value for each in islice(objects.entries(source, Counter()), 5) if isinstance(each, JsonEntry)
            ]
            return _is_pair(first[:2]) or any(map(_is_pair, first))
    return False


def _list_of_pairs(row: JsonRow) -> list[Any]:
    """Such as NER Annotator's, under "annotations" beside its "classes"."""
    lists = (each for each in row.values() if isinstance(each, list)) if "text" not in row else ()
    return next((each for each in lists if _is_pair(next(filter(None, each), None))), [])


def _paragraphs(row: JsonRow) -> list[JsonRow]:
    """Of a document in the training JSON of spaCy 2."""
    paragraphs = only_objects(row.get("paragraphs"))
    sentences = only_objects(paragraphs[0].get("sentences")) if paragraphs else []
    return paragraphs if sentences and any("orth" in each for each in only_objects(sentences[0].get("tokens"))) else []


def _unnested(row: JsonRow) -> JsonRow:
    return next((objects.unnested(row, key) for key in _NESTS if _annotates(row.get(key))), row)


def _is_python(source: Source) -> bool:
    start = "".join(line.text[:100_000] for line in source.head[:50])
    return bool(_PYTHON.match(start) and _PYTHON_KEY.search(start))


def examples(source: Source, notes: Counter[str]) -> Iterator[JsonEntry | BadRow]:
    is_python = not documents.first_objects(source) and _is_python(source)
    for entry in _python_entries(source, notes) if is_python else _with_texts(objects.entries(source, notes)):
        if isinstance(entry, BadRow):
            yield entry
        elif isinstance(entry.value, dict) and (pairs := _list_of_pairs(entry.value)):
            for number, pair in enumerate(pairs, 1):
                yield from _example(JsonEntry(entry.line, pair, f"entry {number}: "), notes)
        elif isinstance(entry.value, dict) and (paragraphs := _paragraphs(entry.value)):
            yield from (entry._replace(value=each | {"text": each.pop("raw", None)}) for each in paragraphs)
        else:
            yield from _example(entry, notes)


def _example(entry: JsonEntry, notes: Counter[str]) -> Iterator[JsonEntry]:
    match entry.value:
        case None:
            notes["empty entries left out"] += 1
        case [str(text), dict(annotations)] if not text.strip() and not any(annotations.values()):
            notes["empty entries left out"] += 1
        case [str(text), dict(annotations)]:
            yield entry._replace(value=annotations | {"text": text})
        case dict(row):
            yield entry._replace(value=_unnested(row))
        case _:
            yield entry


def _with_texts(entries: Iterable[JsonEntry | BadRow]) -> Iterator[JsonEntry | BadRow]:
    """With a pair on each line, each line is an array, whose text and annotations come as two entries."""
    text = None
    for entry in entries:
        if text and isinstance(entry, JsonEntry) and isinstance(entry.value, dict) and entry.place == "entry 2: ":
            yield JsonEntry(text.line, [text.value, entry.value])
            text = None
            continue
        if text:
            yield text
        text = entry if isinstance(entry, JsonEntry) and isinstance(entry.value, str) else None
        if not text:
            yield entry
    if text:
        yield text


def _python_entries(source: Source, notes: Counter[str]) -> Iterator[JsonEntry | BadRow]:
    """The file is parsed, and never run."""
    advice = "Write the list with json.dump, and import that."
    try:
        statements = ast.parse(members.whole_text(source, notes).lstrip()).body
    except SyntaxError as error:
        raise FormatError(f"line {error.lineno}: not valid Python: {error.msg}. {advice}") from None
    except (RowError, ValueError, RecursionError, MemoryError) as error:
        raise FormatError(f"The Python list cannot be read: {error}. {advice}") from None
    for statement in statements:
        if not (isinstance(statement, ast.Assign | ast.Expr) and isinstance(statement.value, ast.List)):
            raise FormatError(f"line {statement.lineno}: the file holds more than lists of examples. {advice}")
        for node in statement.value.elts:
            try:
                yield JsonEntry(node.lineno, values.parse_json(json.dumps(ast.literal_eval(node))))
            except (ValueError, TypeError, RowError):
                yield BadRow(node.lineno, "the example holds more than plain text, numbers, tuples and lists")
