"""Counts occurrences of hashes in bounded memory. Nearly all occur once, so a Bloom filter saves most look-ups."""

import sqlite3

_MOST_IN_MEMORY = 30_000
_FILTER_BITS = 1 << 25


class HashCounter:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._recent: dict[int, int] = {}
        self._filter = bytearray(_FILTER_BITS // 8)  # a clear bit means that the hash is new
        database.execute("CREATE TABLE seen (hashed INTEGER PRIMARY KEY, times INTEGER)")

    def add(self, hashed: int) -> int:
        """Return how often it has occurred, this time included."""
        byte, bit = hashed % _FILTER_BITS >> 3, 1 << (hashed & 7)
        before = (self._recent.get(hashed) or self._stored(hashed)) if self._filter[byte] & bit else 0
        self._filter[byte] |= bit
        self._recent[hashed] = before + 1
        if len(self._recent) >= _MOST_IN_MEMORY:
            rows = ((each, self._recent[each]) for each in sorted(self._recent))
            self._database.executemany("REPLACE INTO seen VALUES (?, ?)", rows)
            self._recent.clear()
        return before + 1

    def _stored(self, hashed: int) -> int:
        row = self._database.execute("SELECT times FROM seen WHERE hashed = ?", [hashed]).fetchone()
        return row[0] if row else 0
