"""JSON Lines and plain JSON: the native file, and any other file of objects once its keys are named."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from apps.formats import documents, native, objects, values
from apps.formats.dates import Dates
from apps.formats.format import Format, Match
from apps.formats.lines import line_for
from apps.formats.mapping.answer_cells import MOST_CACHED, AnswerCells
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import Role
from apps.formats.mapping.grid import ObjectGrid
from apps.formats.mapping.object_rows import ObjectReader, is_native
from apps.formats.mapping.proposing import propose
from apps.formats.objects import JsonRow, folded_key
from apps.formats.records import BadRow, FormatError, Layout, ReadOptions, Record
from apps.formats.shapes import nested_shapes, shapes_for
from apps.formats.source import Source
from apps.formats.values import NO_REMARKS, REMARKS, RowError, shown

# Loose on purpose, so that a broken line is refused as JSON and never imported as plain text.
OBJECT = re.compile(r"""\s*\{\s*(["'“}]|\w+"?\s*:|$)|\s*"\w+"\s*:.*\}\s*$""")
ARRAY = re.compile(r'\s*\[\s*(\{|\[\s*["\d{]|"[^"]*"\s*(,|\]?\s*$)|[-\d.,\s]*\]?\s*$)')


def match(source: Source, options: ReadOptions) -> Match:
    if documents.first_objects(source) and documents.is_json(source):
        return Match.CERTAIN
    first, *rest = _first_lines(source)
    if OBJECT.match(first) or ARRAY.match(first) or _follows_a_comment(source):
        return Match.CERTAIN
    count = sum(bool(OBJECT.match(text)) for text in rest)
    return Match.LIKELY if count and count * 2 >= len(rest) else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    _refuse_other_json(source)
    dates = Dates(options.date_order, lambda: _written_times(source))
    plain = options.without_roles()
    meaningful = {*native.KEYS, *shapes_for(options), "annotator"}  # more than metadata, however they are spelt

    def record(row: JsonRow, line: int) -> Record:
        if bare := _as_bare(row, meaningful):
            return native.bare_record(bare, line)
        _normalise_times(row, dates)
        return to_record(row, line, plain, notes)

    found = propose(ObjectGrid(source), options).settled(notes) if documents.first_objects(source) else None
    if found and not is_native(found):
        return ObjectReader(found, notes, record).records()
    return objects.read_each(objects.entries(source, notes), _asking_about_gaps(record, found) if found else record)


def _asking_about_gaps(read: Callable[[JsonRow, int], Record], found: Assignment) -> Callable[[JsonRow, int], Record]:
    """A label beside the text, as a data frame writes it, may be a gap. Our own export has none there."""
    key = found.one(Role.ANSWER)
    if key is None or found.options.answer_key != "label" or found.options.ignore_answers:
        return read
    cells = AnswerCells(found.options, (row[key] for row in found.grid.sample), Counter())
    checked = {""}

    def record(row: JsonRow, line: int) -> Record:
        if type(value := row.get(key)) in (str, int, float) and (cell := str(value).strip()) not in checked:
            cells.is_missing(cell, line)
            cells.see(cell)
            if len(checked) < MOST_CACHED:
                checked.add(cell)
        return read(row, line)

    return record


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    return (objects.line_of(line_for(record, layout)) for record in records)


def to_record(row: JsonRow, line: int, options: ReadOptions, notes: Counter[str]) -> Record:
    return native.to_record(_as_native(row, options), line, notes, nested_shapes(options))


def _as_bare(row: JsonRow, meaningful: set[str]) -> JsonRow | None:
    """A fast path for the commonest row: a text, with perhaps an id and metadata. None for any other."""
    if "text" not in row:
        return None
    if row.keys() <= native.BARE_KEYS:
        return row
    meta = {key: value for key, value in row.items() if key not in ("text", "id")}
    if meaningful.isdisjoint(map(folded_key, meta)):
        return {"text": row["text"], "id": row.get("id"), "meta": meta}
    return None


def _timed_parts(row: JsonRow) -> list[JsonRow]:
    given = [row.get(key) for key in ("annotations", "comments", "adjudication")]
    parts = [part for each in given for part in (each if isinstance(each, list) else [each])]
    return [part for part in parts if isinstance(part, dict) and isinstance(part.get("at"), str)]


def _written_times(source: Source) -> Iterator[str]:
    return (part["at"] for row in objects.valid_rows(source) for part in _timed_parts(row))


def _normalise_times(row: JsonRow, dates: Dates) -> None:
    """Rewrite each time as ISO 8601. One that is so already keeps its spelling and its zone."""
    for part in _timed_parts(row):
        try:
            datetime.fromisoformat(part["at"])
        except ValueError:
            time = dates.read(part["at"], 'the time under "at"')
            part["at"] = time and time.isoformat()


def _first_lines(source: Source) -> list[str]:
    texts = [line.text.strip() for line in source.head if line.text.strip()]
    # Both ends of a long line are enough to judge it by, and keep the patterns quick.
    return [text if len(text) < 400 else text[:200] + text[-200:] for text in texts] or [""]


def _follows_a_comment(source: Source) -> bool:
    """A JSON document below a Markdown fence or comments, which would otherwise pass for lines of text."""
    texts = _first_lines(source)
    below = next((text for text in texts if not text.startswith(REMARKS)), "")
    return texts[0].startswith(REMARKS) and bool(below == "{" or ARRAY.match(below))


def _refuse_other_json(source: Source) -> None:
    if documents.first_objects(source):
        return
    if _follows_a_comment(source):
        raise FormatError(f"line {source.head[0].number}: {NO_REMARKS}.")
    first = next(objects.entries(source, Counter()), None)
    if isinstance(first, documents.JsonEntry) and first.place:
        raise FormatError(
            f"line {first.line}: the file is a JSON array that begins with {shown(first.value)}. "
            'Each entry must be an object, such as {"text": "Hello"}.'
        )


def _as_native(row: JsonRow, options: ReadOptions) -> JsonRow:
    """Move named keys to their native places, answers at the top into annotations, and the rest into meta."""
    spellings = {folded_key(key): key for key in row}

    def take(name: str) -> Any:
        return row.pop(name if name in row else spellings.get(folded_key(name), name), None)

    with_answers = {"annotations", "prediction", "predictions", *shapes_for(options)}
    has_only_codes = "id" in spellings and not spellings.keys().isdisjoint(with_answers)
    may_lack_text = (has_only_codes or "parts" in spellings) and not options.text_column
    text = take("text") if may_lack_text else row.pop(objects.text_key(row, options.text_column))
    item = {"text": text, "id": take(options.id_column or "id")}
    if options.label_column:
        answer = _named_answer(take(options.label_column), options)
    else:
        answer = {key: value for key in shapes_for(options) if (value := take(key)) not in (None, "")}
        if answer and row.get("answer") in ("reject", "ignore") and "_task_hash" in row:
            raise RowError(f"Prodigy marks this answer {shown(row['answer'])}. Import the file with --format prodigy")
    answers = [{"annotator": take("annotator"), **answer}] if answer else []

    if not _names_taggers(row.get("predictions")):
        item["predictions"] = None  # other programs use the key for lists of numbers, which stay metadata
    item |= {key: take(key) for key in native.KEYS if key not in item}
    item["annotations"] = values.array(item["annotations"], "annotations") + answers
    if row:
        item["meta"] = objects.with_meta(item["meta"], row)
    return item


def _names_taggers(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) and "tagger" in each for each in value)


def _named_answer(value: Any, options: ReadOptions) -> JsonRow:
    if value in (None, ""):
        return {}
    if options.answer_key == "labels" and not isinstance(value, list):
        value = [value]
    return {options.answer_key: value}


FORMAT = Format(
    "jsonl",
    "JSON Lines",
    "jsonl",
    objects.CONTENT_TYPE,
    match,
    read,
    write,
    keeps="Doubleread’s own file, which holds everything.",
    loses="Importing it again loses nothing.",
    answer_keys=None,
)
