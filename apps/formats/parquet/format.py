"""Parquet's entry in the registry. Its rows go to the reader that the same rows would have as JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from apps.formats import (
    doccano,
    documents,
    huggingface,
    jsonl,
    label_studio,
    members,
    native,
    objects,
    prodigy,
    spacy,
    values,
)
from apps.formats.archives import Archive
from apps.formats.doubts import Doubt
from apps.formats.format import Format, Match, best_match, column_options
from apps.formats.parquet import exported
from apps.formats.parquet.shards import columns_in, shards_of
from apps.formats.records import BadRow, EmptyFile, FormatError, Layout, ReadOptions, Record, tally
from apps.formats.shapes import nested_shapes, shapes_for
from apps.formats.source import Source

_READERS = (label_studio.FORMAT, spacy.FORMAT, prodigy.FORMAT, huggingface.FORMAT, doccano.FORMAT, jsonl.FORMAT)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# Only at the start of a message, since the rest may quote the file.
_LINE = re.compile(r"^((?:line \d+: )?(?:[Tt]he|No) )(?:line|object)\b")


def match(source: Source, options: ReadOptions) -> Match:
    return Match.CERTAIN if source.is_parquet or _is_lfs_pointer(source) else Match.NO


def _is_lfs_pointer(source: Source) -> bool:
    """What a clone of a dataset has in place of each file, if Git LFS is not installed."""
    with source.path.open("rb") as file:
        return file.read(len(_LFS_POINTER)) == _LFS_POINTER


def reader_of(source: Source, options: ReadOptions) -> Format | None:
    """The JSON format that the rows are read as. None for our own export."""
    if exported.is_export(source.parquet.columns):
        return None
    found, _ = best_match(_READERS, source, options)
    # doccano would take an empty list of labels for an example that nobody has opened.
    lists = [each["label"] for each in documents.first_objects(source) if isinstance(each.get("label"), list)]
    if found is doccano.FORMAT and lists and all(isinstance(label, str) for each in lists for label in each):
        return jsonl.FORMAT if options.annotator_column else huggingface.FORMAT
    return found


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if _is_lfs_pointer(source):
        raise FormatError("The file only points to one that Git LFS keeps. Fetch the file itself with `git lfs pull`.")
    if not source.is_parquet:
        raise FormatError("The file is not a Parquet file. Leave out --format.")
    try:
        for row in _rows(source, options, notes):
            if isinstance(row, BadRow):
                row.cause = _of_rows(row.cause)
                yield row
                continue
            if None in row.meta.values():  # every row has every column, so null is how a row lacks one
                row.meta = {key: value for key, value in row.meta.items() if value is not None}
            if source.parquet.is_dataset and row.id is not None and row.text:  # each split may number its rows from 0
                row.fallback_id = row.fallback_id or values.digest(row.id, row.text)
            yield row
    except Doubt as doubt:
        raise Doubt(_of_rows(doubt.question), doubt.choices, doubt.hint) from doubt
    except EmptyFile:
        raise
    except FormatError as error:
        raise FormatError(_of_rows(str(error))) from error


def _rows(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if reader := reader_of(source, options):
        reader.require_fit(options)
        return reader.read(source, options, notes)
    shapes = shapes_for(options)
    as_written = {("--text-column", "text"), ("--id-column", "id"), *(("--label-column", key) for key in shapes)}
    if named := [flag for flag, name in column_options(options) if (flag, name) not in as_written]:
        raise FormatError(
            f"The file is Doubleread’s own export, whose columns have their roles. Leave out {named[0]}, "
            "or give --format jsonl to read it as any other table."
        )
    return objects.read_each(
        objects.entries(source, notes),
        lambda row, line: native.to_record(exported.nested(row, shapes), line, notes, nested_shapes(options)),
    )


def _of_rows(message: str) -> str:
    return re.sub(r"^line(?= \d)", "row", _LINE.sub(r"\1row", message))


def _read_shards(archive: Archive, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    shards = shards_of(archive)
    tally(notes, members.PASSED_OVER, len(archive.members) - len(shards))
    with members.distinct_ids(notes) as checked:
        for shard in shards:
            with members.unless_empty(notes), members.opened(archive, shard, None) as source:
                source.shared_columns = columns_in(shard.name)
                yield from (checked(members.placed(row, shard)) for row in read(source, options, notes))


def _write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    from apps.formats.parquet.writer import write

    return write(records, layout, notes)


FORMAT = Format(
    "parquet",
    "Parquet",
    "parquet",
    "application/vnd.apache.parquet",
    match,
    read,
    _write,
    keeps="Typed columns for pandas and the datasets library, with each person’s answers.",
    loses="Loses only empty metadata values.",
    answer_keys=None,
    match_archive=lambda archive: bool(shards_of(archive)),
    read_archive=_read_shards,
)
