"""Prodigy: a JSON object per task and person. Also spaCy's text categories."""

from apps.formats import objects
from apps.formats.format import Format
from apps.formats.prodigy import reader, writer

FORMAT = Format(
    "prodigy",
    "Prodigy",
    "jsonl",
    objects.CONTENT_TYPE,
    reader.match,
    reader.read,
    writer.write,
    keeps="A line per answer, with its annotator.",
    loses="Loses predictions, comments and rulings.",
)
