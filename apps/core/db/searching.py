"""Indexes for finding a string anywhere in a text.

PostgreSQL keeps a trigram index by itself. On SQLite an idle worker fills an FTS5 trigram index after an import, so as
not to slow it, and a search reads the rows that are not indexed yet. On both, the index only gives candidates, and the
caller's condition decides.
"""

import json
import logging
import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any
from zlib import crc32

from django.db import DatabaseError, connection, transaction
from django.db.models import Q, QuerySet

from apps.core.db import sqlite
from apps.core.db.expressions import among
from apps.core.db.raw_sql import is_defined, run

log = logging.getLogger(__name__)
_ROWS_PER_STEP = 400
_SECONDS_BETWEEN_STEPS = 0.01  # for annotators to get a write in
# A string with more hits than this is common, and reading the rows in order soon fills a page.
_MOST_HITS = 3000
_MOST_HITS_AT_ONCE = 30_000
_TRIGRAMS_WEIGHED = 40
_ROWS_SAMPLED = 200
_STEPS_PER_READ = 40  # reading one row takes as long as walking over so many in a trigram's list
_INNER_SPACE = re.compile("(?<=...) (?=...)", re.DOTALL)
_PADDING = "\ue000"  # a private-use character


def _word_pairs(text: str) -> dict[int, str]:
    """By the position of each space: a made-up trigram that is a hash of the three characters on either side.

    The index knows which trigrams a row has, but not where. These say which words are neighbours, so that a phrase
    of common words has few candidates. FTS5's own phrase search is up to 15 times slower, and twice the size.
    """
    folded = text.casefold()
    spaces = (found.start() for found in _INNER_SPACE.finditer(folded))
    # The hash is a character of the private-use plane.
    return {at: _PADDING + chr(0xF0000 + crc32(folded[at - 3 : at + 4].encode()) % 0xFFFE) + _PADDING for at in spaces}


def _indexed(text: str) -> str:
    return text + "".join(_word_pairs(text).values())


