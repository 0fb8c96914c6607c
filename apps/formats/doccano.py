"""doccano's JSON Lines: an example per line, and in its zip a file per annotator."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

from apps.formats import documents, members, native, values
from apps.formats.archives import Archive, Member
from apps.formats.format import Format, Match, column_options
from apps.formats.jsonl import line_of
from apps.formats.offsets import Utf16
from apps.formats.records import (
    Annotation,
    Answer,
    BadRow,
    Comment,
    EmptyFile,
    Final,
    FormatError,
    Layout,
    ReadOptions,
    Record,
)
from apps.formats.source import Source
from apps.formats.values import MAX_NAME, RowError, folded, listed, shown

Row = dict[str, Any]

# doccano keeps a key that it does not know as metadata and exports it again, so what it has no place for goes here.
OURS = "doubleread"
_ANSWER_KEYS = ("label", "labels", "entities", "cats")
_EXPORT_KEYS = {"Comments", "annotation_approver"}  # which only doccano itself writes
_SHARED_FILE = "all"  # of a project whose members share one set of labels
_SPLITS = ("train", "dev", "test", "valid", "validation")


def match(source: Source, options: ReadOptions) -> Match:
    rows = documents.first_objects(source)
    if options.annotator_columns or any(map(_is_native, rows)):
        return Match.NO
    if any(_is_doccano(row) for row in rows):
        return Match.CERTAIN
    # A list under "label" is no native answer, unless the user has said that it is.
    labels = [row["label"] for row in rows if row.get("label") is not None]
    all_lists = labels and all(isinstance(each, list) and not _objects(each) for each in labels)
    return Match.CERTAIN if all_lists and not options.label_column else Match.NO


def _is_native(row: Row) -> bool:
    named = any("annotator" in each for each in _objects(row.get("annotations")))
    return named or isinstance(row.get("final"), dict) or isinstance(row.get("spans"), list)


def _is_doccano(row: Row) -> bool:
    lists = {key: row[key] for key in (*_ANSWER_KEYS, "annotations") if isinstance(row.get(key), list)}
    if not lists or (isinstance(row.get("label"), str) and "Comments" not in row):
        return False
    return (
        bool(row.keys() & _EXPORT_KEYS)
        or isinstance(row.get(OURS), dict)
        or any(isinstance(each, list) for key in ("label", "labels") for each in lists.get(key, ()))
        or any("start_offset" in each for given in lists.values() for each in _objects(given))
        or lists.keys() >= {"entities", "cats"}
        or ("entities" in lists and isinstance(row.get("relations"), list) and not lists["entities"])
        or (isinstance(row.get("data"), str) and "text" not in row and "annotations" not in lists)
    )


def _objects(value: Any) -> list[Row]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def match_archive(archive: Archive) -> bool:
    found = False
    for member in _json_members(archive):
        try:
            with members.opened(archive, member, None) as source:
                if source.head and not (found := match(source, ReadOptions()) is Match.CERTAIN):
                    return False
        except EmptyFile:  # of a member who confirmed nothing
            continue
        except FormatError:
            return False
    return found


def _json_members(archive: Archive) -> list[Member]:
    return [member for member in archive.members if member.name.lower().endswith((".jsonl", ".json"))]


def read_archive(archive: Archive, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    files = _json_members(archive)
    if others := len(archive.members) - len(files):
        notes["files in the zip passed over, since they are not doccano's"] += others
    for member in files:
        try:
            with members.opened(archive, member, options.encoding) as source:
                rows = _read(source, options, notes, PurePosixPath(member.name).stem) if source.head else ()
                for row in rows:
                    if isinstance(row, Record):
                        row.file = member.name
                    yield row.within(member.name) if isinstance(row, BadRow) else row
        except EmptyFile:
            notes[members.PASSED_OVER] += 1


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    """Only the zip vouches for a file's name: once unpacked, it may have been renamed to anything."""
    return _read(source, options, notes, None)


def _read(source: Source, options: ReadOptions, notes: Counter[str], name: str | None) -> Iterator[Record | BadRow]:
    if options.annotator_columns:
        raise FormatError("A doccano file has no column per annotator. Leave out --annotator-columns.")
    rows = documents.first_objects(source)
    keys = list(dict.fromkeys(key for row in rows for key in row))
    for flag, key in column_options(options) + ([("--layer", options.layer)] if options.layer else []):
        if rows and folded(key) not in map(folded, keys):
            raise FormatError(f"No line has the key {shown(key)} that {flag} names. There is {listed(keys)}.")
    reader = _Reader(options, _question(rows, options), _annotator(rows, name), notes)
    for entry in documents.entries(source, notes, items=True):
        if isinstance(entry, BadRow):
            yield entry
            continue
        try:
            yield reader.record(dict(values.mapping(entry.value, "the line")), entry.line)
        except RowError as error:
            yield entry.bad(error)


