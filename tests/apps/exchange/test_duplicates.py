import random
import sqlite3
from collections import Counter
from contextlib import closing

from apps.exchange.importing import duplicates


def test_counts_stay_exact_when_memory_is_full_and_filter_bits_collide(monkeypatch):
    monkeypatch.setattr(duplicates, "_MOST_IN_MEMORY", 7)
    monkeypatch.setattr(duplicates, "_FILTER_BITS", 64)
    chance, counts = random.Random(0), Counter()
    hashes = [chance.randrange(-(2**63), 2**63) for _ in range(200)]
    with closing(sqlite3.connect("")) as database:
        seen = duplicates.HashCounter(database)
        for what in chance.choices(hashes, k=1000):
            counts[what] += 1
            assert seen.add(what) == counts[what]
