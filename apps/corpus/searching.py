"""Indexes for finding a string anywhere in a text.

PostgreSQL keeps a trigram index by itself. On SQLite an idle worker fills one behind the imports, which would otherwise
take half as long again, and a search reads the rows that it has not reached.
"""

import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models import Q, QuerySet

log = logging.getLogger(__name__)
_ROWS_PER_STEP = 400
_SECONDS_BETWEEN_STEPS = 0.01  # for annotators to get a write in
# A string with more hits than this is common, and reading the rows in order soon fills a page.
_MOST_HITS = 3000
_MOST_TRIGRAMS = 24


def _run(sql: str, *parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []


@dataclass(frozen=True)
class TextIndex:
    table: str
    column: str
    expression: str  # as PostgreSQL meets the column in a search

    @property
    def name(self) -> str:
        return f"search_{self.table}"

    def install(self) -> None:
        if connection.vendor == "postgresql":
            _run("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            _run(f"CREATE INDEX IF NOT EXISTS {self.name} ON {self.table} USING gin (({self.expression}) gin_trgm_ops)")
        else:
            options = "tokenize='trigram', content='', detail=none, columnsize=0"
            _run(f"CREATE VIRTUAL TABLE IF NOT EXISTS {self.name} USING fts5(text, {options})")
            _run("INSERT OR IGNORE INTO search_progress VALUES (%s, 0)", self.name)

    def _reached(self) -> int | None:
        """The last id that is indexed, or None where there is no index of ours to ask."""
        found = (
            _run("SELECT reached FROM search_progress WHERE name = %s", self.name)
            if connection.vendor == "sqlite"
            else []
        )
        return found[0] if found else None

    def step(self) -> bool:
        """Index some more rows, and say whether there were any."""
        if (reached := self._reached()) is None or not _run(
            f"SELECT 1 FROM {self.table} WHERE id > %s LIMIT 1", reached
        ):
            return False
        with transaction.atomic():
            rows = f"SELECT id, {self.column} FROM {self.table} WHERE id > %s ORDER BY id LIMIT {_ROWS_PER_STEP}"
            reached = self._reached()
            _run(f"INSERT INTO {self.name} (rowid, text) {rows}", reached)
            last = _run(f"SELECT max(id) FROM ({rows})", reached)[0]
            _run("UPDATE search_progress SET reached = %s WHERE name = %s", last or reached, self.name)
        return True

    def forget(self, ids: Sequence[int]) -> None:
        """Call in the transaction that is about to erase these rows' texts, which are then not found at all."""
        for pk in ids if (reached := self._reached()) else ():
            stored = f"SELECT 'delete', id, {self.column} FROM {self.table} WHERE id = %s AND id <= %s"
            _run(f"INSERT INTO {self.name} ({self.name}, rowid, text) {stored}", pk, reached)

    def narrowed(self, rows: QuerySet[Any], words: str, condition: Q) -> Q:
        """`condition`, which asks for `words` within the column, in a form that spares reading all of `rows`."""
        if len(words) < 3 or "\0" in words or not (reached := self._reached()):
            return condition
        trigrams = list(dict.fromkeys(words[at : at + 3] for at in range(len(words) - 2)))
        query = " ".join(
            '"' + each.replace('"', '""') + '"' for each in trigrams[:: 1 + len(trigrams) // _MOST_TRIGRAMS]
        )
        hits = _run(
            f"SELECT rowid FROM {self.name} WHERE {self.name} MATCH %s ORDER BY rowid LIMIT {_MOST_HITS}", query
        )
        if len(hits) < _MOST_HITS:
            hits += rows.filter(condition, pk__gt=reached).order_by("pk").values_list("pk", flat=True)[:_MOST_HITS]
        return condition & (Q(pk__in=hits) if len(hits) < _MOST_HITS else Q(pk__gte=hits[0]))


ITEMS = TextIndex("corpus_item", "text", "upper(text)")
ENTRIES = TextIndex("gazetteer_entry", "folded", "folded")
_INDEXES = (ITEMS, ENTRIES)


def install_indexes(**signal: Any) -> None:
    """After migrating. They are no part of the migrations, since each database has its own kind and can do without."""
    if connection.vendor == "sqlite":
        _run("CREATE TABLE IF NOT EXISTS search_progress (name TEXT PRIMARY KEY, reached INTEGER)")
    for index in _INDEXES:
        try:
            with transaction.atomic():
                if index.table in connection.introspection.table_names():
                    index.install()
        except DatabaseError:
            log.warning("Searches will read every row: the database has no trigram index (pg_trgm, or FTS5).")


def catch_up(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(index.step() for index in _INDEXES):
        time.sleep(_SECONDS_BETWEEN_STEPS)


def rebuild_index() -> None:
    """After the rows were replaced."""
    if connection.vendor == "sqlite":
        for table in ("search_progress", *(index.name for index in _INDEXES)):
            _run(f"DROP TABLE IF EXISTS {table}")
    install_indexes()


def holding(items: QuerySet[Any], words: str) -> Q:
    """Those of the items whose text holds `words`, in any case."""
    # SQLite's LIKE is the faster, but folds only ASCII letters.
    is_plain = connection.vendor != "sqlite" or all(each.isascii() or each.lower() == each.upper() for each in words)
    return ITEMS.narrowed(items, words, Q(text__icontains=words) if is_plain else Q(text__iregex=re.escape(words)))
