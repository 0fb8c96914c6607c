"""Arrow's values as JSON's. A column's type and its Hugging Face feature are looked at once, not for each value."""

import json
import math
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import pyarrow as pa
from pyarrow import types

from apps.formats.parquet import JSON_TEXT

_UNLABELLED = -1  # in a test set whose answers are withheld
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
_BINARY = (types.is_binary, types.is_large_binary, types.is_fixed_size_binary, types.is_binary_view)


class BadValue(Exception):
    """Completes a sentence that begins with the column's name."""


class Decoder(NamedTuple):
    """Arrow casts a column to `type`, and then each value that is not null goes through `finish`."""

    type: pa.DataType
    finish: Callable[[Any], Any] | None = None

    def __call__(self, value: Any) -> Any:
        return value if value is None or self.finish is None else self.finish(value)


def is_binary(kind: pa.DataType) -> bool:
    """Also true of an image or a sound, which is a struct that holds bytes."""
    if isinstance(kind, pa.BaseExtensionType):
        return not isinstance(kind, pa.UuidType) and is_binary(kind.storage_type)
    if types.is_dictionary(kind):
        return is_binary(kind.value_type)
    return any(test(kind) for test in _BINARY) or any(is_binary(kind.field(at).type) for at in range(kind.num_fields))


def decoder(field: pa.Field, feature: Any, notes: Counter[str]) -> Decoder:
    """`feature` is what the datasets library says of the field, if anything."""
    kind = field.type
    if isinstance(kind, pa.JsonType) or field.metadata == JSON_TEXT:
        return Decoder(kind, _parsed)
    if isinstance(kind, pa.UuidType):
        return Decoder(kind.storage_type, lambda value: str(UUID(bytes=value)))
    if isinstance(kind, pa.BaseExtensionType) or types.is_dictionary(kind):
        return decoder(field.with_type(kind.value_type if types.is_dictionary(kind) else kind.storage_type), {}, notes)
    if types.is_map(kind):
        return _of_map(kind, notes)
    if isinstance(kind, _LISTS):
        return _of_list(kind, feature, notes)
    if types.is_struct(kind):
        return _of_struct(kind, feature, notes)
    if types.is_integer(kind) and isinstance(names := _part(feature, "names"), list):
        return _of_class_label(kind, names, notes)
    return _of_scalar(kind, notes)


def _part(feature: Any, key: str) -> Any:
    return feature.get(key) if isinstance(feature, dict) else None


def _of_map(kind: pa.MapType, notes: Counter[str]) -> Decoder:
    key, item = decoder(kind.key_field, None, notes), decoder(kind.item_field, None, notes)
    return Decoder(pa.map_(key.type, item.type), lambda pairs: {str(key(name)): item(each) for name, each in pairs})


def _of_list(kind: pa.DataType, feature: Any, notes: Counter[str]) -> Decoder:
    feature = feature[0] if isinstance(feature, list) and feature else _part(feature, "feature")
    inner, has_names = decoder(kind.value_field, feature, notes), _part(feature, "_type") == "ClassLabel"

    def finish(values: list[Any]) -> list[Any] | None:
        if has_names and _UNLABELLED in values:
            if set(values) != {_UNLABELLED}:
                raise BadValue("has -1, which is no answer, among its answers")
            return inner(_UNLABELLED)
        return [inner(each) for each in values]

    return Decoder(kind if inner.type == kind.value_type else pa.large_list(inner.type), inner.finish and finish)


def _of_struct(kind: pa.StructType, feature: Any, notes: Counter[str]) -> Decoder:
    # The datasets library stores a sequence of objects as one object of sequences.
    if _part(feature, "_type") == "Sequence":
        feature = {field.name: [_part(feature.get("feature"), field.name)] for field in kind}
    parts = {field.name: decoder(field, _part(feature, field.name), notes) for field in kind}
    changing = {name: part for name, part in parts.items() if part.finish}

    def finish(value: dict[str, Any]) -> dict[str, Any]:
        return value | {name: part(value[name]) for name, part in changing.items()}

    return Decoder(pa.struct([field.with_type(parts[field.name].type) for field in kind]), finish if changing else None)


def _of_class_label(kind: pa.DataType, names: list[Any], notes: Counter[str]) -> Decoder:
    def name(number: int) -> Any:
        if 0 <= number < len(names):
            return names[number]
        if number != _UNLABELLED:
            raise BadValue(f"has the number {number}, but the file names only 0 to {len(names) - 1}")
        notes["labels of -1, read as no answer"] += 1
        return None

    return Decoder(kind, name)


def _of_scalar(kind: pa.DataType, notes: Counter[str]) -> Decoder:
    def finite(value: float | str) -> float | None:
        if math.isfinite(number := float(value)):
            return number
        notes["numbers that are NaN or infinite, read as empty"] += 1
        return None

    if types.is_floating(kind):
        # By way of its digits, or a single-precision 0.1 would become 0.10000000149.
        return Decoder(kind if types.is_float64(kind) else pa.string(), finite)
    if types.is_timestamp(kind):
        # Python's times stop at microseconds, and not every machine knows every zone.
        epoch, per_second = datetime(1970, 1, 1, tzinfo=UTC if kind.tz else None), _PER_SECOND[kind.unit]
        return Decoder(pa.int64(), lambda ticks: _time(epoch, ticks * 10**6 // per_second))
    if types.is_duration(kind):
        return Decoder(pa.int64(), lambda ticks: ticks / _PER_SECOND[kind.unit])
    if types.is_decimal(kind):
        return Decoder(kind, _number)
    if types.is_date32(kind):
        return Decoder(pa.int32(), lambda days: _time(datetime(1970, 1, 1), days * 86_400 * 10**6)[:10])
    return Decoder(pa.string() if types.is_temporal(kind) else kind)


def _time(epoch: datetime, microseconds: int) -> str:
    try:
        return (epoch + timedelta(microseconds=microseconds)).isoformat()
    except OverflowError:
        raise BadValue("holds a time outside the years 1 to 9999") from None


def _number(value: Decimal) -> int | float | str:
    """One with more digits than a float can hold stays text."""
    if value == value.to_integral_value():
        return int(value)
    return float(value) if Decimal(repr(float(value))) == value else str(value)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise BadValue("is marked as JSON, but is not valid JSON") from None
