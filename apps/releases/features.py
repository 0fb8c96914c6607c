"""The types of a release's fields. Left to guess them from the first lines, `datasets` fails on a later one."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from apps.formats.records import ANSWERS, Layout, WrittenQuestion
from apps.questions.models import Question

Feature = dict[str, Any]
_AS_JSON = "json"
_DTYPES = {"string": "string", "integer": "int64", "number": "float64", "boolean": "bool"}


def _type_of(value: Any) -> str:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int) and abs(value) < 2**63:
        return "int64"
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "strings"
    return {float: "float64", str: "string"}.get(type(value), _AS_JSON)


class Columns:
    """The metadata columns that have any value, each with one type."""

    def __init__(self) -> None:
        self._types: dict[str, str] = {}

    def see(self, meta: Mapping[str, Any]) -> None:
        for name, value in meta.items():
            dtype = _type_of(value)
            if (known := self._types.setdefault(name, dtype)) != dtype:
                self._types[name] = "float64" if {known, dtype} == {"int64", "float64"} else _AS_JSON

    @property
    def names(self) -> list[str]:
        return sorted(self._types)

    @property
    def mixed(self) -> list[str]:
        """Those with values of several types, or nested ones, which are written as text."""
        return [name for name in self.names if self._types[name] == _AS_JSON]

    def typed(self, meta: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: json.dumps(value, ensure_ascii=False)
            if self._types[name] == _AS_JSON and not isinstance(value, str)
            else value
            for name, value in meta.items()
        }

    def features(self) -> list[Feature]:
        special = {"strings": {"sequence": "string"}, _AS_JSON: {"dtype": "string"}}
        return [{"name": name, **special.get(dtype, {"dtype": dtype})} for name, dtype in sorted(self._types.items())]


def _plain(**types: str) -> list[Feature]:
    return [{"name": name, "dtype": dtype} for name, dtype in types.items()]


def _from_schema(schema: Mapping[str, Any]) -> Feature:
    """The type of `datasets` for a JSON schema."""
    if schema["type"] == "object":
        return {"struct": [{"name": name, **_from_schema(each)} for name, each in schema["properties"].items()]}
    if schema["type"] == "array":
        item = _from_schema(schema["items"])
        return {"sequence": item["dtype"]} if "dtype" in item else {"list": item.get("struct", item)}
    return {"dtype": _DTYPES[schema["type"]]}


def _value(question: Question, *, is_keyed: bool) -> Feature:
    value = _from_schema(question.kind.schema)
    if not is_keyed:
        return {"name": question.kind_name, **value}
    return {"name": question.key, **({"struct": [{"name": "spans", **value}]} if question.kind.marks_text else value)}


def _soft_labels(layout: Layout) -> Feature:
    def fields(question: WrittenQuestion) -> list[Feature]:
        return _plain(votes="int64") + [
            {"name": sort, "struct": [{"name": label, "dtype": "float64"} for label in question.labels]}
            for sort in question.soft_labels
        ]

    each = [{"name": one.key, "struct": fields(one)} for one in layout.questions if one.soft_labels and one.labels]
    return {"name": "soft_labels", "struct": each if layout.answer_key == ANSWERS else each[0]["struct"]}


def features(questions: Sequence[Question], layout: Layout, columns: Columns, keys: Collection[str]) -> list[Feature]:
    """`keys` are those that only some releases have, such as "mention"."""
    is_keyed = layout.answer_key == ANSWERS

    # Functions, since YAML would write a reference to a list that it has met before.
    def answer() -> list[Feature]:
        values = [_value(question, is_keyed=is_keyed) for question in questions]
        return [{"name": ANSWERS, "struct": values}] if is_keyed else values

    def prelabel() -> Feature:
        fields = _plain(tagger="string") + answer() + _plain(score="float64", version="int64")
        origins = [
            {"name": each.key, "struct": _plain(tagger="string", score="float64", version="int64")}
            for each in questions
        ]
        return {"name": "prelabel", "struct": fields + [{"name": "by_question", "struct": origins}] * is_keyed}

    def if_any(name: str, **feature: Any) -> list[Feature]:
        return [{"name": name, **feature}] if name in keys else []

    annotation = [
        *_plain(annotator="string") + answer() + _plain(purpose="string"),
        prelabel(),
        *if_any("retests", list=[*answer(), prelabel()]),
        *if_any("shown_order", sequence="string"),
        *if_any("traits", struct=[{"name": name, "dtype": "string"} for name in layout.traits]),
    ]
    return [
        *_plain(id="string", text="string"),
        *if_any("parts", list=_plain(id="string", speaker="string", text="string")),
        *([{"name": "meta", "struct": columns.features()}] if columns.names else []),
        *if_any("mention", struct=_plain(start="int64", end="int64")),
        *_plain(calibration_round="int64"),
        *([_soft_labels(layout)] if "soft_labels" in keys else []),
        {"name": "annotations", "list": annotation},
        {"name": "final", "struct": answer() + _plain(source="string")},
    ]
