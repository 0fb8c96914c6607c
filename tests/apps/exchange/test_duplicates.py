import random
import sqlite3
from collections import Counter
from contextlib import closing

from apps.exchange.importing import duplicates as sightings


def test_counts_stay_exact_when_memory_is_full_and_marks_collide(monkeypatch):
    monkeypatch.setattr(sightings, "_MOST_IN_MEMORY", 7)
    monkeypatch.setattr(sightings, "_MARKS", 64)
    chance, counts = random.Random(0), Counter()
    hashes = [chance.randrange(-(2**63), 2**63) for _ in range(200)]
    with closing(sqlite3.connect("")) as database:
        seen = sightings.Sightings(database)
        for what in chance.choices(hashes, k=1000):
            counts[what] += 1
            assert seen.add(what) == counts[what]
