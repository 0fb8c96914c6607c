"""The way in to every format: detect, read and write."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from apps.core import limits
from apps.core.plugins import Found as Plugins
from apps.core.plugins import discover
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
from apps.formats.format import Format, Found, Match, best_match, column_options
from apps.formats.mapping.parts import titles_of
from apps.formats.mapping.whole_file import as_mapped, as_predicted_by, as_work_of
from apps.formats.parquet import format as parquet
from apps.formats.plugins import adapt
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


@cache
def plugins() -> Plugins[Format]:
    return discover("format", [each.name for each in FORMATS], adapt)


class Formats(Mapping[str, Format]):
    """By name. Plug-ins are not looked for until all are listed, or a name is asked for that is not built in."""

    def __init__(self, *, to_write: bool) -> None:
        self._to_write = to_write
        self.built_in = self._of(FORMATS)

    def _of(self, formats: Iterable[Format]) -> dict[str, Format]:
        return {each.name: each for each in formats if each.write or not self._to_write}

    def __getitem__(self, name: str) -> Format:
        return self.built_in.get(name) or self._of(plugins().entries.values() if name else ())[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.built_in | self._of(plugins().entries.values()))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def require(self, name: str) -> Format:
        if name in self:
            return self[name]
        is_known = name in READABLE
        why = "" if is_known else plugins().fault_of(name) or "It is neither built in nor from an installed plug-in."
        said = (f"--format {name!r} cannot be {'written' if self._to_write else 'read'}.", why)
        raise FormatError(f"{' '.join(filter(None, said))} Choose from {', '.join(self)}.")


READABLE, WRITABLE = Formats(to_write=False), Formats(to_write=True)


def best_format(source: Source, options: ReadOptions) -> tuple[Format, Match]:
    """A plug-in is asked only about a file that no built-in format is likely to read."""
    try:
        best = best_match(FORMATS, source, options)
    except FormatError:  # such as XML, or a file that is not text
        if claimed := _claimed(source, options):
            return claimed
        raise
    return (best[1] < Match.LIKELY and _claimed(source, options)) or best


def _claimed(source: Source, options: ReadOptions) -> tuple[Format, Match] | None:
    asked = () if column_options(options) else plugins().entries.values()
    return next(((each, fit) for each in asked if (fit := each.match(source, options))), None)


def detect(path: Path, options: ReadOptions) -> str:
    """Name the format of the content, or of a zip's first items. Raises FormatError if reading could not begin."""
    found, _ = next(_read(path, None, replace(options, most_rows=1), Counter()))
    return found.name


def read(
    path: Path, *, format: str | None, options: ReadOptions, notes: Counter[str]
) -> Generator[Record | BadRow, None, None]:
    """Stream the file's rows. FormatError is raised while iterating, and `notes` is complete at the end."""
    longest = limits.TEXT.value
    for _, row in _read(path, READABLE.require(format) if format else None, options, notes):
        if isinstance(row, Record) and len(row.text) > longest:
            cause = f"the text has {len(row.text):,} characters, more than {limits.TEXT}"
            yield BadRow(row.line, cause).within(row.file)
        else:
            yield row


def write(records: Iterable[Record], *, format: str, layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    """Stream a file. An unknown format is refused at once, before a response or an output file is begun."""
    writer = WRITABLE.require(format).write
    assert writer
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
        rows = ZipReader(source.archive, FORMATS, best_format, named, options).rows(notes)
    else:
        format = named or best_format(source, options)[0]
        options = options if format is spreadsheets.XLSX else with_annotator_named(options)
        rows = format.rows(source, options, notes)
    if options.annotator:
        rows = as_work_of(rows, options.annotator, "--annotator")
    if options.columns or options.missing:
        rows = as_mapped(rows, options, notes)
    if options.tagger is not None:
        rows = as_predicted_by(rows, options.tagger)
    if (first := next(rows, None)) is None:
        raise EmptyFile("The file is empty: it holds no items.")
    yield first
    yield from rows
