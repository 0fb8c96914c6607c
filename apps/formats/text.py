"""Plain text: an item per line that is not blank, or per document in a zip."""

import re
from collections import Counter
from collections.abc import Iterator

from apps.formats import members
from apps.formats.format import Format, Match, column_options
from apps.formats.records import BadRow, FormatError, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.values import RowError

MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)\b", re.IGNORECASE)


def match(source: Source, options: ReadOptions) -> Match:
    if MARKUP.match(source.head[0].text):
        raise FormatError("The file appears to be HTML or XML. To take each line as an item, give --format text.")
    return Match.FALLBACK


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if named := column_options(options):
        raise FormatError(f"Plain text has no columns. Leave out {named[0][0]}, or give another --format.")
    for line in source.lines(notes):
        if line.fault:
            yield BadRow(line.number, line.fault)
        elif line.text.strip():
            yield Record(line.text.rstrip("\r\n"), line=line.number)


def read_document(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    try:
        text = members.whole_text(source, notes).rstrip("\r\n")
    except RowError as error:
        yield BadRow(1, str(error))
    else:
        notes["text files taken as one item each (--format text takes each line)"] += 1
        yield members.named_record(options.file_name[: -len(".txt")], text, file=options.file_name)


FORMAT = Format("text", "Plain text", "txt", "text/plain; charset=utf-8", match, read)
