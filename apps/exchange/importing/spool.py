"""A file's records on disk, where they can be merged, filtered and sampled without holding them in memory."""

import hashlib
import json
import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from json.encoder import encode_basestring_ascii

from apps.core.errors import Refused
from apps.exchange.importing.attaching import names_in
from apps.exchange.importing.duplicates import HashCounter
from apps.formats.records import Record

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
    def __init__(self, seed: int) -> None:
        # An empty name gives a private temporary file. Nobody else can write to it, so unpickling from it is safe.
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self.names: set[str] = set()  # of everyone whose work the records hold
        self._seen = HashCounter(self._database)
        self._database.create_function("shuffle_key", 1, lambda key: _hash_json(seed, key))
        self._database.create_function("text_of", 1, lambda packed: _hash(_unpacked(packed).text))
        self._database.create_function("mention_of", 1, lambda packed: str(_unpacked(packed).mention))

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
        digest = _content_digest(record, with_meta=not annotator)
        record.id = digest.hex()
        times = self._seen.add(int.from_bytes(_hash(record.id + annotator) if annotator else digest, signed=True))
        if times > 1:
            record.id += f"-{times}"

    def add(self, records: list[Record]) -> None:
        self.names.update(name for each in records if not each.is_bare for name in names_in(each))
        self._database.executemany("INSERT INTO item VALUES (?, ?)", [(each.id, _packed(each)) for each in records])

    def repeats(self) -> Iterator[Iterable[int]]:
        """The row numbers of the records that share an id, for each such id. Call once all have been added."""
        # The large cache served `HashCounter`, and the sort below would use as much memory again.
        self._database.execute("PRAGMA cache_size = -2000")
        several = "SELECT group_concat(rowid) AS numbers FROM item GROUP BY key HAVING count(*) > 1 ORDER BY min(rowid)"
        self._database.execute(f"CREATE TABLE repeat AS {several}")
        for [numbers] in self._database.execute("SELECT numbers FROM repeat"):
            yield map(int, numbers.split(","))

    def merge(self, numbers: Iterable[int], reject: Callable[[int, str, str], None]) -> int:
        """Merge these records into the first of them, and return how many were merged."""
        start, *rest = sorted(numbers)
        first, merged = self[start], 0
        for later in (self[number] for number in rest):
            try:
                _merge(first, later)
                merged += 1
            except Refused as refusal:
                reject(later.line, str(refusal), later.file)
        self._database.executemany("DELETE FROM item WHERE rowid = ?", ([number] for number in rest))
        self._database.execute("UPDATE item SET record = ? WHERE rowid = ?", [_packed(first), start])
        return merged

    def row_numbers(self) -> Iterator[dict[str, int]]:
        """Each record's row number by its id, in chunks."""
        query, after = "SELECT key, rowid FROM item WHERE rowid > ? ORDER BY rowid LIMIT 900", 0
        while rows := self._database.execute(query, [after]).fetchall():
            yield dict(rows)
            after = rows[-1][1]

    def __getitem__(self, number: int) -> Record:
        return _unpacked(self._database.execute("SELECT record FROM item WHERE rowid = ?", [number]).fetchone()[0])

    def __delitem__(self, number: int) -> None:
        self._database.execute("DELETE FROM item WHERE rowid = ?", [number])

    def keep_single_mentions(self) -> int:
        several = "SELECT text_of(record) FROM item GROUP BY 1 HAVING count(DISTINCT mention_of(record)) > 1"
        return self._database.execute(f"DELETE FROM item WHERE text_of(record) IN ({several})").rowcount

    def keep_sample(self, size: int) -> int:
        beyond = "SELECT rowid FROM item ORDER BY shuffle_key(key) LIMIT -1 OFFSET ?"
        return self._database.execute(f"DELETE FROM item WHERE rowid IN ({beyond})", [size]).rowcount

    def chunks(self, size: int = 500) -> Iterator[list[Record]]:
        """In the file's order."""
        query, after = "SELECT rowid, record FROM item WHERE rowid > ? ORDER BY rowid LIMIT ?", 0
        while rows := self._database.execute(query, [after, size]).fetchall():
            yield [_unpacked(record) for _, record in rows]
            after = rows[-1][0]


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
