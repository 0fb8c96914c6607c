"""A record as a row of our own Parquet export, and back. It is the native line, with final and metadata as columns."""

from collections.abc import Container
from typing import Any

from apps.formats import native
from apps.formats.columns import META
from apps.formats.objects import JsonRow
from apps.formats.records import Record

FINAL = {"final_source": "source", "set_apart": "set_apart", "gold": "gold"}  # each column's key in the native final
MENTION = {"mention_start": "start", "mention_end": "end"}


def is_export(columns: Container[str]) -> bool:
    return all(name in columns for name in (*FINAL, "text"))


def flattened(record: Record, answer_key: str) -> JsonRow:
    """Without the metadata, whose types the writer must check."""
    row = native.from_record(record)
    row["predictions"] = [native.from_prediction(each) for each in record.predictions]
    row.setdefault("annotations", [])
    row.setdefault("comments", [])
    for each in row["annotations"]:
        each.setdefault("late", False)
        each.setdefault("purpose", "reading")
    if final := record.final:
        row[answer_key] = final.answer.get(answer_key)
        row |= {column: getattr(final, key) for column, key in FINAL.items()}
    return row | dict(zip(MENTION, record.mention or (), strict=False))


def nested(row: JsonRow, answer_keys: Container[str]) -> JsonRow:
    """The native line. A column that someone has added since is metadata."""
    item: dict[str, Any] = {"meta": {}, "mention": {}}
    answer = {}
    for name, value in row.items():
        if value is None or name in FINAL:
            continue
        if name in answer_keys:
            answer[name] = value
        elif name in MENTION:
            item["mention"][MENTION[name]] = value
        elif name in native.KEYS and name not in ("meta", "mention", "final"):
            item[name] = value
        else:
            item["meta"][name.removeprefix(META)] = value
    final = answer | {key: row[column] for column, key in FINAL.items()} if answer else None
    return item | {"final": final, "mention": item["mention"] or None}
