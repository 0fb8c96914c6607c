"""A file's records on disk, where they can be merged, filtered and sampled without holding them in memory."""

import hashlib
import json
import pickle
import sqlite3
from collections.abc import Iterator
from json.encoder import encode_basestring_ascii
from typing import Any

from apps.core.errors import Refused
from apps.exchange.importing.attaching import names_in
from apps.exchange.importing.duplicates import HashCounter
from apps.formats.records import Record
from apps.jobs.running import Progress
from apps.jobs.tally import Tally

ROWS_PER_REPORT = 64
# No index on the key: derived ids come in random order, so one sort at the end is far quicker than keeping an index.
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16000;
CREATE TABLE item (key TEXT, record BLOB);
"""


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def _hash_json(*parts: object) -> bytes:
    return _hash(json.dumps(parts, sort_keys=True))


def _content_digest(record: Record, *, with_meta: bool) -> bytes:
    if record.mention or (with_meta and record.meta):
        return _hash_json(record.text, record.mention, record.meta if with_meta else {})
    return _hash(f"[{encode_basestring_ascii(record.text)}, null, {{}}]")  # as `_hash_json`, but quicker


def _packed(record: Record) -> bytes:
    """A record that nobody has worked on is stored as a tuple, which pickles several times faster."""
    if record.is_bare and not record.round:
        return pickle.dumps((record.text, record.id, record.meta, record.mention, record.line, record.file))
    return pickle.dumps(record)


def _unpacked(packed: bytes) -> Record:
    found = pickle.loads(packed)
    if isinstance(found, Record):
        return found
    text, key, meta, mention, line, file = found
    return Record(text, key, meta, mention, line=line, file=file)


class Spool:
    """Fill it with `assign_id` and `add`, then `merge_repeats`, drop what is not wanted, and read its `chunks`."""

    def __init__(self) -> None:
        # An empty name gives a private temporary file. Nobody else can write to it, so unpickling from it is safe.
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self.names: set[str] = set()  # of everyone whose work the records hold
        self._seen = HashCounter(self._database)

    def close(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM item").fetchone()[0])

    def assign_id(self, record: Record) -> None:
        """Derive a missing id from the content, so that the same file gives the same ids.

        A repeated text gets a numbered id. But rows that hold different people's answers on one text share an id.
        """
        if record.id is not None:
            return
        annotator = record.annotations[0].annotator if len(record.annotations) == 1 and not record.final else ""
        # Metadata may differ between one text's judgments, so theirs is no part of the id.
        digest = _content_digest(record, with_meta=not annotator)
        record.id = digest.hex()
        times = self._seen.add(int.from_bytes(_hash(record.id + annotator) if annotator else digest, signed=True))
        if times > 1:
            record.id += f"-{times}"

    def add(self, records: list[Record]) -> None:
        self.names.update(name for each in records if not each.is_bare for name in names_in(each))
        self._database.executemany("INSERT INTO item VALUES (?, ?)", [(each.id, _packed(each)) for each in records])

    def merge_repeats(self, tally: Tally, progress: Progress) -> None:
        """Merge the records that share an id into the first of them. One that contradicts it is a bad row."""
        # The large cache served `HashCounter`, and the sort below would use as much memory again.
        self._database.execute("PRAGMA cache_size = -2000")
        several = "SELECT group_concat(rowid) AS numbers FROM item GROUP BY key HAVING count(*) > 1 ORDER BY min(rowid)"
        self._database.execute(f"CREATE TABLE repeat AS {several}")
        for done, [numbers] in enumerate(self._database.execute("SELECT numbers FROM repeat")):
            if done % ROWS_PER_REPORT == 0:
                progress(done, 0, "Joining rows")
            start, *rest = sorted(map(int, numbers.split(",")))
            first = self[start]
            for number in rest:
                later = self[number]
                del self[number]
                try:
                    _merge(first, later)
                    tally.notes["rows joined to an earlier row of the same item"] += 1
                except Refused as refusal:
                    tally.reject(later.line, str(refusal), later.file)
            self._database.execute("UPDATE item SET record = ? WHERE rowid = ?", [_packed(first), start])

    def _pages(self, column: str) -> Iterator[list[tuple[Any, int]]]:
        """A column with its row numbers, in the file's order. No cursor stays open, so the caller may delete rows."""
        query, after = f"SELECT {column}, rowid FROM item WHERE rowid > ? ORDER BY rowid LIMIT 500", 0
        while rows := self._database.execute(query, [after]).fetchall():
            yield rows
            after = rows[-1][1]

    def row_numbers(self) -> Iterator[dict[str, int]]:
        """Each record's row number by its id, in chunks."""
        return map(dict, self._pages("key"))

    def chunks(self) -> Iterator[list[Record]]:
        return ([_unpacked(record) for record, _ in rows] for rows in self._pages("record"))

    def __getitem__(self, number: int) -> Record:
        return _unpacked(self._database.execute("SELECT record FROM item WHERE rowid = ?", [number]).fetchone()[0])

    def __delitem__(self, number: int) -> None:
        self._database.execute("DELETE FROM item WHERE rowid = ?", [number])

    def keep_single_mentions(self) -> int:
        """Drop the records of every text that has several mentions, and return how many."""
        self._database.create_function("text_of", 1, lambda packed: _hash(_unpacked(packed).text))
        self._database.create_function("mention_of", 1, lambda packed: str(_unpacked(packed).mention))
        several = "SELECT text_of(record) FROM item GROUP BY 1 HAVING count(DISTINCT mention_of(record)) > 1"
        return self._database.execute(f"DELETE FROM item WHERE text_of(record) IN ({several})").rowcount

    def keep_sample(self, size: int, seed: int) -> int:
        """Return how many were dropped. The sample depends on the ids and the seed, not on the file's order."""
        self._database.create_function("shuffle_key", 1, lambda key: _hash_json(seed, key))
        beyond = "SELECT rowid FROM item ORDER BY shuffle_key(key) LIMIT -1 OFFSET ?"
        return self._database.execute(f"DELETE FROM item WHERE rowid IN ({beyond})", [size]).rowcount


def _merge(first: Record, later: Record) -> None:
    used = f"The id “{first.id}” is on line {first.line} too"
    if (first.text, first.mention) != (later.text, later.mention):
        raise Refused(f"{used}, with another {'text' if first.text != later.text else 'mention'}.")
    if first.final and later.final and first.final.answer != later.final.answer:
        raise Refused(f"{used}, with another label. If each row is one person's judgment, name the annotator column.")
    answers = {annotation.annotator: annotation.answer for annotation in first.annotations}
    for annotation in later.annotations:
        if answers.get(annotation.annotator, annotation.answer) != annotation.answer:
            raise Refused(f"{used}, where {annotation.annotator} gave another answer.")
    first.annotations += [annotation for annotation in later.annotations if annotation.annotator not in answers]
    first.meta = later.meta | first.meta
    first.final = first.final or later.final
    predictions = first.predictions + [each for each in later.predictions if each not in first.predictions]
    first.prediction, first.other_predictions = next(iter(predictions), None), predictions[1:]
    first.adjudication = first.adjudication or later.adjudication
    first.comments += [comment for comment in later.comments if comment not in first.comments]
