"""Counting how often each hash has come, in bounded memory, where nearly all come once."""

import sqlite3

_MOST_IN_MEMORY = 30_000
_MARKS = 1 << 25


class Sightings:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._recent: dict[int, int] = {}
        self._marks = bytearray(_MARKS // 8)  # a bit that is clear spares the question to the database
        database.execute("CREATE TABLE sighting (what INTEGER PRIMARY KEY, times INTEGER)")

    def add(self, what: int) -> int:
        """Returns how often it has now come."""
        byte, bit = what % _MARKS >> 3, 1 << (what & 7)
        before = (self._recent.get(what) or self._stored(what)) if self._marks[byte] & bit else 0
        self._marks[byte] |= bit
        self._recent[what] = before + 1
        if len(self._recent) >= _MOST_IN_MEMORY:
            rows = ((each, self._recent[each]) for each in sorted(self._recent))
            self._database.executemany("REPLACE INTO sighting VALUES (?, ?)", rows)
            self._recent.clear()
        return before + 1

    def _stored(self, what: int) -> int:
        row = self._database.execute("SELECT times FROM sighting WHERE what = ?", [what]).fetchone()
        return row[0] if row else 0
