"""doccano's JSON Lines: an example per line, and in its zip a file per annotator."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from apps.core.spans import Span
from apps.formats import answers, documents, members, native, objects, values
from apps.formats.archives import Archive, ZipMember
from apps.formats.doubts import Doubt
from apps.formats.format import Format, Match, column_options
from apps.formats.layers import which_question
from apps.formats.objects import OURS, JsonRow
from apps.formats.offsets import CONVERTED, Utf16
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
    tally,
)
from apps.formats.source import Source
from apps.formats.values import MAX_NAME, RowError, folded, shown

_EXPORT_KEYS = {"Comments", "annotation_approver"}  # which only doccano itself writes
_SHARED_FILE = "all"  # of a project whose members share one set of labels
_SPLITS = ("train", "dev", "test", "valid", "validation")
_ANSWER_FIELDS = ("label", "labels", "entities", "cats")


def match(source: Source, options: ReadOptions) -> Match:
    rows = documents.first_objects(source)
    if options.annotator_columns or any(map(_is_native, rows)):
        return Match.NO
    if any(_is_doccano(row) for row in rows):
        return Match.CERTAIN
    # The native file never has a list under "label", though --label-column may name such a key.
    labels = [row["label"] for row in rows if row.get("label") is not None]
    all_lists = labels and all(isinstance(each, list) and not objects.only_objects(each) for each in labels)
    return Match.CERTAIN if all_lists and not options.label_column else Match.NO


def _is_native(row: JsonRow) -> bool:
    named = any("annotator" in each for each in objects.only_objects(row.get("annotations")))
    return named or isinstance(row.get("final"), dict) or isinstance(row.get("spans"), list)


def _is_doccano(row: JsonRow) -> bool:
    lists = {key: row[key] for key in (*_ANSWER_FIELDS, "annotations") if isinstance(row.get(key), list)}
    if not lists or (isinstance(row.get("label"), str) and "Comments" not in row):
        return False
    return (
        bool(row.keys() & _EXPORT_KEYS)
        or isinstance(row.get(OURS), dict)
        or any(isinstance(each, list) for key in ("label", "labels") for each in lists.get(key, ()))
        or any("start_offset" in each for given in lists.values() for each in objects.only_objects(given))
        or lists.keys() >= {"entities", "cats"}
        or ("entities" in lists and isinstance(row.get("relations"), list) and not lists["entities"])
        or (isinstance(row.get("data"), str) and "text" not in row and "annotations" not in lists)
    )


def match_archive(archive: Archive) -> bool:
    try:
        fits = (_is_doccano_member(archive, member) for member in _json_members(archive))
        known = (fit for fit in fits if fit is not None)
        return next(known, False) and all(known)
    except FormatError:
        return False


def _is_doccano_member(archive: Archive, member: ZipMember, encoding: str | None = None) -> bool | None:
    try:
        with members.opened(archive, member, encoding) as source:
            return bool(source.head) and match(source, ReadOptions()) is Match.CERTAIN
    except EmptyFile:  # the file of an annotator who confirmed nothing
        return None
    except Doubt as doubt:  # about the code page, on which the keys do not depend
        return _is_doccano_member(archive, member, doubt.choices[0].options["encoding"])


def _json_members(archive: Archive) -> list[ZipMember]:
    return [member for member in archive.members if member.name.lower().endswith((".jsonl", ".json"))]


def read_archive(archive: Archive, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    files = _json_members(archive)
    tally(notes, "files in the zip passed over, since they are not doccano's", len(archive.members) - len(files))
    for member in files:
        with members.unless_empty(notes), members.opened(archive, member, options.encoding) as source:
            rows = _read(source, options, notes, PurePosixPath(member.name).stem)
            yield from (members.placed(row, member) for row in rows)


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    """A file's name is taken for its annotator only inside doccano's zip: a loose file may have been renamed."""
    return _read(source, options, notes, None)


def _read(source: Source, options: ReadOptions, notes: Counter[str], name: str | None) -> Iterator[Record | BadRow]:
    if options.annotator_columns:
        raise FormatError("A doccano file has no column per annotator. Leave out --annotator-columns.")
    rows = documents.first_objects(source)
    objects.require_keys(source, column_options(options) + ([("--layer", options.layer)] if options.layer else []))
    reader = _ExampleReader(options, _answer_field(rows, options), _annotator(rows, name), notes)
    return objects.read_each(objects.entries(source, notes), reader.record)


def _annotator(rows: list[JsonRow], name: str | None) -> str | None:
    if name == _SHARED_FILE:
        return None
    exported = any(row.keys() & _EXPORT_KEYS for row in rows)
    return name if exported or not (name in _SPLITS or any(OURS in row for row in rows)) else None


def _answer_field(rows: list[JsonRow], options: ReadOptions) -> str | None:
    """The field that an option names. Without one, refuse a file in which no field, or several, fit the project."""
    if named := options.layer or options.label_column:
        return named
    has_spans = {
        key: _is_span(row[key][0])
        for row in rows
        for key in _ANSWER_FIELDS
        if row.get(key) and isinstance(row[key], list)
    }
    fitting = [key for key, spans in has_spans.items() if spans == (options.answer_key == "spans")]
    if len(fitting) > 1 and any(sum(bool(row.get(key)) for key in fitting) > 1 for row in rows):
        raise which_question(fitting)
    if has_spans and not fitting and not any(row.keys() >= {"entities", "cats"} for row in rows):
        held, task = ("categories", "classify or multilabel") if options.answer_key == "spans" else ("spans", "spans")
        raise FormatError(f"This doccano file holds {held}. Import it into a project whose task is {task}.")
    return None


def _is_span(given: Any) -> bool:
    return isinstance(given, list) or (isinstance(given, dict) and "start_offset" in given)


@dataclass
class _ExampleReader:
    options: ReadOptions
    answer_field: str | None  # where an option names it
    annotator: str | None
    notes: Counter[str]

    def record(self, row: JsonRow, line: int) -> Record:
        options = self.options
        text = objects.take(row, options.text_column or ("data" if "text" not in map(folded, row) else "text"))
        ours = row.pop(OURS) if isinstance(row.get(OURS), dict) else {}
        item = {"text": text, "id": objects.take(row, options.id_column or "id")}
        record = native.to_record({key: ours.get(key) for key in native.KEYS} | item, line, self.notes)
        who = None if options.annotator_column else self.annotator
        who = who or objects.take(row, options.annotator_column or "annotator")
        who = None if who in (None, "") else values.name(who, "the annotator's name", MAX_NAME)
        is_approved = bool(row.pop("annotation_approver", None))

        by_user: dict[str, list[Any]] = {}
        for each in values.array(row.pop("annotations", None), "annotations"):  # before version 1.3
            user = values.name(values.mapping(each, "an annotation").get("user"), "an annotation's user", MAX_NAME)
            by_user.setdefault(user, []).append(each if _is_span(each) else each.get("label"))
        for user, theirs in by_user.items():
            self._attach(record, user, self._answer(theirs, record.text))

        given = self._take_answer(row)
        may_be_empty = options.answer_key != "label" and (is_approved or options.empty_is_answer)
        if given or (given is not None and may_be_empty):
            answer = self._answer(given, record.text)
            if options.annotator_column and not who:
                raise RowError(f"the line has an answer, but no annotator under {shown(options.annotator_column)}")
            if who or not (ours and answer == _exported_answer(record)):
                self._attach(record, who, answer)
        elif given is not None and options.answer_key != "label" and (who or not ours):
            self.notes["empty answers read as not yet answered, since doccano writes both alike"] += 1

        for each in values.array(row.pop("Comments", None), "the comments"):
            if who:
                words = each.get("comment") if isinstance(each, dict) else each
                record.comments.append(Comment(who, values.string(words, "a comment")))
            else:
                self.notes["comments not kept, since the file does not say whose they are"] += 1
        tally(self.notes, "relations not kept", len(values.array(row.pop("relations", None), "relations")))
        record.meta = objects.unnested(row, "meta", "metadata")  # as old versions, and our export, have it
        return record

    def _take_answer(self, row: JsonRow) -> list[Any] | None:
        """Remove every answer field from the row, and return the one that fits the project. None if it has none."""
        found = None if self.answer_field is None else objects.take(row, self.answer_field)
        wrong_field = "cats" if self.options.answer_key == "spans" else "entities"
        for key in _ANSWER_FIELDS:
            if (given := objects.take(row, key)) is None:
                continue
            is_wrong_kind = (
                isinstance(given, list) and given and _is_span(given[0]) != (self.options.answer_key == "spans")
            )
            others = found or any(row.get(other) for other in _ANSWER_FIELDS)
            if self.answer_field is None and key != wrong_field and not found and not (is_wrong_kind and others):
                found = given
            elif given:
                self.notes[f"answers under {shown(key)} not kept"] += len(given) if isinstance(given, list) else 1
        return found if found is None or isinstance(found, list) else [] if found == "" else [found]

    def _answer(self, given: list[Any], text: str) -> Answer:
        if self.options.answer_key == "spans":
            utf16 = Utf16(text)
            return answers.of_spans(self._span(each, text, utf16) for each in given)
        answer = answers.of_labels([values.name(each, "a label") for each in given], self.options.answer_key)
        assert answer  # an empty list is an answer only where the project takes several labels
        return answer

    def _span(self, given: Any, text: str, utf16: Utf16) -> Span:
        if isinstance(given, dict):
            given = [given.get(key) for key in ("start_offset", "end_offset", "label")]
        if not isinstance(given, list) or len(given) != 3:
            raise RowError(f"a span must be [start, end, label], not {shown(given)}")
        units = values.integer(given[0], "the start of a span"), values.integer(given[1], "the end of a span")
        points = utf16.to_code_point(units[0]), utf16.to_code_point(units[1])
        if None in points:
            raise RowError(f"the span {shown(given)} cuts a character in two; doccano's offsets are UTF-16 units")
        span = answers.checked_span(*points, given[2], text)
        if points != units:
            self.notes[CONVERTED] += 1
        return span

    def _attach(self, record: Record, who: str | None, answer: Answer) -> None:
        earlier = next((each for each in record.annotations if each.annotator == who), None)
        if who is None:
            record.final = Final(answer)
        elif earlier is None:
            record.annotations.append(Annotation(who, answer))
        elif earlier.answer != answer:
            self.notes["answers not kept, since the line has another by the same person"] += 1


def _exported_answer(record: Record) -> Answer | None:
    """An import into doccano takes one answer per item: the final, or else the one that all readers gave."""
    given = [record.final.answer] if record.final else [each.answer for each in record.annotations if not each.late]
    return given[0] if given and all(each == given[0] for each in given) else None


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    """What doccano has no place for goes under the key OURS."""
    for record in records:
        answer = _exported_answer(record)
        _count_losses(record, answer, notes)
        ours = {key: value for key, value in native.from_record(record).items() if key not in ("id", "text", "meta")}
        # Every line has the same keys, or doccano's data frame fills the gaps with NaN, which it cannot store.
        row = {"id": record.id, "text": record.text, "label": _label(answer, record.text), "meta": record.meta}
        yield objects.line_of(row | {OURS: ours})


def _label(answer: Answer | None, text: str) -> list[Any]:
    if answer is None:
        return []
    if "spans" in answer:
        to_units = Utf16(text).from_code_point
        return [[to_units(start), to_units(end), label] for start, end, label in answers.spans_in(answer)]
    return answers.labels_in(answer)


def _count_losses(record: Record, answer: Answer | None, notes: Counter[str]) -> None:
    as_metadata = "annotations kept only as metadata, since doccano imports one answer per item"
    tally(notes, as_metadata, len(record.annotations))
    tally(notes, "predictions kept only as metadata", record.prediction is not None)
    if answer is None:
        tally(notes, "items written with no label, since their annotators differ", bool(record.annotations))
    elif not any(answer.values()):
        notes["empty answers that doccano will show as not yet answered"] += 1
    elif answers.any_overlap(answers.spans_in(answer)):
        notes["items with overlapping spans, which doccano drops unless its project allows them"] += 1


FORMAT = Format(
    "doccano",
    "doccano",
    "jsonl",
    objects.CONTENT_TYPE,
    match,
    read,
    write,
    match_archive=match_archive,
    read_archive=read_archive,
    keeps="Texts and metadata, with one answer each.",
    loses="Each person’s answer and the prediction are kept only as metadata.",
)
