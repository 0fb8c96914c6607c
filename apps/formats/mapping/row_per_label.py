"""Multi-label files with a row for each label that someone ticked."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing

from apps.formats import values
from apps.formats.records import BadRow, Record


def with_labels_joined(
    records: Callable[[Counter[str]], Iterator[Record | BadRow]], notes: Counter[str]
) -> Iterator[Record | BadRow]:
    """One person's rows for an item make one answer.

    Reads twice, since those rows may lie anywhere. Where some cell holds several labels, each row is a whole answer,
    and two that differ are left to be refused.
    """
    with closing(sqlite3.connect("")) as ticks:
        ticks.execute("CREATE TABLE tick (judgment TEXT, label TEXT, line INTEGER, PRIMARY KEY (judgment, label))")
        for row in records(Counter()):
            if isinstance(row, Record) and (labels := _labels(row)):
                if len(labels) > 1:
                    ticks.execute("DELETE FROM tick")
                    break
                ticks.execute("INSERT OR IGNORE INTO tick VALUES (?, ?, ?)", [_judgment(row), labels[0], row.line])
        for row in records(notes):
            if isinstance(row, Record) and _labels(row):
                query = "SELECT label, line FROM tick WHERE judgment = ? ORDER BY line"
                if len(found := ticks.execute(query, [_judgment(row)]).fetchall()) > 1:
                    row.annotations[0].answer = {"labels": [label for label, _ in found]}
                    if row.line != found[0][1]:
                        notes["rows that add a label to the same person's answer"] += 1
                        if row.id is None:
                            continue  # it would count as a further item with the same text
            yield row


def _labels(record: Record) -> list[str]:
    return record.annotations[0].answer.get("labels", []) if len(record.annotations) == 1 else []


def _judgment(record: Record) -> str:
    return values.digest(record.id, record.text, record.mention, record.annotations[0].annotator)
