"""Validates a request's body. By itself, the framework drops unknown keys and lists any number of errors."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from rest_framework import serializers

from apps.api.errors import flatten

MOST_ERRORS = 10


def validated(form: serializers.Serializer) -> dict[str, Any]:
    errors = list(islice(_first_errors(form, form.initial_data, ""), MOST_ERRORS))
    if errors:
        raise serializers.ValidationError(errors)
    form.is_valid(raise_exception=True)
    return form.validated_data


def _first_errors(field: Any, value: Any, place: str, *, in_list: bool = False) -> Iterator[str]:
    """Unknown keys, and whatever is wrong inside a list. Lazily, so that a huge bad body is refused quickly."""
    if isinstance(field, serializers.Serializer) and isinstance(value, Mapping):
        writable = [name for name, inner in field.fields.items() if not inner.read_only]
        for name in value:
            if name not in field.fields:
                yield f"{_path(place, name[:80])}: Unknown key. Choose from: {', '.join(writable)}."
        for name in writable:
            if name in value or in_list:
                inner = value.get(name, serializers.empty)
                yield from _first_errors(field.fields[name], inner, _path(place, name), in_list=in_list)
    elif isinstance(field, serializers.ListSerializer | serializers.ListField) and isinstance(value, list):
        for index, each in enumerate(value):
            yield from _first_errors(field.child, each, _path(place, str(index)), in_list=True)
    elif in_list:
        try:
            field.run_validation(value)
        except serializers.SkipField:
            pass
        except serializers.ValidationError as error:
            yield from flatten(error.detail, place)


def _path(place: str, name: str) -> str:
    return f"{place}.{name}" if place else name
