"""The columns of our own export, but for the metadata."""

from typing import Any

import pyarrow as pa

from apps.formats.parquet import JSON_TEXT, exported
from apps.formats.records import ANSWERS, Layout, WrittenQuestion

_STRING, _TIME = pa.string(), pa.timestamp("us", "UTC")
# By a kind's name. The values of any other kind are JSON text.
TYPED = {
    "label": _STRING,
    "labels": pa.list_(_STRING),
    "spans": pa.list_(pa.struct({"start": pa.int64(), "end": pa.int64(), "label": _STRING})),
    "text": _STRING,
    "ranking": pa.list_(_STRING),
}
_PARTS = pa.list_(pa.struct({"id": _STRING, "speaker": _STRING, "text": _STRING}))
_COMMENTS = pa.list_(pa.struct({"by": _STRING, "text": _STRING, "at": _TIME, "flag": _STRING}))
_RULING = pa.struct({"by": _STRING, "outcome": _STRING, "reason": _STRING, "note": _STRING, "at": _TIME})
_ORIGIN = pa.struct({"tagger": _STRING, "score": pa.float64(), "version": pa.int64()})


def _value(name: str, kind: str) -> pa.Field:
    return pa.field(name, TYPED[kind]) if kind in TYPED else pa.field(name, _STRING, metadata=JSON_TEXT)


def _under_answers(question: WrittenQuestion) -> pa.Field:
    if question.kind == "spans":
        return pa.field(question.key, pa.struct([_value("spans", "spans")]))
    return _value(question.key, question.kind)


def _soft_labels(layout: Layout) -> list[Any]:
    types = {}
    for question in (each for each in layout.questions if each.soft_labels and each.labels):
        numbers = pa.struct(dict.fromkeys(question.labels, pa.float64()))
        types[question.key] = pa.struct({"votes": pa.int64(), **dict.fromkeys(question.soft_labels, numbers)})
    if not types:
        return []
    return [("soft_labels", pa.struct(types) if layout.answer_key == ANSWERS else next(iter(types.values())))]


def columns(layout: Layout) -> list[Any]:
    origins = []
    if layout.answer_key == ANSWERS:
        answer = pa.field(ANSWERS, pa.struct([_under_answers(each) for each in layout.questions]))
        finals = [_value(exported.FINAL_OF + each.key, each.kind) for each in layout.questions]
        origins = [("by_question", pa.struct({each.key: _ORIGIN for each in layout.questions}))]
    else:
        finals = [answer := _value(layout.answer_key, layout.answer_key)]
    prediction = [("tagger", _STRING), answer, ("score", pa.float64()), ("version", pa.int64())]
    timed = [answer, ("at", _TIME), ("seconds", pa.float64())]
    seen = [("guidelines", pa.int64()), ("prelabel", pa.struct([*prediction, *origins]))]
    if layout.has_prediction_details:  # JSON text, since a prediction may have any of the labels
        prediction += [pa.field("probabilities", _STRING, metadata=JSON_TEXT), ("rationale", _STRING)]
    annotation = [
        *[("annotator", _STRING), *timed, ("purpose", _STRING), ("late", pa.bool_()), *seen],
        *[("blind", pa.struct([answer])), ("sent_back", _COMMENTS)],
        *([("retests", pa.list_(pa.struct([*timed, *seen])))] if layout.has_retests else []),
        *([("shown_order", pa.list_(_STRING))] if layout.has_parts else []),
        *([("traits", pa.struct(dict.fromkeys(layout.traits, _STRING)))] if layout.traits else []),
    ]
    return [
        *[("id", _STRING), ("text", _STRING), *([("parts", _PARTS)] if layout.has_parts else [])],
        *[(name, pa.int64()) for name in exported.MENTION if layout.has_mentions],
        *[*finals, ("final_source", _STRING), ("set_apart", pa.bool_()), ("gold", pa.bool_()), *_soft_labels(layout)],
        *[("annotations", pa.list_(pa.struct(annotation))), ("predictions", pa.list_(pa.struct(prediction)))],
        *[("adjudication", _RULING), ("comments", _COMMENTS), ("calibration_round", pa.int64())],
    ]
