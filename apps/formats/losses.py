"""What an export leaves out of an item. A writer says what it keeps, so that no loss can go uncounted."""

from collections import Counter
from collections.abc import Collection
from enum import StrEnum

from apps.formats.records import Record


class Part(StrEnum):
    METADATA = "metadata values"
    MENTION = "mentions"
    ANNOTATIONS = "annotations"
    LATE = "late annotations"
    TIMES = "annotation times"
    SECONDS = "annotation durations"
    PRELABELS = "records of the pre-label shown"
    GUIDELINES = "records of the guidelines' revision"
    PURPOSES = "marks of calibration and third readings"
    BLIND = "answers from before they were sent back"
    SOURCE = "finals' sources"
    GOLD = "gold marks"
    PREDICTION = "predictions"
    OTHER_PREDICTIONS = "imported predictions beside the pre-label"
    RULING = "rulings"
    COMMENTS = "comments"
    ROUND = "calibration rounds' numbers"


def count(record: Record, notes: Counter[str], *, kept: Collection[Part]) -> None:
    """An annotation that is left out is counted once, and not again for each of its details."""
    annotations = record.annotations
    written = [each for each in annotations if Part.ANNOTATIONS in kept and (Part.LATE in kept or not each.late)]
    held = {
        Part.METADATA: len(record.meta),
        Part.MENTION: record.mention is not None,
        Part.LATE if Part.ANNOTATIONS in kept else Part.ANNOTATIONS: len(annotations) - len(written),
        Part.SOURCE: bool(record.final and record.final.source != "imported"),
        Part.GOLD: bool(record.final and record.final.gold),
        Part.PREDICTION: record.prediction is not None,
        Part.OTHER_PREDICTIONS: len(record.other_predictions),
        Part.RULING: record.adjudication is not None,
        Part.COMMENTS: len(record.comments) + sum(len(each.sent_back) for each in written),
        Part.ROUND: record.round is not None,
    }
    lost = list(held.items())
    for each in written:
        lost += [
            (Part.TIMES, each.at is not None),
            (Part.SECONDS, each.seconds is not None),
            (Part.PRELABELS, each.prelabel is not None),
            (Part.GUIDELINES, each.guidelines is not None),
            (Part.PURPOSES, each.purpose != "reading"),
            (Part.BLIND, each.blind is not None),
        ]
    for part, number in lost:
        if number and part not in kept:
            notes[f"{part} not written"] += number
