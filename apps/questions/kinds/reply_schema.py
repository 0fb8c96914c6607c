"""JSON schemas in the subset that OpenAI's strict mode takes, and so most other servers do too."""

from collections.abc import Sequence
from typing import Any

Schema = dict[str, Any]

# Whatever else a kind's schema says is checked when the reply is read.
_KEPT = ("type", "description", "enum", "minimum", "maximum", "minItems", "maxItems")


def strict_object(fields: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def strict(schema: Schema, label_path: tuple[str, ...] | None, labels: Sequence[str]) -> Schema:
    """With `labels` as the choices at `label_path`. Every field must be required, so an optional one may be null."""

    def inner(step: str, part: Schema) -> Schema:
        return strict(part, label_path[1:] if label_path and label_path[0] == step else None, labels)

    made = {word: schema[word] for word in _KEPT if word in schema}
    if label_path == ():
        made["enum"] = list(labels)
    if "items" in schema:
        made["items"] = inner("*", schema["items"])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        made["anyOf"] = [strict(each, label_path, labels) for each in choices]
    if "properties" in schema:
        fields = {name: inner(name, part) for name, part in schema["properties"].items()}
        for name in fields.keys() - schema.get("required", ()):
            fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
        made |= strict_object(fields)
    return made


def without_nulls(value: Any) -> Any:
    """Leave out the optional fields that `strict` made the model fill."""
    if isinstance(value, dict):
        return {name: without_nulls(each) for name, each in value.items() if each is not None}
    return [without_nulls(each) for each in value] if isinstance(value, list) else value