@dataclass(frozen=True)
class TextIndex:
    table: str
    column: str
    expression: str  # what Django's search compares on PostgreSQL, and so what is indexed there

    @property
    def name(self) -> str:
        return f"search_{self.table}"

    def install(self) -> None:
        if connection.vendor == "postgresql":
            trigrams = f"{self.table} USING gin (({self.expression}) gin_trgm_ops)"
            with transaction.atomic():
                run("CREATE EXTENSION IF NOT EXISTS pg_trgm")
                run(f"CREATE INDEX IF NOT EXISTS {self.name} ON {trigrams}")
            return
        run("CREATE TABLE IF NOT EXISTS search_progress (name TEXT PRIMARY KEY, reached INTEGER)")
        options = "tokenize='trigram', content='', detail=none, columnsize=0"
        if not is_defined(self.name, sql := f"CREATE VIRTUAL TABLE {self.name} USING fts5(text_and_joints, {options})"):
            with transaction.atomic():
                run(f"DROP TABLE IF EXISTS {self.name}")
                run(sql)
                run("REPLACE INTO search_progress VALUES (%s, 0)", self.name)

    def _last_indexed(self) -> int | None:
        """The highest id in SQLite's index. None on PostgreSQL, or where SQLite could not make the index."""
        found = run("SELECT reached FROM search_progress WHERE name = %s", self.name) if sqlite.is_used() else []
        return found[0] if found else None

    def _has_rows_after(self, pk: int) -> bool:
        return bool(run(f"SELECT 1 FROM {self.table} WHERE id > %s LIMIT 1", pk))

    def step(self, size: int = _ROWS_PER_STEP) -> bool:
        """Index some more rows, and say whether there were any."""
        if (reached := self._last_indexed()) is None or not self._has_rows_after(reached):
            return False
        with transaction.atomic(), connection.cursor() as cursor:
            if rows := self._rows(f"id > %s ORDER BY id LIMIT {size}", self._last_indexed()):
                cursor.executemany(f"INSERT INTO {self.name} (rowid, text_and_joints) VALUES (%s, %s)", rows)
                run("UPDATE search_progress SET reached = %s WHERE name = %s", rows[-1][0], self.name)
        return True

    def _rows(self, condition: str, *parameters: Any) -> list[tuple[int, str]]:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT id, {self.column} FROM {self.table} WHERE {condition}", parameters)
            return [(pk, _indexed(text)) for pk, text in cursor.fetchall()]

    def forget(self, ids: Sequence[int]) -> None:
        """Remove rows from the index. Call it in the transaction that erases their texts, before it does so."""
        for pk in ids if (reached := self._last_indexed()) else ():
            for row in self._rows("id = %s AND id <= %s", pk, reached):
                run(f"INSERT INTO {self.name} ({self.name}, rowid, text_and_joints) VALUES ('delete', %s, %s)", *row)

    @contextmanager
    def rewriting(self, ids: Sequence[int]) -> Iterator[None]:
        """Around a change of these rows' texts, in its transaction."""
        self.forget(ids)
        yield
        for pk in ids if (reached := self._last_indexed()) else ():
            for row in self._rows("id = %s AND id <= %s", pk, reached):
                run(f"INSERT INTO {self.name} (rowid, text_and_joints) VALUES (%s, %s)", *row)

    def compact(self) -> None:
        """SQLite's index keeps the trigrams of forgotten rows until its segments are merged."""
        if self._last_indexed():
            run(f"INSERT INTO {self.name} ({self.name}) VALUES ('optimize')")

    def _query(self, words: str, reached: int) -> str:
        """An FTS5 query for the rarest trigrams of the words. Asking for them all is three times slower on a phrase."""
        places = range(0, len(words) - 2, 1 + len(words) // _TRIGRAMS_WEIGHED)
        terms = {at: '"' + words[at : at + 3].replace('"', '""') + '"' for at in places}
        terms |= {at: f'"{pair}"' for at, pair in islice(_word_pairs(words).items(), _TRIGRAMS_WEIGHED)}
        shares = {term: self._share(term, reached) for term in set(terms.values())}
        chosen: list[int] = []
        left = 1.0  # the estimated share of rows that have all the chosen terms
        # A term costs a walk over its list of rows, so it must save more than that in candidates to read.
        for at in sorted(terms, key=lambda at: shares[terms[at]]):
            share = shares[terms[at]]
            is_worth_it = share < _STEPS_PER_READ * left * (1 - share) or share < 0.01
            # Neighbours in one word tend to come together, so the second would rule out little.
            if not chosen or (is_worth_it and all(abs(at - other) > 1 for other in chosen)):
                chosen.append(at)
                left *= share
        return " ".join(terms[at] for at in chosen)

    def _share(self, term: str, reached: int) -> float:
        """The share of rows that have the term, estimated from how close together its first hits are."""
        sample = f"SELECT rowid FROM {self.name} WHERE {self.name} MATCH %s ORDER BY rowid LIMIT {_ROWS_SAMPLED}"
        stretch = f"CASE WHEN count(*) < {_ROWS_SAMPLED} THEN %s ELSE 1 + max(rowid) - min(rowid) END"
        return float(run(f"SELECT 1.0 * count(*) / {stretch} FROM ({sample})", reached, term)[0])

    def _hits(self, query: str, first: int, last: int, most: int) -> list[int]:
        hits = f"SELECT rowid FROM {self.name} WHERE {self.name} MATCH %s AND rowid BETWEEN %s AND %s ORDER BY rowid"
        [listed] = run(f"SELECT json_group_array(rowid) FROM ({hits} LIMIT {most})", query, first, last)
        return sorted(json.loads(listed))

    def candidates(self, rows: QuerySet[Any], words: str, condition: Q) -> Q | None:
        """A filter for the few ids whose text may hold the words. None if they are many, or the index cannot tell."""
        if not _has_trigrams(words) or not (reached := self._last_indexed()):
            return None
        hits = self._hits(self._query(words, reached), 0, reached, _MOST_HITS)
        if len(hits) < _MOST_HITS and self._has_rows_after(reached):
            hits += rows.filter(condition, pk__gt=reached).order_by("pk").values_list("pk", flat=True)[:_MOST_HITS]
        return among("pk", hits) if len(hits) < _MOST_HITS else None

    def matches(
        self, rows: QuerySet[Any], condition: Q, strings: Collection[str], *, after: int = 0, size: int
    ) -> Iterator[Any]:
        """The rows past `after` that meet the condition, in order of id. It must imply one of the strings.

        They are read `size` at a time, so a caller that wants one page reads little more than that.
        """
        for id_range in self._ranges(rows.order_by("pk").values_list("pk", flat=True), strings, after):
            while chunk := list(rows.filter(id_range(after), condition).order_by("pk")[:size]):
                yield from chunk
                if len(chunk) < size:
                    break
                after = chunk[-1].pk

    def _ranges(self, ids: QuerySet[Any, int], strings: Collection[str], after: int) -> Iterator[Callable[[int], Q]]:
        """Yield one filter per id range: the first rows, then the index's hits, then the rows that are not indexed.

        Each takes the last id seen, so that a query has one lower bound. Given two, SQLite may seek to the wrong one.
        """
        # Reading a few rows often fills the page, and may be all that a filter has left.
        for edge in ids.filter(pk__gt=after)[_MOST_HITS : _MOST_HITS + 1]:
            yield lambda past: Q(pk__gt=past, pk__lte=edge)  # noqa: B023
            after = edge
            if strings and all(map(_has_trigrams, strings)) and (reached := self._last_indexed()):
                query = " OR ".join(f"({self._query(words, reached)})" for words in strings)
                last, most = min(reached, ids.last() or 0), _MOST_HITS
                # Each range starts at one of the caller's rows, and so skips other projects' hits.
                while (first := ids.filter(pk__gt=after).first()) and first <= last:
                    hits = self._hits(query, first, last, most)
                    yield lambda past: among("pk", [pk for pk in hits if pk > past])  # noqa: B023
                    after, most = hits[-1] if len(hits) == most else last, min(3 * most, _MOST_HITS_AT_ONCE)
        yield lambda past: Q(pk__gt=max(past, after))


def _has_trigrams(words: str) -> bool:
    return len(words) >= 3 and "\0" not in words


ITEMS = TextIndex("corpus_item", "text", "upper(text)")
ENTRIES = TextIndex("gazetteer_entry", "folded", "folded")
_INDEXES = (ITEMS, ENTRIES)


def install(tables: Collection[str]) -> None:
    for index in _INDEXES:
        try:
            if index.table in tables:
                index.install()
        except DatabaseError:
            log.warning("Searches will read every row: the database has no trigram index (pg_trgm, or FTS5).")


def catch_up(seconds: float) -> None:
    """Index new rows on SQLite, for at most about this long."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(index.step() for index in _INDEXES):
        time.sleep(_SECONDS_BETWEEN_STEPS)


def text_holds(words: str) -> Q:
    """The condition that an item's text holds the words, ignoring case."""
    # SQLite's LIKE is the faster, but folds only ASCII letters.
    is_plain = not sqlite.is_used() or all(each.isascii() or each.lower() == each.upper() for each in words)
    return Q(text__icontains=words) if is_plain else Q(text__iregex=re.escape(words))


def holding(items: QuerySet[Any], words: str) -> Q:
    """`text_holds`, narrowed down through the index where that helps."""
    condition = text_holds(words)
    return condition & (ITEMS.candidates(items, words, condition) or Q())
