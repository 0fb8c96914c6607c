"""Label Studio's JSON, a task per item, and its JSON-MIN, a row per annotation."""

from apps.formats import documents
from apps.formats.format import Format, Match
from apps.formats.label_studio import json_min, tasks
from apps.formats.label_studio.reader import read
from apps.formats.label_studio.writer import write
from apps.formats.records import ANSWER_KEYS, ANSWERS, ReadOptions
from apps.formats.source import Source


def match(source: Source, options: ReadOptions) -> Match:
    rows = documents.first_objects(source)
    if any(tasks.is_task(row) and (options.text_column or "text") not in row for row in rows):
        return Match.CERTAIN
    if not rows or options.annotator_columns or options.annotator_column not in (None, "annotator"):
        return Match.NO
    in_array = documents.is_array(source)
    return Match.CERTAIN if json_min.recognise(rows, in_array) else Match.NO


FORMAT = Format(
    "label-studio",
    "Label Studio",
    "json",
    "application/json; charset=utf-8",
    match,
    read,
    write,
    answer_keys=(*ANSWER_KEYS, ANSWERS),
    keeps="Tasks with each person’s answers and the predictions.",
    loses="Loses comments and rulings.",
)
