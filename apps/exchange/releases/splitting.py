"""Seeded splits that keep related items together. The items wait in a temporary database, so memory stays flat."""

import hashlib
import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from apps.formats.records import Record
from apps.projects.errors import Refused
from apps.projects.templatetags.figures import counted

TRAIN, DEV, TEST = "train", "dev", "test"
# A block is the items that share a text or a group, directly or through one another. `link` is their union-find.
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE item (key TEXT, text BLOB, block BLOB, is_random INTEGER, answered_at REAL);
CREATE TABLE content (record BLOB);
CREATE TABLE link (node BLOB PRIMARY KEY, parent BLOB) WITHOUT ROWID;
CREATE TABLE block (root BLOB PRIMARY KEY, size INTEGER, random INTEGER, lot BLOB, split TEXT) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class Division:
    sizes: dict[str, int]
    wanted: dict[str, int]  # by the shares alone
    aimed: dict[str, int]  # fewer for dev and test, if the random share is too small for them
    random: dict[str, int]  # items of the random share
    blocks: int
    oversized: int  # blocks larger than both dev and test
    largest: int


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b("/".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=16).digest()


def apportion(total: int, shares: Mapping[str, int]) -> dict[str, int]:
    """Whole numbers that add up to `total`, none of them 0: each next item goes by Sainte-Laguë's rule."""
    whole = sum(shares.values())
    sizes = {split: max(1, total * share // whole - 1) for split, share in shares.items()}
    while sum(sizes.values()) < total:
        sizes[max(sizes, key=lambda split: shares[split] / (2 * sizes[split] + 1))] += 1
    return sizes


class Splitter:
    def __init__(self, seed: int) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._database.create_function("lot", 1, lambda key: _digest(seed, key), deterministic=True)
        self._database.create_function("root", 1, self._root)

    def close(self) -> None:
        self._database.close()

    def add(
        self, record: Record, *, text: str, groups: Sequence[str] = (), is_random: bool = False, answered_at: float = 0
    ) -> None:
        """`text` is the item's own, which the record may withhold."""
        node = _digest("text", text)
        for group in groups:
            if (ours := self._root(node)) != (theirs := self._root(_digest("group", group))):
                self._database.execute("INSERT INTO link VALUES (?, ?)", [ours, theirs])
        self._database.execute("INSERT INTO item VALUES (?, ?, NULL, ?, ?)", [record.id, node, is_random, answered_at])
        self._database.execute("INSERT INTO content VALUES (?)", [pickle.dumps(record)])

    def _root(self, node: bytes) -> bytes:
        path = []
        while row := self._database.execute("SELECT parent FROM link WHERE node = ?", [node]).fetchone():
            path.append(node)
            node = row[0]
        for passed in path[:-1]:
            self._database.execute("UPDATE link SET parent = ? WHERE node = ?", [node, passed])
        return node

    def divide(self, shares: Mapping[str, int]) -> Division:
        """Call once. The result rests on the seed and on the items' ids, texts and groups, and not on their order."""
        run = self._database.execute
        run("UPDATE item SET block = root(text)")
        run("INSERT INTO block SELECT block, COUNT(*), SUM(is_random), lot(MIN(key)), NULL FROM item GROUP BY block")
        blocks, total, largest = run("SELECT COUNT(*), SUM(size), MAX(size) FROM block").fetchone()
        if blocks < len(shares):
            raise Refused(
                f"Items with the same text or group stay together, which leaves {counted(blocks, 'block')} of items "
                f"for {len(shares)} splits. Settle more items, choose another group column, or give dev or test 0%."
            )
        wanted = apportion(total, shares)
        # Whatever is not drawn goes to the first split, which is train unless train is to be empty.
        rest, *drawn = shares
        aimed = self._aims({split: wanted[split] for split in reversed(drawn)}, may_shrink=rest == TRAIN)
        for done, (split, size) in enumerate(aimed.items()):
            self._draw(split, size, spared=len(shares) - done - 1)
        run("UPDATE block SET split = ? WHERE split IS NULL", [rest])
        sums = {row[0]: row[1:] for row in run("SELECT split, SUM(size), SUM(random) FROM block GROUP BY split")}
        too_large = run("SELECT COUNT(*) FROM block WHERE size > ?", [max(aimed.values(), default=total)])
        return Division(
            sizes={split: sums[split][0] for split in shares},
            wanted=wanted,
            aimed={rest: total - sum(aimed.values()), **aimed},
            random={split: sums[split][1] for split in shares},
            blocks=blocks,
            oversized=too_large.fetchone()[0],
            largest=largest,
        )

    def _aims(self, wanted: dict[str, int], *, may_shrink: bool) -> dict[str, int]:
        """A small test set drawn at random is worth more than a full one topped up with items picked for being hard."""
        blocks, items = self._database.execute("SELECT COUNT(*), SUM(size) FROM block WHERE random > 0").fetchone()
        if may_shrink and 0 < len(wanted) <= blocks and items < sum(wanted.values()):
            return apportion(items, wanted)
        return wanted

    def _draw(self, split: str, size: int, *, spared: int) -> None:
        """Take each block that still fits, then the smallest one if that comes nearer. `spared` blocks must be left."""
        run = self._database.execute
        free = run("SELECT COUNT(*) FROM block WHERE split IS NULL").fetchone()[0] - spared
        taken = 0
        # Sorted whole before the first row comes, so the updates do not disturb it.
        order = "SELECT root, size FROM block WHERE split IS NULL ORDER BY 1.0 * random / size DESC, lot"
        for root, items in run(order):
            if taken == size or not free:
                break
            if taken + items <= size:
                run("UPDATE block SET split = ? WHERE root = ?", [split, root])
                taken, free = taken + items, free - 1
        smallest = "SELECT root, size FROM block WHERE split IS NULL ORDER BY size, random DESC, lot LIMIT 1"
        for root, items in islice(run(smallest).fetchall(), free):
            if not taken or items < 2 * (size - taken):
                run("UPDATE block SET split = ? WHERE root = ?", [split, root])

    def records(self, split: str) -> Iterator[Record]:
        """Shuffled, since the order of an import often follows a column that the release leaves out."""
        rows = "SELECT item.rowid FROM item JOIN block ON root = item.block WHERE split = ? ORDER BY lot(key)"
        for row in self._database.execute(rows, [split]):
            yield pickle.loads(self._database.execute("SELECT record FROM content WHERE rowid = ?", row).fetchone()[0])

    def answered_by(self, moment: float) -> Counter[str]:
        """By split, the items whose text had an answer by then, on that item or on another."""
        texts = "SELECT block, COUNT(*) AS items FROM item GROUP BY block, text HAVING MIN(answered_at) <= ?"
        sums = f"SELECT split, SUM(items) FROM ({texts}) AS texts JOIN block ON root = texts.block GROUP BY split"
        return Counter(dict(self._database.execute(sums, [moment]).fetchall()))
