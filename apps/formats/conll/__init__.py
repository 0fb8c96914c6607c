"""CoNLL: a token per line, its tag in a column, and a blank line between sentences."""

from apps.formats.conll import choosing, reader, writer
from apps.formats.format import Format

FORMAT = Format(
    "conll",
    "CoNLL",
    "conll",
    "text/plain; charset=utf-8",
    choosing.match,
    reader.read,
    writer.write,
    answer_keys=("spans",),
    keeps="Finals, as a token and its tag per line.",
    loses="Loses items with no final, the shorter of overlapping spans, and spaces at a span’s edges.",
)