def _annotator(rows: list[Row], name: str | None) -> str | None:
    if name == _SHARED_FILE:
        return None
    exported = any(row.keys() & _EXPORT_KEYS for row in rows)
    return name if exported or not (name in _SPLITS or any(OURS in row for row in rows)) else None


def _question(rows: list[Row], options: ReadOptions) -> str | None:
    """The key to read, where the first rows settle it. An intent project has both categories and spans."""
    if named := options.layer or options.label_column:
        return named
    has_spans = {
        key: _is_span(row[key][0])
        for row in rows
        for key in _ANSWER_KEYS
        if row.get(key) and isinstance(row[key], list)
    }
    fitting = [key for key, spans in has_spans.items() if spans == (options.answer_key == "spans")]
    if len(fitting) > 1 and any(sum(bool(row.get(key)) for key in fitting) > 1 for row in rows):
        raise FormatError(f"The file answers several questions: {listed(fitting)}. Choose one with --layer.")
    if has_spans and not fitting and not any(row.keys() >= {"entities", "cats"} for row in rows):
        held, task = ("categories", "classify or multilabel") if options.answer_key == "spans" else ("spans", "spans")
        raise FormatError(f"This doccano file holds {held}. Import it into a project whose task is {task}.")
    return None


def _is_span(given: Any) -> bool:
    return isinstance(given, list) or (isinstance(given, dict) and "start_offset" in given)


@dataclass
class _Reader:
    options: ReadOptions
    question: str | None
    annotator: str | None
    notes: Counter[str]

    def record(self, row: Row, line: int) -> Record:
        options = self.options
        text = _take(row, options.text_column or ("data" if "text" not in map(folded, row) else "text"))
        ours = row.pop(OURS) if isinstance(row.get(OURS), dict) else {}
        item = {"text": text, "id": _take(row, options.id_column or "id")}
        record = native.to_record({key: ours.get(key) for key in native.KEYS} | item, line, self.notes)
        who = None if options.annotator_column else self.annotator
        who = who or _take(row, options.annotator_column or "annotator")
        who = None if who in (None, "") else values.name(who, "the annotator's name", MAX_NAME)
        is_approved = bool(row.pop("annotation_approver", None))

        by_user: dict[str, list[Any]] = {}
        for each in values.array(row.pop("annotations", None), "annotations"):  # before version 1.3
            user = values.name(values.mapping(each, "an annotation").get("user"), "an annotation's user", MAX_NAME)
            by_user.setdefault(user, []).append(each if _is_span(each) else each.get("label"))
        for user, theirs in by_user.items():
            self._attach(record, user, self._answer(theirs, record.text))

        given = self._given(row)
        may_be_empty = options.answer_key != "label" and (is_approved or options.empty_is_answer)
        if given or (given is not None and may_be_empty):
            answer = self._answer(given, record.text)
            if options.annotator_column and not who:
                raise RowError(f"the line has an answer, but no annotator under {shown(options.annotator_column)}")
            if who or not (ours and answer == _shown_answer(record)):
                self._attach(record, who, answer)
        elif given is not None and options.answer_key != "label" and (who or not ours):
            self.notes["empty answers read as not yet answered, since doccano writes both alike"] += 1

        for each in values.array(row.pop("Comments", None), "the comments"):
            if who:
                words = each.get("comment") if isinstance(each, dict) else each
                record.comments.append(Comment(who, values.string(words, "a comment")))
            else:
                self.notes["comments not kept, since the file does not say whose they are"] += 1
        if relations := values.array(row.pop("relations", None), "relations"):
            self.notes["relations not kept"] += len(relations)
        record.meta = _metadata(row)
        return record

    def _given(self, row: Row) -> list[Any] | None:
        """Take every answer out of the row, and return that to the project's question. None if there is no such key."""
        found = None if self.question is None else _take(row, self.question)
        unfit = "cats" if self.options.answer_key == "spans" else "entities"
        for key in _ANSWER_KEYS:
            if (given := _take(row, key)) is None:
                continue
            is_other = isinstance(given, list) and given and _is_span(given[0]) != (self.options.answer_key == "spans")
            others = found or any(row.get(other) for other in _ANSWER_KEYS)
            if self.question is None and key != unfit and not found and not (is_other and others):
                found = given
            elif given:
                self.notes[f"answers under {shown(key)} not kept"] += len(given) if isinstance(given, list) else 1
        return found if found is None or isinstance(found, list) else [] if found == "" else [found]

    def _answer(self, given: list[Any], text: str) -> Answer:
        if self.options.answer_key == "spans":
            utf16 = Utf16(text)
            return {"spans": [self._span(each, text, utf16) for each in given]}
        labels = list(dict.fromkeys(values.name(each, "a label") for each in given))
        if self.options.answer_key == "labels":
            return {"labels": labels}
        if len(labels) > 1:
            raise RowError(f"the line has the labels {listed(labels)}; import the file into a multilabel project")
        return {"label": labels[0]}

    def _span(self, given: Any, text: str, utf16: Utf16) -> dict[str, Any]:
        if isinstance(given, dict):
            given = [given.get(key) for key in ("start_offset", "end_offset", "label")]
        if not isinstance(given, list) or len(given) != 3:
            raise RowError(f"a span must be [start, end, label], not {shown(given)}")
        units = values.integer(given[0], "the start of a span"), values.integer(given[1], "the end of a span")
        points = utf16.point(units[0]), utf16.point(units[1])
        if None in points:
            raise RowError(f"the span {shown(given)} cuts a character in two; doccano's offsets are UTF-16 units")
        start, end = values.extent(*points, text, "a span")
        if points != units:
            self.notes["spans whose offsets were converted from UTF-16 units"] += 1
        return {"start": start, "end": end, "label": values.name(given[2], "the label of a span")}

    def _attach(self, record: Record, who: str | None, answer: Answer) -> None:
        earlier = next((each for each in record.annotations if each.annotator == who), None)
        if who is None:
            record.final = Final(answer)
        elif earlier is None:
            record.annotations.append(Annotation(who, answer))
        elif earlier.answer != answer:
            self.notes["answers not kept, since the line has another by the same person"] += 1


