"""A file's records on disk, where they can be merged, filtered and sampled without holding them in memory."""

import hashlib
import json
import pickle
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from itertools import starmap
from json.encoder import encode_basestring_ascii
from operator import attrgetter
from typing import Any

from apps.exchange.importing.attaching import names_in
from apps.exchange.importing.duplicates import HashCounter
from apps.exchange.importing.varying import Varying, rater_of
from apps.formats.records import Annotation, Record
from apps.jobs.running import Progress

ROWS_PER_REPORT = 64
# No index on the key: derived ids come in random order, so one sort at the end is far quicker than keeping an index.
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16000;
CREATE TABLE item (key TEXT, record BLOB);
"""
_record_values = attrgetter(*(each.name for each in fields(Record)))
_annotation_values = attrgetter(*(each.name for each in fields(Annotation)))
_ANNOTATIONS = [each.name for each in fields(Record)].index("annotations")


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def _hash_json(*parts: object) -> bytes:
    return _hash(json.dumps(parts, sort_keys=True))


def _content_digest(record: Record, *, with_meta: bool) -> bytes:
    if record.mention or (with_meta and record.meta):
        return _hash_json(record.text, record.mention, record.meta if with_meta else {})
    return _hash(f"[{encode_basestring_ascii(record.text)}, null, {{}}]")  # as `_hash_json`, but quicker


def _packed(record: Record) -> bytes:
    """As plain values, which pickle several times faster than objects."""
    if record.is_bare and not (record.round or record.rater or record.parts):
        return pickle.dumps((record.text, record.id, record.meta, record.mention, record.line, record.file))
    values = list(_record_values(record))
    values[_ANNOTATIONS] = list(map(_annotation_values, record.annotations))
    return pickle.dumps(values)


def _unpacked(packed: bytes) -> Record:
    found = pickle.loads(packed)
    if isinstance(found, list):
        found[_ANNOTATIONS] = list(starmap(Annotation, found[_ANNOTATIONS]))
        return Record(*found)
    text, key, meta, mention, line, file = found
    return Record(text, key, meta, mention, line=line, file=file)


class Spool:
    """Fill it with `assign_id` and `add`, then `merge_repeats`, drop what is not wanted, and read its `chunks`."""

    def __init__(self) -> None:
        # An empty name gives a private temporary file. Nobody else can write to it, so unpickling from it is safe.
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self.names: set[str] = set()  # of everyone whose work the records hold
        self.has_raters = False  # whether any row is one named person's judgment
        self.varying = Varying()
        self.further_items = 0  # rows without an id, whose rater had answered the same text already
        self._amendments: list[Callable[[Record], None]] = []
        self._seen = HashCounter(self._database)

    def close(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM item").fetchone()[0])

    def assign_id(self, record: Record, *, joins_repeats: bool = False) -> None:
        """Derive a missing id from the content, so that the same file gives the same ids.

        A repeated text gets a numbered id. But rows that hold different people's answers on one text share an id,
        and with `joins_repeats` so do one person's.
        """
        if record.id is not None:
            return
        rater = rater_of(record) if record.rater or record.annotations else ""
        # Metadata may differ between one text's judgments, so theirs is no part of the id.
        digest = _content_digest(record, with_meta=not rater)
        record.id = digest.hex()
        if rater and joins_repeats:
            return
        times = self._seen.add(int.from_bytes(_hash(record.id + rater) if rater else digest, signed=True))
        if times > 1:
            record.id += f"-{times}"
            self.further_items += bool(rater)

    def add(self, records: list[Record]) -> None:
        for each in records:
            if each.rater or each.traits or not each.is_bare:
                self.names.update(names_in(each))
                self.has_raters = self.has_raters or bool(each.rater)
                self.varying.observe(each)
        self._database.executemany("INSERT INTO item VALUES (?, ?)", [(each.id, _packed(each)) for each in records])

    def merge_repeats(self, join: Callable[[Record, Iterator[Record]], None], progress: Progress) -> None:
        """Of the records that share an id, keep the first, to which `join` adds the others."""
        # The large cache served `HashCounter`, and the sort below would use as much memory again.
        self._database.execute("PRAGMA cache_size = -2000")
        several = "SELECT group_concat(rowid) AS numbers FROM item GROUP BY key HAVING count(*) > 1 ORDER BY min(rowid)"
        self._database.execute(f"CREATE TABLE repeat AS {several}")
        for done, [numbers] in enumerate(self._database.execute("SELECT numbers FROM repeat")):
            if done % ROWS_PER_REPORT == 0:
                progress(done, 0, "Joining rows")
            start, *rest = sorted(map(int, numbers.split(",")))
            first = self[start]
            join(first, map(self.__getitem__, rest))
            self._database.executemany("DELETE FROM item WHERE rowid = ?", zip(rest))
            self._database.execute("UPDATE item SET record = ? WHERE rowid = ?", [_packed(first), start])

    def amend_with(self, amend: Callable[[Record], None]) -> None:
        """Apply `amend` to each record as it is read. That spares rewriting them all, but it may be applied twice."""
        self._amendments.append(amend)

    def _read(self, packed: bytes) -> Record:
        record = _unpacked(packed)
        for amend in self._amendments:
            amend(record)
        return record

    def _pages(self, column: str) -> Iterator[list[tuple[Any, int]]]:
        """A column with its row numbers, in the file's order. No cursor stays open, so the caller may delete rows."""
        query, after = f"SELECT {column}, rowid FROM item WHERE rowid > ? ORDER BY rowid LIMIT 500", 0
        while rows := self._database.execute(query, [after]).fetchall():
            yield rows
            after = rows[-1][1]

    def chunks(self) -> Iterator[list[Record]]:
        return ([self._read(record) for record, _ in rows] for rows in self._pages("record"))

    def numbered(self) -> Iterator[list[tuple[int, Record]]]:
        """As `chunks`, with each record's row number."""
        return ([(number, self._read(record)) for record, number in rows] for rows in self._pages("record"))

    def rename(self, number: int, key: str) -> None:
        record = replace(self[number], id=key)
        self._database.execute("UPDATE item SET key = ?, record = ? WHERE rowid = ?", [key, _packed(record), number])

    def __getitem__(self, number: int) -> Record:
        return self._read(self._database.execute("SELECT record FROM item WHERE rowid = ?", [number]).fetchone()[0])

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
