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
from apps.formats.losses import Field
from apps.formats.objects import JsonRow
from apps.formats.parquet import JSON_TEXT, exported
from apps.formats.parquet.schema import TYPED, columns
from apps.formats.records import ANSWERS, Layout, Record, tally

_CELLS_PER_GROUP, _CHARACTERS_PER_GROUP = 200_000, 8_000_000
_STRING = pa.string()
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
    types = _SCALARS | {list: pa.list_(_STRING)}
    meta = [
        pa.field(META + name, types.get(kind, _STRING), metadata=None if kind in types else JSON_TEXT)
        for name, kind in kinds.items()
    ]
    return pa.schema([*columns(layout), *meta])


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


def _as_json_text(row: JsonRow, readings: list[JsonRow], layout: Layout) -> None:
    """For kinds that have no type of their own."""
    is_keyed = layout.answer_key == ANSWERS
    kinds = {each.key: each.kind for each in layout.questions} if is_keyed else {layout.answer_key: layout.answer_key}
    if not (keys := [key for key, kind in kinds.items() if kind not in TYPED]):
        return

    def encoded(values: JsonRow, prefix: str = "") -> JsonRow:
        names = [prefix + key for key in keys if values.get(prefix + key) is not None]
        return values | {name: json.dumps(values[name], ensure_ascii=False) for name in names}

    for each in readings:  # these two are the record's own objects
        each |= {name: dict(each[name]) for name in ("prelabel", "blind") if name in each}
    earlier = [each[name] for each in readings for name in ("prelabel", "blind") if name in each]
    for part in (*readings, *earlier, *row["predictions"]):
        part |= {ANSWERS: encoded(part[ANSWERS])} if is_keyed else encoded(part)
    row |= encoded(row, exported.FINAL_OF if is_keyed else "")


def _row(record: Record, layout: Layout, kinds: dict[str, type], notes: Counter[str]) -> JsonRow:
    row = exported.flattened(record, layout)
    annotations = row["annotations"]
    readings = [*annotations, *(retest for each in annotations for retest in each.get("retests", ()))]
    comments = [*row["comments"], *(sent for each in annotations for sent in each.get("sent_back", ()))]
    for part in (*readings, *comments, row.get("adjudication", {})):
        if part.get("at"):
            part["at"] = datetime.fromisoformat(part["at"])
    if layout.answer_key not in TYPED:
        _as_json_text(row, readings, layout)
    for each in row["predictions"]:
        if "probabilities" in each:
            each["probabilities"] = json.dumps(each["probabilities"], ensure_ascii=False)
        if not layout.has_prediction_details and each.keys() & {"probabilities", "rationale"}:
            notes[f"{Field.PREDICTION_DETAILS} not written"] += 1
    # The first of each may come after the columns were settled.
    tally(notes, "retests not written", 0 if layout.has_retests else len(readings) - len(annotations))
    tally(notes, f"{Field.PARTS} not written", bool(record.parts) and not layout.has_parts)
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
