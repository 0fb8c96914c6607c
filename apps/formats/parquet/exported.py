"""A record as a row of our own Parquet export, and back. It is the native line, with final and metadata as columns."""

from collections.abc import Container
from typing import Any

from apps.formats import native
from apps.formats.columns import META
from apps.formats.lines import line_for, values_in
from apps.formats.objects import JsonRow
from apps.formats.records import ANSWERS, Layout, Record

FINAL = {"final_source": "source", "set_apart": "set_apart", "gold": "gold"}  # each column's key in the native final
FINAL_OF = "final:"  # before a question's key, where there are several
MENTION = {"mention_start": "start", "mention_end": "end"}


def is_export(columns: Container[str]) -> bool:
    return all(name in columns for name in (*FINAL, "text"))


def flattened(record: Record, layout: Layout) -> JsonRow:
    """Without the metadata, whose types the writer must check."""
    row = line_for(record, layout)
    row.setdefault("predictions", [row["prediction"]] if "prediction" in row else [])
    row.setdefault("annotations", [])
    row.setdefault("comments", [])
    for each in row["annotations"]:
        each.setdefault("late", False)
        each.setdefault("purpose", "reading")
    if final := record.final:
        if layout.answer_key == ANSWERS:
            row |= {FINAL_OF + key: value for key, value in values_in(final.answer).items()}
        else:
            row[layout.answer_key] = final.answer.get(layout.answer_key)
        row |= {column: getattr(final, key) for column, key in FINAL.items()}
    return row | dict(zip(MENTION, record.mention or (), strict=False))


def nested(row: JsonRow, answer_keys: Container[str]) -> JsonRow:
    """The native line. A column that someone has added since is metadata."""
    item: dict[str, Any] = {"meta": {}, "mention": {}}
    # With several questions, a final may hold no value at all.
    answer: JsonRow = {ANSWERS: {}} if row.get("final_source") and any(map(_is_final_of, row)) else {}
    for name, value in row.items():
        if value is None or name in FINAL or name == "soft_labels":
            continue
        if _is_final_of(name):
            answer.setdefault(ANSWERS, {})[name.removeprefix(FINAL_OF)] = value
        elif name in answer_keys:
            answer[name] = value
        elif name in MENTION:
            item["mention"][MENTION[name]] = value
        elif name in native.KEYS and name not in ("meta", "mention", "final"):
            item[name] = value
        else:
            item["meta"][name.removeprefix(META)] = value
    final = answer | {key: row[column] for column, key in FINAL.items()} if answer else None
    return item | {"final": final, "mention": item["mention"] or None}


def _is_final_of(column: str) -> bool:
    return column.startswith(FINAL_OF)