def _take(row: Row, name: str) -> Any:
    return row.pop(name if name in row else next((key for key in row if folded(key) == folded(name)), name), None)


def _metadata(rest: Row) -> Row:
    """Old versions, and our export, nest it."""
    for key in ("meta", "metadata"):
        beside = {name: value for name, value in rest.items() if name != key}
        if isinstance(rest.get(key), dict) and not rest[key].keys() & beside.keys():
            return rest[key] | beside
    return rest


def _shown_answer(record: Record) -> Answer | None:
    """An import into doccano takes one answer per item: the final, or else the one that all readers gave."""
    answers = [record.final.answer] if record.final else [each.answer for each in record.annotations if not each.late]
    return answers[0] if answers and all(each == answers[0] for each in answers) else None


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    for record in records:
        answer = _shown_answer(record)
        _count_unseen(record, answer, notes)
        ours = {key: value for key, value in native.from_record(record).items() if key not in ("id", "text", "meta")}
        # Every line has the same keys, or doccano's data frame fills the gaps with NaN, which it cannot store.
        row = {
            "id": record.id,
            "text": record.text,
            "label": _label(answer, record.text),
            "meta": record.meta,
            OURS: ours,
        }
        yield line_of(row)


def _label(answer: Answer | None, text: str) -> list[Any]:
    if answer is None:
        return []
    if "spans" in answer:
        utf16 = Utf16(text)
        return [[utf16.unit(span["start"]), utf16.unit(span["end"]), span["label"]] for span in answer["spans"]]
    return answer["labels"] if "labels" in answer else [answer["label"]]


def _count_unseen(record: Record, answer: Answer | None, notes: Counter[str]) -> None:
    extents = sorted((span["start"], span["end"]) for span in (answer or {}).get("spans", ()))
    counts = {
        "annotations kept only as metadata, since doccano imports one answer per item": len(record.annotations),
        "predictions kept only as metadata": int(record.prediction is not None),
        "items written with no label, since their annotators differ": int(answer is None and bool(record.annotations)),
        "empty answers that doccano will show as not yet answered": int(
            answer is not None and not any(answer.values())
        ),
        "items with overlapping spans, which doccano drops unless its project allows them": int(
            any(later[0] < earlier[1] for earlier, later in pairwise(extents))
        ),
    }
    notes.update({what: count for what, count in counts.items() if count})


FORMAT = Format(
    "doccano",
    "doccano",
    "jsonl",
    "application/x-ndjson; charset=utf-8",
    match,
    read,
    write,
    match_archive=match_archive,
    read_archive=read_archive,
    keeps="Texts and metadata, with one answer each.",
    loses="Each person’s answer and the prediction are kept only as metadata.",
)
