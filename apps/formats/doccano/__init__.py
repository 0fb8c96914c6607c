"""doccano's JSON Lines: an example per line, and in its zip a file per annotator."""

from apps.formats import objects
from apps.formats.doccano import reader, writer
from apps.formats.format import Format

FORMAT = Format(
    "doccano",
    "doccano",
    "jsonl",
    objects.CONTENT_TYPE,
    reader.match,
    reader.read,
    writer.write,
    match_archive=reader.match_archive,
    read_archive=reader.read_archive,
    keeps="Texts and metadata, with one answer each.",
    loses="Each person’s answer and the prediction are kept only as metadata.",
)
