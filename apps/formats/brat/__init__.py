"""brat's standoff format: each document a .txt file, with its spans in an .ann file beside it."""

from apps.formats.brat import reader, writer
from apps.formats.format import Format

FORMAT = Format(
    "brat",
    "brat",
    "zip",
    "application/zip",
    reader.match,
    reader.read,
    writer.write,
    answer_keys=("spans",),
    match_archive=reader.match_archive,
    read_archive=reader.read_archive,
    keeps="A zip of .txt and .ann files, overlapping spans included.",
    loses="Loses metadata, predictions and comments.",
)
