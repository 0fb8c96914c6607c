"""The way in to every format: detect, read and write."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import repeat
from pathlib import Path

from apps.formats import (
    brat,
    conll,
    csv,
    doccano,
    huggingface,
    jsonl,
    label_studio,
    limits,
    members,
    prodigy,
    release,
    text,
    webanno,
    xlsx,
)
from apps.formats.archives import Archive, Member
from apps.formats.format import Format, Match, column_options
from apps.formats.records import BadRow, EmptyFile, FormatError, Layout, ReadOptions, Record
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

Found = Iterator[tuple[Format, Record | BadRow]]


def detect(path: Path, options: ReadOptions) -> str:
    """Name the format of the content, or of a zip's first items. Raises FormatError if reading could not begin."""
    found, _ = next(_read(path, None, options, Counter()))
    return found.name


def read(path: Path, *, format: str | None, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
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
        raise FormatError(f"{_misfit(WRITABLE[format])} Choose from {others}.")
    return writer(records, layout, notes)


def _misfit(format: Format) -> str:
    return f"{format.title} holds only {format.answer_key}, and this is not a {format.answer_key} project."


def _best_match(source: Source, options: ReadOptions) -> tuple[Format, Match]:
    best, best_match = FORMATS[-1], Match.NO
    for candidate in FORMATS:
        match = candidate.match(source, options)
        if match is Match.CERTAIN:
            return candidate, match
        if match > best_match:
            best, best_match = candidate, match
    return best, best_match


def _read(path: Path, named: Format | None, options: ReadOptions, notes: Counter[str]) -> Found:
    source = Source(path, options.encoding)
    if source.archive:
        rows = _of_archive(source.archive, named, options, notes)
    else:
        if source.is_gzip:
            options = replace(options, file_name=re.sub(r"(?i)\.gz(ip)?$", "", options.file_name))
        rows = _of_file(source, named or _best_match(source, options)[0], options, notes)
    if (first := next(rows, None)) is None:
        raise EmptyFile("The file is empty: it holds no items.")
    yield first
    yield from rows


def _require_fit(format: Format, options: ReadOptions) -> None:
    if not format.fits(options.answer_key):
        advice = f"Import it into a project whose task is {format.answer_key}, or give another --format."
        raise FormatError(f"{_misfit(format)} {advice}")


def _of_file(source: Source, format: Format, options: ReadOptions, notes: Counter[str]) -> Found:
    _require_fit(format, options)
    return zip(repeat(format), format.read(source, options, notes))


def _of_archive(archive: Archive, named: Format | None, options: ReadOptions, notes: Counter[str]) -> Found:
    if archive.junk:
        notes[members.PASSED_OVER] += len(archive.junk)
    for format in [named] if named else FORMATS:
        if format.match_archive and format.read_archive and format.match_archive(archive):
            _require_fit(format, options)
            yield from zip(repeat(format), format.read_archive(archive, options, notes))
            return
    if splits := release.splits(archive):
        notes[members.PASSED_OVER] += len(archive.members) - len(splits)
        for split, member in splits.items():
            for format, row in _of_member(archive, member, named or jsonl.FORMAT, options, notes):
                if isinstance(row, Record):
                    row.meta.setdefault("split", split)
                yield format, row
    elif len(archive.members) == 1:
        options = replace(options, file_name=archive.members[0].name)
        with members.opened(archive, archive.members[0], options.encoding) as source:
            yield from _of_file(source, named or _best_match(source, options)[0], options, notes)
    else:
        with closing(members.Ids()) as ids:
            for member in archive.members:
                for format, row in _of_member(archive, member, named, options, notes):
                    if isinstance(row, Record) and ids.respare(row):
                        notes["items given a new id, since an earlier file in the zip uses theirs"] += 1
                    yield format, row


def _of_member(
    archive: Archive, member: Member, named: Format | None, options: ReadOptions, notes: Counter[str]
) -> Found:
    options = replace(options, file_name=member.name)
    try:
        with members.opened(archive, member, options.encoding) as source:
            if source.is_blank:
                raise EmptyFile
            format, match = (named, Match.CERTAIN) if named else _best_match(source, options)
            # Prose with commas can pass for a table, so only a good match outweighs the name.
            if match < Match.LIKELY and member.name.lower().endswith(".txt") and not column_options(options):
                rows: Found = zip(repeat(text.FORMAT), text.read_document(source, options, notes))
            else:
                rows = _of_file(source, format, options, notes)
            for format, row in rows:
                if isinstance(row, Record):
                    row.file = member.name
                yield format, row.within(member.name) if isinstance(row, BadRow) else row
    except EmptyFile:
        notes[members.PASSED_OVER] += 1
