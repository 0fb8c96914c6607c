"""Answers as other tools have them: a list of labels, however many the project takes, or of spans."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from apps.formats import values
from apps.formats.records import Answer
from apps.formats.values import RowError, listed

Span = dict[str, Any]


def of_labels(given: Iterable[str], answer_key: str) -> Answer | None:
    """None where the project takes one label and none was given."""
    labels = list(dict.fromkeys(given))
    if answer_key == "labels":
        return {"labels": labels}
    if len(labels) > 1:
        raise RowError(f"an answer has the labels {listed(labels)}; import the file into a multilabel project")
    return {"label": labels[0]} if labels else None


def labels_in(answer: Answer) -> list[str]:
    return answer["labels"] if "labels" in answer else [answer["label"]]


def span(start: Any, end: Any, label: Any, text: str, what: str = "a span") -> Span:
    start, end = values.extent(start, end, text, what)
    return {"start": start, "end": end, "label": values.name(label, f"the label of {what}")}


def of_spans(spans: Iterable[Span]) -> Answer:
    return {"spans": sorted(spans, key=lambda each: (each["start"], each["end"], each["label"]))}


def any_overlap(spans: Iterable[Span]) -> bool:
    extents = sorted((each["start"], each["end"]) for each in spans)
    return any(later[0] < earlier[1] for earlier, later in pairwise(extents))
