"""Labelled stretches of the text, which may nest, overlap or be none at all."""

import json
from typing import Any

from django.http import QueryDict

from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.questions.kinds.kind import Kind
from apps.questions.label_set import LabelSet


def _clean(spans: Any, text: str, labels: LabelSet) -> list[dict[str, Any]]:
    cleaned = set()
    for span in spans if isinstance(spans, list) else [None]:
        start, end, label = (span.get(key) if isinstance(span, dict) else None for key in ("start", "end", "label"))
        if type(start) is not int or type(end) is not int or not isinstance(label, str):
            raise Refused("Each span needs a whole-number start and end, and a label.")
        if not 0 <= start < end <= len(text):
            raise Refused(f"The span {start} to {end} does not lie within the text's {len(text):,} characters.")
        cleaned.add((start, end, labels.resolve(label)))
    return [{"start": start, "end": end, "label": label} for start, end, label in sorted(cleaned)]


def _from_form(form: QueryDict) -> Answer:
    try:
        return {"spans": json.loads(form.get("spans", ""))}
    except (ValueError, RecursionError):
        # Refused by `_clean`, and only if the answer is used: discarding an item needs none.
        return {"spans": None}


def _describe(answer: Answer, text: str) -> str:
    return ", ".join(f"{text[span['start'] : span['end']]} ({span['label']})" for span in answer["spans"]) or "no spans"


KIND = Kind(
    key="spans",
    clean=_clean,
    from_form=_from_form,
    units=lambda answer: {(span["label"], (span["start"], span["end"])) for span in answer["spans"]},
    describe=_describe,
)
