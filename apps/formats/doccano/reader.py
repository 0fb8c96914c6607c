"""Recognising doccano's files, and telling whose they are and which question they answer."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from apps.formats import documents, members, objects
from apps.formats.archives import Archive, ZipMember
from apps.formats.doccano.examples import ANSWER_FIELDS, ExampleReader, is_span
from apps.formats.format import Match, column_options
from apps.formats.objects import OURS, JsonRow
from apps.formats.records import BadRow, EmptyFile, FormatError, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.values import listed

_EXPORT_KEYS = {"Comments", "annotation_approver"}  # which only doccano itself writes
_SHARED_FILE = "all"  # of a project whose members share one set of labels
_SPLITS = ("train", "dev", "test", "valid", "validation")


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
    lists = {key: row[key] for key in (*ANSWER_FIELDS, "annotations") if isinstance(row.get(key), list)}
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
    found = False
    for member in _json_members(archive):
        try:
            with members.opened(archive, member, None) as source:
                if source.head and not (found := match(source, ReadOptions()) is Match.CERTAIN):
                    return False
        except EmptyFile:  # the file of an annotator who confirmed nothing
            continue
        except FormatError:
            return False
    return found


def _json_members(archive: Archive) -> list[ZipMember]:
    return [member for member in archive.members if member.name.lower().endswith((".jsonl", ".json"))]


def read_archive(archive: Archive, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    files = _json_members(archive)
    if others := len(archive.members) - len(files):
        notes["files in the zip passed over, since they are not doccano's"] += others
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
    reader = ExampleReader(options, _answer_field(rows, options), _annotator(rows, name), notes)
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
        key: is_span(row[key][0])
        for row in rows
        for key in ANSWER_FIELDS
        if row.get(key) and isinstance(row[key], list)
    }
    fitting = [key for key, spans in has_spans.items() if spans == (options.answer_key == "spans")]
    if len(fitting) > 1 and any(sum(bool(row.get(key)) for key in fitting) > 1 for row in rows):
        raise FormatError(f"The file answers several questions: {listed(fitting)}. Choose one with --layer.")
    if has_spans and not fitting and not any(row.keys() >= {"entities", "cats"} for row in rows):
        held, task = ("categories", "classify or multilabel") if options.answer_key == "spans" else ("spans", "spans")
        raise FormatError(f"This doccano file holds {held}. Import it into a project whose task is {task}.")
    return None
