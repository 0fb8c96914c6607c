"""Writes a row group at a time, with a typed column for each key of the metadata."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import pyarrow as pa
from pyarrow import parquet as pq

from apps.formats.columns import META
from apps.formats.objects import JsonRow
from apps.formats.parquet import JSON_TEXT, exported
from apps.formats.records import Layout, Record

_CELLS_PER_GROUP, _CHARACTERS_PER_GROUP = 200_000, 8_000_000
_STRING, _TIME = pa.string(), pa.timestamp("us", "UTC")
_ANSWERS = {
    "label": _STRING,
    "labels": pa.list_(_STRING),
    "spans": pa.list_(pa.struct({"start": pa.int64(), "end": pa.int64(), "label": _STRING})),
}
_COMMENTS = pa.list_(pa.struct({"by": _STRING, "text": _STRING, "at": _TIME, "flag": _STRING}))
_RULING = pa.struct({"by": _STRING, "outcome": _STRING, "reason": _STRING, "note": _STRING, "at": _TIME})
_SCALARS = {str: _STRING, bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
_EXACT_AS_FLOAT = 2**53


class _Sink(io.BytesIO):
    """Hands on what has been written, and goes on counting: the footer lists each row group's position."""

    sent = 0

    def tell(self) -> int:
        return self.sent + super().tell()

    def drain(self) -> bytes:
        written = self.getvalue()
        self.sent += len(written)
        self.truncate(self.seek(0))
        return written


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    kinds = _meta_kinds(layout)
    schema, sink = _schema(layout, kinds), _Sink()
    with pq.ParquetWriter(sink, schema, compression="zstd", write_page_checksum=True) as file:
        for rows in _groups((_row(record, layout, kinds, notes) for record in records), len(schema)):
            file.write_table(pa.Table.from_pylist(rows, schema))
            yield sink.drain()
    yield sink.drain()


def _groups(rows: Iterable[JsonRow], width: int) -> Iterator[list[JsonRow]]:
    group: list[JsonRow] = []
    cells = characters = 0
    for row in rows:
        group.append(row)
        cells += width + 10 * len(row["annotations"])
        characters += sum(len(value) for value in row.values() if isinstance(value, str))
        if cells > _CELLS_PER_GROUP or characters > _CHARACTERS_PER_GROUP:
            yield group
            group, cells, characters = [], 0, 0
    if group:
        yield group


def _schema(layout: Layout, kinds: dict[str, type]) -> pa.Schema:
    key = layout.answer_key
    answer = pa.field(key, _ANSWERS[key]) if key in _ANSWERS else pa.field(key, _STRING, metadata=JSON_TEXT)
    prediction = pa.struct([("tagger", _STRING), answer, ("score", pa.float64()), ("version", pa.int64())])
    annotation = [
        *[("annotator", _STRING), answer, ("at", _TIME), ("seconds", pa.float64()), ("purpose", _STRING)],
        *[("late", pa.bool_()), ("guidelines", pa.int64()), ("prelabel", prediction)],
        *[("blind", pa.struct([answer])), ("sent_back", _COMMENTS)],
    ]
    types = _SCALARS | {list: pa.list_(_STRING)}
    return pa.schema(
        [
            *[("id", _STRING), ("text", _STRING)],
            *[(name, pa.int64()) for name in exported.MENTION if layout.has_mentions],
            *[answer, ("final_source", _STRING), ("set_apart", pa.bool_()), ("gold", pa.bool_())],
            *[("annotations", pa.list_(pa.struct(annotation))), ("predictions", pa.list_(prediction))],
            *[("adjudication", _RULING), ("comments", _COMMENTS), ("calibration_round", pa.int64())],
            *[
                pa.field(META + name, types.get(kind, _STRING), metadata=None if kind in types else JSON_TEXT)
                for name, kind in kinds.items()
            ],
        ]
    )


def _kind(value: Any) -> type:
    """`list` is a list of strings, and `object` is whatever only JSON can hold."""
    if isinstance(value, list):
        return list if all(isinstance(each, str) for each in value) else object
    return object if isinstance(value, dict) or (type(value) is int and abs(value) >= 2**63) else type(value)


def _meta_kinds(layout: Layout) -> dict[str, type]:
    seen: dict[str, set[type]] = {key: set() for key in layout.meta_keys}
    inexact = set()
    for meta in layout.all_meta:
        for key, value in meta.items():
            if value is not None:
                seen.setdefault(key, set()).add(_kind(value))
            if type(value) is int and abs(value) > _EXACT_AS_FLOAT:
                inexact.add(key)
    numbers = {key: float for key, kinds in seen.items() if kinds == {int, float} and key not in inexact}
    return {key: object if len(kinds) > 1 else next(iter(kinds), str) for key, kinds in seen.items()} | numbers


def _row(record: Record, layout: Layout, kinds: dict[str, type], notes: Counter[str]) -> JsonRow:
    row = exported.flattened(record, layout.answer_key)
    annotations = row["annotations"]
    comments = [*row["comments"], *(sent for each in annotations for sent in each.get("sent_back", ()))]
    for part in (*annotations, *comments, row.get("adjudication", {})):
        if part.get("at"):
            part["at"] = datetime.fromisoformat(part["at"])
    if (key := layout.answer_key) not in _ANSWERS:
        for each in annotations:  # these two are the record's own objects
            each |= {name: dict(each[name]) for name in ("prelabel", "blind") if name in each}
        earlier = [each[name] for each in annotations for name in ("prelabel", "blind") if name in each]
        for part in (row, *annotations, *earlier, *row["predictions"]):
            if part.get(key) is not None:
                part[key] = json.dumps(part[key], ensure_ascii=False)
    if record.mention and not layout.has_mentions:
        notes["mentions not written"] += 1
    for name, value in record.meta.items():
        column, kind = kinds.get(name), _kind(value)
        if value is None:
            notes["empty metadata values not written"] += 1
        elif column is object:
            row[META + name] = json.dumps(value, ensure_ascii=False)
        elif column is kind:
            row[META + name] = value
        elif column is float and kind is int and abs(value) <= _EXACT_AS_FLOAT:
            row[META + name] = float(value)
            notes["whole numbers in metadata written as decimals, like the rest of their column"] += 1
        else:  # it was imported after the columns' types were settled
            notes["metadata values not written"] += 1
    return row
