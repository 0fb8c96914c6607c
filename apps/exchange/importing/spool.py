"""A file's records on disk, where they can be merged, filtered and sampled without holding them in memory."""

import hashlib
import json
import pickle
import sqlite3
from collections.abc import Iterator

from apps.formats.records import Record
from apps.projects.errors import Refused

_SCHEMA = """
CREATE TABLE item (key TEXT PRIMARY KEY, text_digest TEXT, mention TEXT, draw TEXT, record BLOB);
CREATE TABLE seen (what TEXT PRIMARY KEY, times INTEGER);
"""


def _digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()


class Spool:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        # With no name, SQLite keeps a private file that goes when this process does, so pickle is safe in it.
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM item").fetchone()[0])

    def give_id(self, record: Record) -> None:
        """Derive a missing id from the content, so that the same file gives the same ids.

        A repeated text is a further item, except that different people's single judgments of a text belong together.
        """
        if record.id is not None:
            return
        judge = record.annotations[0].annotator if len(record.annotations) == 1 and not record.final else ""
        stem = _digest(record.text, record.mention, {} if judge else record.meta)
        count = "INSERT INTO seen VALUES (?, 1) ON CONFLICT (what) DO UPDATE SET times = times + 1 RETURNING times"
        [times] = self._database.execute(count, [stem + judge]).fetchone()
        record.id = stem if times == 1 else f"{stem}-{times}"

    def add(self, record: Record) -> bool:
        """Return False where the record joined an earlier one with its id."""
        row = [record.id, _digest(record.text), str(record.mention), _digest(self._seed, record.id)]
        if self._database.execute(
            "INSERT OR IGNORE INTO item VALUES (?,?,?,?,?)", [*row, pickle.dumps(record)]
        ).rowcount:
            return True
        first = pickle.loads(self._database.execute("SELECT record FROM item WHERE key = ?", row[:1]).fetchone()[0])
        _merge(first, record)
        self._database.execute("UPDATE item SET record = ? WHERE key = ?", [pickle.dumps(first), record.id])
        return False

    def remove(self, keys: list[str]) -> None:
        self._database.executemany("DELETE FROM item WHERE key = ?", ([key] for key in keys))

    def keep_single_mentions(self) -> int:
        several = "SELECT text_digest FROM item GROUP BY text_digest HAVING count(DISTINCT mention) > 1"
        return self._database.execute(f"DELETE FROM item WHERE text_digest IN ({several})").rowcount

    def keep_sample(self, size: int) -> int:
        beyond = "SELECT rowid FROM item ORDER BY draw LIMIT -1 OFFSET ?"
        return self._database.execute(f"DELETE FROM item WHERE rowid IN ({beyond})", [size]).rowcount

    def chunks(self, size: int = 500) -> Iterator[list[Record]]:
        """In the file's order."""
        query, after = "SELECT rowid, record FROM item WHERE rowid > ? ORDER BY rowid LIMIT ?", 0
        while rows := self._database.execute(query, [after, size]).fetchall():
            yield [pickle.loads(record) for _, record in rows]
            after = rows[-1][0]


def _merge(first: Record, later: Record) -> None:
    used = f"The id “{first.id}” is on line {first.line} too"
    if (first.text, first.mention) != (later.text, later.mention):
        raise Refused(f"{used}, with another {'text' if first.text != later.text else 'mention'}.")
    if first.final and later.final and first.final.answer != later.final.answer:
        raise Refused(f"{used}, with another label. If each row is one person's judgment, name the annotator column.")
    answers = {annotation.annotator: annotation.answer for annotation in first.annotations}
    for annotation in later.annotations:
        if annotation.annotator not in answers:
            first.annotations.append(annotation)
        elif answers[annotation.annotator] != annotation.answer:
            raise Refused(f"{used}, where {annotation.annotator} gave another answer.")
    first.meta = later.meta | first.meta
    first.final = first.final or later.final
    first.prediction = first.prediction or later.prediction
    first.adjudication = first.adjudication or later.adjudication
    first.comments += [comment for comment in later.comments if comment not in first.comments]
