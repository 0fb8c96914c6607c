"""Checking a request's body. The framework alone drops unknown keys, and lists every fault however many there are."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from rest_framework import serializers

from apps.api.errors import lines

MOST_FAULTS = 10


def validated(form: serializers.Serializer) -> dict[str, Any]:
    faults = list(islice(_early_faults(form, form.initial_data, ""), MOST_FAULTS))
    if faults:
        raise serializers.ValidationError(faults)
    form.is_valid(raise_exception=True)
    return form.validated_data


def _early_faults(field: Any, value: Any, place: str, *, in_list: bool = False) -> Iterator[str]:
    """Unknown keys, and whatever is wrong inside a list. Lazily, so that a huge bad body is refused quickly."""
    if isinstance(field, serializers.Serializer) and isinstance(value, Mapping):
        taken = [name for name, inner in field.fields.items() if not inner.read_only]
        for name in value:
            if name not in field.fields:
                yield f"{_within(place, name[:80])}: Unknown key. Choose from: {', '.join(taken)}."
        for name in taken:
            if name in value or in_list:
                inner = value.get(name, serializers.empty)
                yield from _early_faults(field.fields[name], inner, _within(place, name), in_list=in_list)
    elif isinstance(field, serializers.ListSerializer | serializers.ListField) and isinstance(value, list):
        for index, each in enumerate(value):
            yield from _early_faults(field.child, each, _within(place, str(index)), in_list=True)
    elif in_list:
        try:
            field.run_validation(value)
        except serializers.SkipField:
            pass
        except serializers.ValidationError as error:
            yield from lines(error.detail, place)


def _within(place: str, name: str) -> str:
    return f"{place}.{name}" if place else name
