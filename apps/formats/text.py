"""Plain text: an item per line that is not blank."""

import re
from collections import Counter
from collections.abc import Iterator

from apps.formats.format import Format, Match, column_options
from apps.formats.records import BadRow, FormatError, ReadOptions, Record
from apps.formats.source import Source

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


FORMAT = Format("text", "Plain text", "txt", "text/plain; charset=utf-8", match, read)
