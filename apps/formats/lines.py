"""A record as a line of our own files: the native object, with what follows from the readings or was asked for."""

from typing import Any

from apps.formats import native
from apps.formats.records import ANSWERS, Answer, Layout, Prediction, Record


def line_for(record: Record, layout: Layout) -> dict[str, Any]:
    line = native.from_record(record)
    if record.soft_labels:
        is_keyed = layout.answer_key == ANSWERS
        line["soft_labels"] = record.soft_labels if is_keyed else next(iter(record.soft_labels.values()))
    for annotation in line.get("annotations", ()) if layout.traits else ():
        if traits := record.traits.get(annotation["annotator"]):
            annotation["traits"] = traits
    return line


def values_in(answer: Answer) -> dict[str, Any]:
    """Those under "answers", each as a file with only that question has it: spans are then a plain list."""
    return {
        key: value["spans"] if isinstance(value, dict) and "spans" in value else value
        for key, value in answer[ANSWERS].items()
    }


def prelabels_in(record: Record) -> list[Prediction]:
    """With several questions: the predictions that are the first to answer one."""
    found, answered = [], set[str]()
    for prediction in record.predictions:
        if not answered.issuperset(prediction.answer[ANSWERS]):
            found.append(prediction)
            answered.update(prediction.answer[ANSWERS])
    return found
