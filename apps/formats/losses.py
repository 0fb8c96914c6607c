"""Counts what an export leaves out of an item. A writer lists what it keeps, so a new field is counted by default."""

from collections import Counter
from collections.abc import Collection
from enum import StrEnum

from apps.formats.records import Record


class Field(StrEnum):
    METADATA = "metadata values"
    MENTION = "mentions"
    PARTS = "divisions of a text into parts"
    ANNOTATIONS = "annotations"
    LATE = "late annotations"
    TIMES = "annotation times"
    SECONDS = "annotation durations"
    PRELABELS = "records of the pre-label shown"
    GUIDELINES = "records of the guidelines' revision"
    PURPOSES = "marks of calibration and third readings"
    BLIND = "answers from before they were sent back"
    RETESTS = "retests"
    SHOWN_ORDER = "records of the order in which candidates were shown"
    SOURCE = "finals' sources"
    GOLD = "gold marks"
    PREDICTION = "predictions"
    OTHER_PREDICTIONS = "predictions beside the pre-label"
    PREDICTION_DETAILS = "predictions’ probabilities and rationales"
    RULING = "rulings"
    COMMENTS = "comments"
    ROUND = "calibration rounds' numbers"


def count(record: Record, notes: Counter[str], *, kept: Collection[Field]) -> None:
    """An annotation that is left out counts once: its time, duration and so on are not counted as well."""
    annotations = record.annotations
    written = [each for each in annotations if Field.ANNOTATIONS in kept and (Field.LATE in kept or not each.late)]
    held = {
        Field.METADATA: len(record.meta),
        Field.MENTION: record.mention is not None,
        Field.PARTS: record.parts is not None,
        Field.LATE if Field.ANNOTATIONS in kept else Field.ANNOTATIONS: len(annotations) - len(written),
        Field.SOURCE: bool(record.final and record.final.source != "imported"),
        Field.GOLD: bool(record.final and record.final.gold),
        Field.PREDICTION: record.prediction is not None,
        Field.OTHER_PREDICTIONS: len(record.other_predictions),
        Field.RULING: record.adjudication is not None,
        Field.COMMENTS: len(record.comments) + sum(len(each.sent_back) for each in written),
        Field.ROUND: record.round is not None,
    }
    if Field.PREDICTION in kept:
        made = record.predictions if Field.OTHER_PREDICTIONS in kept else record.predictions[:1]
        held[Field.PREDICTION_DETAILS] = sum(bool(each.probabilities or each.rationale) for each in made)
    lost = list(held.items())
    for each in written:
        lost += [
            (Field.TIMES, each.at is not None),
            (Field.SECONDS, each.seconds is not None),
            (Field.PRELABELS, each.prelabel is not None),
            (Field.GUIDELINES, each.guidelines is not None),
            (Field.PURPOSES, each.purpose != "reading"),
            (Field.BLIND, each.blind is not None),
            (Field.RETESTS, len(each.retests)),
            (Field.SHOWN_ORDER, each.shown_order is not None),
        ]
    for field, number in lost:
        if number and field not in kept:
            notes[f"{field} not written"] += number
