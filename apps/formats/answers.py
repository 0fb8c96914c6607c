"""Between an Answer and what other tools hold: a list of labels, or a list of spans."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from apps.core.spans import Span, from_json
from apps.formats import values
from apps.formats.records import Answer
from apps.formats.values import RowError, listed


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


def checked_span(start: Any, end: Any, label: Any, text: str) -> Span:
    """Raises RowError."""
    return Span(*values.extent(start, end, text, "a span"), values.name(label, "the label of a span"))


def of_spans(spans: Iterable[Span]) -> Answer:
    return {"spans": [span.as_json() for span in spans]}


def spans_in(answer: Answer) -> list[Span]:
    return from_json(answer.get("spans", ()))


def any_overlap(spans: Iterable[Span]) -> bool:
    return any(earlier.overlaps(later) for earlier, later in pairwise(sorted(spans)))
