"""The way in to every format: detect, read and write."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from apps.core import limits
from apps.formats import (
    brat,
    conll,
    doccano,
    huggingface,
    jsonl,
    label_studio,
    prodigy,
    spacy,
    spreadsheets,
    text,
    webanno,
)
from apps.formats.format import Format, Found, best_match
from apps.formats.mapping.parts import titles_of
from apps.formats.mapping.whole_file import as_mapped, as_work_of
from apps.formats.parquet import format as parquet
from apps.formats.records import BadRow, EmptyFile, FormatError, Layout, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.zip_reading import ZipReader

# Asked in this order, so a format stands before any that would also take its files.
FORMATS = (
    parquet.FORMAT,
    spreadsheets.XLSX,
    label_studio.FORMAT,
    spacy.FORMAT,
    prodigy.FORMAT,
    huggingface.FORMAT,
    doccano.FORMAT,
    jsonl.FORMAT,
    webanno.FORMAT,
    brat.FORMAT,
    conll.FORMAT,
    spreadsheets.CSV,
    text.FORMAT,
)
READABLE = {each.name: each for each in FORMATS}
WRITABLE = {each.name: each for each in FORMATS if each.write}


def detect(path: Path, options: ReadOptions) -> str:
    """Name the format of the content, or of a zip's first items. Raises FormatError if reading could not begin."""
    found, _ = next(_read(path, None, replace(options, most_rows=1), Counter()))
    return found.name


def read(
    path: Path, *, format: str | None, options: ReadOptions, notes: Counter[str]
) -> Generator[Record | BadRow, None, None]:
    """Stream the file's rows. FormatError is raised while iterating, and `notes` is complete at the end."""
    if format and format not in READABLE:
        raise FormatError(f"--format {format!r} cannot be read. Choose from {', '.join(READABLE)}.")
    longest = limits.TEXT.value
    for _, row in _read(path, READABLE[format] if format else None, options, notes):
        if isinstance(row, Record) and len(row.text) > longest:
            cause = f"the text has {len(row.text):,} characters, more than {limits.TEXT}"
            yield BadRow(row.line, cause).within(row.file)
        else:
            yield row


def write(records: Iterable[Record], *, format: str, layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    """Stream a file. An unknown format is refused at once, before a response or an output file is begun."""
    writer = WRITABLE[format].write if format in WRITABLE else None
    if writer is None:
        raise FormatError(f"--format {format!r} cannot be written. Choose from {', '.join(WRITABLE)}.")
    if not WRITABLE[format].fits(layout.answer_key):
        others = ", ".join(name for name, each in WRITABLE.items() if each.fits(layout.answer_key))
        raise WRITABLE[format].misfit(f"Choose from {others}.")
    return writer(records, layout, notes)


def with_annotator_named(options: ReadOptions) -> ReadOptions:
    """For a file on its own that is the work of whom it is named after."""
    is_wanted = options.annotator_from == "name" and not options.annotator
    return replace(options, annotator=titles_of([options.file_name])[0] or None) if is_wanted else options


def _read(path: Path, named: Format | None, options: ReadOptions, notes: Counter[str]) -> Found:
    source = Source(path, options.encoding)
    options = options.with_shorthands()
    if source.archive:
        rows = ZipReader(source.archive, FORMATS, named, options).rows(notes)
    else:
        format = named or best_match(FORMATS, source, options)[0]
        options = options if format is spreadsheets.XLSX else with_annotator_named(options)
        rows = format.rows(source, options, notes)
    if options.annotator:
        rows = as_work_of(rows, options.annotator, "--annotator")
    if options.columns or options.missing:
        rows = as_mapped(rows, options, notes)
    if (first := next(rows, None)) is None:
        raise EmptyFile("The file is empty: it holds no items.")
    yield first
    yield from rows
