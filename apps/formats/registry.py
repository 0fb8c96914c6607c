"""The way in to every format: detect, read and write."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from apps.formats import brat, conll, csv, doccano, huggingface, jsonl, label_studio, prodigy, text, webanno, xlsx
from apps.formats.format import Format, Match
from apps.formats.records import BadRow, FormatError, Layout, ReadOptions, Record
from apps.formats.source import Source

# Asked in this order; the first certain match ends the search, and the earlier format wins a tie.
FORMATS = (
    xlsx.FORMAT,
    label_studio.FORMAT,
    prodigy.FORMAT,
    huggingface.FORMAT,
    doccano.FORMAT,
    jsonl.FORMAT,
    webanno.FORMAT,
    brat.FORMAT,
    conll.FORMAT,
    csv.FORMAT,
    text.FORMAT,
)
READABLE = {each.name: each for each in FORMATS}
WRITABLE = {each.name: each for each in FORMATS if each.write}


def detect(path: Path, options: ReadOptions) -> str:
    """Name the format of the file's content. Raises FormatError if reading could not even begin."""
    source = Source(path, options.encoding)
    found = _best_match(source, options)
    next(_rows(found, source, options, Counter()))
    return found.name


def read(path: Path, *, format: str | None, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    """Stream the file's rows. FormatError is raised while iterating, and `notes` is complete at the end."""
    if format and format not in READABLE:
        raise FormatError(f"--format {format!r} cannot be read. Choose from {', '.join(READABLE)}.")
    source = Source(path, options.encoding)
    yield from _rows(READABLE[format] if format else _best_match(source, options), source, options, notes)


def write(records: Iterable[Record], *, format: str, layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    """Stream a file. An unknown format is refused at once, before a response or an output file is begun."""
    writer = WRITABLE[format].write if format in WRITABLE else None
    if writer is None:
        raise FormatError(f"--format {format!r} cannot be written. Choose from {', '.join(WRITABLE)}.")
    if not WRITABLE[format].fits(layout.answer_key):
        others = ", ".join(name for name, each in WRITABLE.items() if each.fits(layout.answer_key))
        raise FormatError(f"{_misfit(WRITABLE[format])} Choose from {others}.")
    return writer(records, layout, notes)


def _misfit(format: Format) -> str:
    return f"{format.title} holds only {format.answer_key}, and this is not a {format.answer_key} project."


def _best_match(source: Source, options: ReadOptions) -> Format:
    best, best_match = FORMATS[-1], Match.NO
    for candidate in FORMATS:
        match = candidate.match(source, options)
        if match is Match.CERTAIN:
            return candidate
        if match > best_match:
            best, best_match = candidate, match
    return best


def _rows(format: Format, source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if not format.fits(options.answer_key):
        advice = f"Import it into a project whose task is {format.answer_key}, or give another --format."
        raise FormatError(f"{_misfit(format)} {advice}")
    rows = format.read(source, options, notes)
    if (first := next(rows, None)) is None:
        raise FormatError("The file is empty: it holds no items.")
    yield first
    yield from rows
