"""Plain text: an item per line that is not blank, or per document in a zip."""

import re
from collections import Counter
from collections.abc import Iterator

from apps.formats import members
from apps.formats.format import Format, Match, refuse_columns
from apps.formats.records import BadRow, FormatError, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.values import RowError

MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)\b", re.IGNORECASE)


def match(source: Source, options: ReadOptions) -> Match:
    if MARKUP.match(source.head[0].text):
        raise FormatError("The file appears to be HTML or XML. To take each line as an item, give --format text.")
    return Match.FALLBACK


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    refuse_columns(options, FORMAT.title, "another --format")
    for line in source.lines(notes):
        if line.fault:
            yield BadRow(line.number, line.fault)
        elif line.text.strip():
            yield Record(line.text.rstrip("\r\n"), line=line.number)


def document(source: Source, file: str, notes: Counter[str]) -> Record | BadRow:
    try:
        text = members.whole_text(source, notes).rstrip("\r\n")
    except RowError as error:
        return BadRow(1, str(error))
    notes["text files taken as one item each (--format text takes each line)"] += 1
    return members.named_record(file[: -len(".txt")], text, file=file)


FORMAT = Format("text", "Plain text", "txt", "text/plain; charset=utf-8", match, read, answer_keys=None)
