"""The types of a release's fields. Left to guess them from the first lines, `datasets` fails on a later one."""

import json
from collections.abc import Mapping
from typing import Any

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


def features(question: Question, columns: Columns, *, has_mentions: bool) -> list[Feature]:
    def answer() -> list[Feature]:
        # A new list each time, or YAML would write a reference to the first.
        return [{"name": question.key, **_from_schema(question.kind.schema)}]

    prelabel = _plain(tagger="string") + answer() + _plain(score="float64", version="int64")
    annotation = _plain(annotator="string") + answer() + _plain(purpose="string")
    return [
        *_plain(id="string", text="string"),
        *([{"name": "meta", "struct": columns.features()}] if columns.names else []),
        *([{"name": "mention", "struct": _plain(start="int64", end="int64")}] if has_mentions else []),
        *_plain(calibration_round="int64"),
        {"name": "annotations", "list": [*annotation, {"name": "prelabel", "struct": prelabel}]},
        {"name": "final", "struct": answer() + _plain(source="string")},
    ]
