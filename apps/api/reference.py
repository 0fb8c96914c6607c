"""The API's reference page, written from its schema."""

import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator

Schema = dict[str, Any]
_JSON = "application/json"
_ROOT = "/api/v1/"
_ORDER = ("projects", "items", "labelling", "files", "jobs", "taggers", "gazetteer", "review")
_PLACEHOLDERS = {"integer": 1, "number": 1, "boolean": True, "object": {}, "string": "…"}
_WORDS = {"binary": "file", "date": "date", "date-time": "time"}


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    about: str
    is_required: bool
    parts: list["Field"]


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    address: str
    summary: str
    about: str
    query: list[Field]
    body: list[Field]
    statuses: list[str]
    reply: list[Field]
    example: str


@cache
def _schema() -> Schema:
    return SchemaGenerator().get_schema(public=True)


def _resolved(shape: Schema) -> Schema:
    if "allOf" in shape:
        return _resolved(shape["allOf"][0]) | {"description": shape.get("description", "")}
    return _schema()["components"]["schemas"][shape["$ref"].rpartition("/")[2]] if "$ref" in shape else shape


def _kind(shape: Schema) -> str:
    if "enum" in shape:
        return " | ".join(map(str, shape["enum"]))
    if shape.get("type") == "array":
        return f"list of {_kind(_resolved(shape['items']))}"
    return _WORDS.get(shape.get("format", "")) or str(shape.get("type", "any"))


def _field(name: str, given: Schema, *, is_required: bool, about: str = "") -> Field:
    shape = _resolved(given)
    # The schema repeats the choices there, as a Markdown list.
    notes = [(about or shape.get("description", "")).partition("* `")[0].strip().removesuffix(".")]
    if shape.get("default") not in (None, "", []):
        notes.append(f"Default: {json.dumps(shape['default'])}")
    kind = _kind(shape) + " or null" * given.get("nullable", False)
    return Field(name, kind, ". ".join(filter(None, notes)), is_required, _fields(shape.get("items", shape)))


def _fields(given: Schema) -> list[Field]:
    shape = _resolved(given)
    required = shape.get("required", ())
    return [_field(name, each, is_required=name in required) for name, each in shape.get("properties", {}).items()]


def _least(given: Schema) -> Any:
    """A value with only what is required, and the first field: an answer's are all optional."""
    shape = _resolved(given)
    if "properties" in shape:
        names = [next(iter(shape["properties"])), *shape.get("required", ())]
        return {name: _least(shape["properties"][name]) for name in names}
    if "items" in shape:
        return [_least(shape["items"])]
    return shape["enum"][0] if "enum" in shape else _PLACEHOLDERS[shape.get("type", "string")]


def _example(method: str, path: str, content: Schema) -> str:
    lines = [f'curl {f"-X {method} " * (method != "GET")}"$URL{path}"', '-H "Authorization: Bearer $TOKEN"']
    if _JSON in content:
        lines.append(f"--json '{json.dumps(_least(content[_JSON]['schema']), ensure_ascii=False)}'")
    elif content:
        lines.append("-F file=@FILE")
    return " \\\n  ".join(lines)


def _operation(method: str, path: str, declared: Schema) -> Operation:
    content = declared.get("requestBody", {}).get("content", {})
    successes = {status: each for status, each in declared["responses"].items() if status.startswith("2")}
    replies = [each["content"][_JSON]["schema"] for each in successes.values() if _JSON in each.get("content", {})]
    return Operation(
        name=declared["operationId"],
        method=method,
        address=path.removeprefix(_ROOT),
        summary=declared["summary"],
        # The schema falls back on the docstring, which is then the summary again.
        about=declared.get("description", "").removeprefix(f"{declared['summary']}."),
        query=[
            _field(each["name"], each["schema"], is_required=False, about=each.get("description", ""))
            for each in declared.get("parameters", ())
            if each["in"] == "query"
        ],
        body=_fields(next(iter(content.values()))["schema"]) if content else [],
        statuses=list(successes),
        reply=_fields(replies[0]) if replies else [],
        example=_example(method, path, content),
    )


@cache
def _groups() -> dict[str, list[Operation]]:
    groups: dict[str, list[Operation]] = {tag: [] for tag in _ORDER}
    for path, methods in _schema()["paths"].items():
        for method, declared in methods.items():
            # In capitals, since curl takes braces for a pattern.
            address = re.sub(r"\{(\w+)\}", lambda part: part[1].upper(), path)
            groups.setdefault(declared["tags"][0], []).append(_operation(method.upper(), address, declared))
    return groups


@login_not_required
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html", {"groups": _groups().items(), "root": request.build_absolute_uri(_ROOT)})
