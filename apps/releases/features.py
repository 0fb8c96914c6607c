"""The types of a release's fields. Left to guess them from the first lines, `datasets` fails on a later one."""

import json
from collections.abc import Mapping
from typing import Any

Feature = dict[str, Any]
_AS_JSON = "json"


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
            kind = _type_of(value)
            if (known := self._types.setdefault(name, kind)) != kind:
                self._types[name] = "float64" if {known, kind} == {"int64", "float64"} else _AS_JSON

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
        return [{"name": name, **special.get(kind, {"dtype": kind})} for name, kind in sorted(self._types.items())]


def _plain(**types: str) -> list[Feature]:
    return [{"name": name, "dtype": dtype} for name, dtype in types.items()]


def _answer(key: str) -> list[Feature]:
    shapes: dict[str, Feature] = {
        "label": {"dtype": "string"},
        "labels": {"sequence": "string"},
        "spans": {"list": _plain(start="int64", end="int64", label="string")},
    }
    return [{"name": key, **shapes[key]}]


def features(answer_key: str, columns: Columns, *, has_mentions: bool) -> list[Feature]:
    prelabel = _plain(tagger="string") + _answer(answer_key) + _plain(score="float64", version="int64")
    annotation = _plain(annotator="string") + _answer(answer_key) + _plain(purpose="string")
    return [
        *_plain(id="string", text="string"),
        *([{"name": "meta", "struct": columns.features()}] if columns.names else []),
        *([{"name": "mention", "struct": _plain(start="int64", end="int64")}] if has_mentions else []),
        *_plain(calibration_round="int64"),
        {"name": "annotations", "list": [*annotation, {"name": "prelabel", "struct": prelabel}]},
        {"name": "final", "struct": _answer(answer_key) + _plain(source="string")},
    ]
