"""Seeded splits, stratified by label, that keep related items together and leave placed items where they are."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

TRAIN, DEV, TEST = SPLITS = "train", "dev", "test"
Stratum = tuple[bool, str]  # whether the item is in dispute, and its rarest label


@dataclass(frozen=True)
class Plan:
    group: str = ""
    dev_percent: int = 10
    test_percent: int = 10
    seed: int = 0

    @property
    def shares(self) -> dict[str, int]:
        """In percent, of the splits that are to have any items."""
        train = 100 - self.dev_percent - self.test_percent
        shares = {TRAIN: train, DEV: self.dev_percent, TEST: self.test_percent}
        return {split: share for split, share in shares.items() if share}


@dataclass(slots=True)
class Entry:
    """An item, as far as the draw needs it."""

    key: str
    text: bytes  # from `text_digest`
    groups: Sequence[str] = ()
    labels: Sequence[str] = ()
    is_disputed: bool = False
    is_random: bool = False  # in the share that serving by uncertainty leaves alone
    takes_part: bool = True  # or else it only ties others to its split
    fixed: str = ""  # the split that it must keep
    drawn: str = ""  # dev or test, if a training put it there
    is_learned: bool = False  # by a tagger, so it is no fit test item
    split: str = ""  # the result


Block = list[Entry]  # those that share a text or a group, directly or through one another


@dataclass(frozen=True)
class Division:
    sizes: dict[str, int]  # of the splits that have items
    wanted: dict[str, int]  # by the shares alone
    aimed: dict[str, int]  # fewer for dev and test, if the random share is too small for them
    random: dict[str, int]  # items of the random share
    blocks: int
    oversized: int  # blocks larger than both dev and test
    largest: int
    fixed: int  # items that kept their split
    joined: int  # items that followed such an item, by their text or group
    divided: int  # blocks that lie in several splits, since their items were placed apart before
    as_trained: int  # items of dev and test that a training had put there
    barred: int  # items that were kept out of test since a tagger had learned from their block
    learned_test: int  # items newly put in test although a tagger had learned from their block


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b("/".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=16).digest()


def text_digest(text: str) -> bytes:
    """An uncased model cannot tell texts apart by their case or spacing."""
    return _digest("text", " ".join(text.casefold().split()))


def lot(seed: int, key: str) -> bytes:
    return _digest(seed, key)


def groups_in(value: Any) -> list[str]:
    """A list, such as of joint authors, puts the item in each of its groups. 7 and "7" are one group."""
    if isinstance(value, list):
        return [group for each in value for group in groups_in(each)]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    name = value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return [name] if name and value is not None else []


def apportion(total: int, shares: Mapping[str, int]) -> dict[str, int]:
    """Whole numbers that add up to `total`, none of them 0: each next item goes by Sainte-Laguë's rule."""
    whole = sum(shares.values())
    sizes = {split: max(1, total * share // whole - 1) for split, share in shares.items()}
    while sum(sizes.values()) < total:
        sizes[max(sizes, key=lambda split: shares[split] / (2 * sizes[split] + 1))] += 1
    return sizes


def blocks_of(entries: Sequence[Entry]) -> list[Block]:
    parents = list(range(len(entries)))

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    firsts: dict[bytes | str, int] = {}
    for place, entry in enumerate(entries):
        ties: list[bytes | str] = [entry.text, *entry.groups]
        for tie in ties:
            parents[root(place)] = root(firsts.setdefault(tie, place))
    blocks = defaultdict[int, Block](list)
    for place, entry in enumerate(entries):
        blocks[root(place)].append(entry)
    return list(blocks.values())


@dataclass(slots=True)
class _Open:
    """A block that no earlier split binds."""

    members: Block  # those that take part
    strata: Counter[Stratum]
    lot: bytes
    random: int
    is_learned: bool
    drawn: str


def divide(
    blocks: Sequence[Block],
    plan: Plan,
    *,
    kept: Collection[str] = (),
    takes_learned: bool = False,
    fills_test: bool = True,
) -> Division:
    """Set each entry's split. The result does not rest on the order of the entries.

    The `kept` splits take every block that a training put there, even beyond their share. Test takes blocks that a
    tagger has learned from last, and only if it `takes_learned`, or if it would be empty and `fills_test`.
    """
    draw, shares = _Draw(blocks, plan), plan.shares
    total = len(draw.entries)
    wanted = apportion(total, shares)
    # Whatever is not drawn goes to the first split, which is train unless train is to be empty.
    rest, *drawn = shares
    aimed = draw.aims({split: wanted[split] for split in reversed(drawn)}, may_shrink=rest == TRAIN)
    learned = [block for block in draw.open if block.is_learned]
    for split in aimed.keys() & kept:
        draw.keep(split)
    for split, size in aimed.items():
        spared = sum(not draw.sizes[other] for other in shares if other != split)
        draw.fill(split, size, spared=spared, takes_learned=takes_learned or split != TEST)
        if split == TEST and fills_test and not draw.sizes[TEST]:
            draw.fill(TEST, size, spared=spared, takes_learned=True)
    for block in draw.open:
        draw.place(block, rest)
    parts = [part for block in blocks if (part := [entry for entry in block if entry.takes_part])]
    random = Counter(entry.split for entry in draw.entries if entry.is_random)
    learned_test = sum(len(block.members) for block in learned if block.members[0].split == TEST)
    return Division(
        sizes={split: draw.sizes[split] for split in SPLITS if draw.sizes[split]},
        wanted=wanted,
        aimed={rest: total - sum(aimed.values()), **aimed},
        random={split: random[split] for split in SPLITS if draw.sizes[split]},
        blocks=len(parts),
        oversized=sum(len(part) > max(aimed.values(), default=total) for part in parts),
        largest=max(map(len, parts), default=0),
        fixed=sum(bool(entry.fixed) for entry in draw.entries),
        joined=draw.joined,
        divided=sum(len({entry.split for entry in part}) > 1 for part in parts),
        as_trained=sum(not entry.fixed and entry.drawn == entry.split for entry in draw.entries),
        barred=sum(len(block.members) for block in learned) - learned_test if TEST in shares else 0,
        learned_test=learned_test,
    )


def _safest(splits: Iterable[str]) -> str:
    """Of related splits. Train spoils no further test item."""
    return min(splits, key=SPLITS.index)


class _Draw:
    def __init__(self, blocks: Sequence[Block], plan: Plan) -> None:
        self.entries = [entry for block in blocks for entry in block if entry.takes_part]
        self._uses = Counter(label for entry in self.entries for label in entry.labels)
        self.sizes, self.joined = Counter[str](), 0
        self._held = defaultdict[str, Counter[Stratum]](Counter)
        self.open: list[_Open] = []
        for block in blocks:
            if any(entry.fixed for entry in block):
                self._follow(block)
            elif members := [entry for entry in block if entry.takes_part]:
                self.open.append(
                    _Open(
                        members,
                        Counter(map(self._stratum, members)),
                        lot(plan.seed, min(entry.key for entry in members)),
                        sum(entry.is_random for entry in members),
                        any(entry.is_learned for entry in block),
                        max(entry.drawn for entry in block),
                    )
                )

    def _stratum(self, entry: Entry) -> Stratum:
        return entry.is_disputed, min(entry.labels, key=lambda label: (self._uses[label], label), default="")

    def _follow(self, block: Block) -> None:
        """An item goes where its text is already, or else where its group is."""
        of_text = defaultdict[bytes, set[str]](set)
        for entry in block:
            if entry.fixed:
                of_text[entry.text].add(entry.fixed)
        of_block = set[str]().union(*of_text.values())
        for entry in block:
            if entry.takes_part:
                entry.split = entry.fixed or _safest(of_text.get(entry.text, of_block))
                self.joined += not entry.fixed
                self.sizes[entry.split] += 1
                self._held[entry.split][self._stratum(entry)] += 1

    def place(self, block: _Open, split: str) -> None:
        for entry in block.members:
            entry.split = split
        self.sizes[split] += len(block.members)
        self._held[split].update(block.strata)

    def _close(self) -> None:
        self.open = [block for block in self.open if not block.members[0].split]

    def keep(self, split: str) -> None:
        for block in self.open:
            if block.drawn == split and not (split == TEST and block.is_learned):
                self.place(block, split)
        self._close()

    def aims(self, wanted: dict[str, int], *, may_shrink: bool) -> dict[str, int]:
        """A small test set drawn at random is worth more than a full one topped up with items picked for being hard."""
        sizes = [len(block.members) for block in self.open if block.random]
        placed = sum(entry.is_random and entry.split in wanted for entry in self.entries)
        if may_shrink and 0 < len(wanted) <= len(sizes) + placed and sum(sizes) + placed < sum(wanted.values()):
            return apportion(sum(sizes) + placed, wanted)
        return wanted

    def _quotas(self, size: int) -> Counter[Stratum]:
        """By the largest remainders. Serving by uncertainty skews the labels, so its random share sets them."""
        counts = Counter(map(self._stratum, [entry for entry in self.entries if entry.is_random] or self.entries))
        total = counts.total()
        quotas = Counter({stratum: size * count // total for stratum, count in counts.items()})
        order = sorted(counts, key=lambda stratum: (-(size * counts[stratum] % total), stratum))
        quotas.update(order[: size - quotas.total()])
        return quotas

    def fill(self, split: str, size: int, *, spared: int, takes_learned: bool) -> None:
        """`spared` blocks must be left for the splits that have none yet."""
        quotas, held, free = self._quotas(size), self._held[split], len(self.open) - spared

        def rank(block: _Open) -> tuple[bool, bool, bool]:
            return split == TEST and block.is_learned, not block.random, block.drawn != split

        def excess(block: _Open) -> int:
            return sum(max(0, held[stratum] + n - quotas[stratum]) for stratum, n in block.strata.items())

        def take(block: _Open) -> None:
            nonlocal free
            self.place(block, split)
            free -= 1

        def fits(block: _Open) -> bool:
            return free > 0 and not block.members[0].split and self.sizes[split] + len(block.members) <= size

        def order(block: _Open) -> tuple[object, ...]:
            # Rare labels first, while there is still room for the common ones that share their blocks.
            rarest = min(quotas[stratum] for stratum in block.strata)
            return rank(block), -block.random / len(block.members), rarest, block.lot

        offered = sorted((block for block in self.open if takes_learned or not block.is_learned), key=order)
        for _, alike in groupby(offered, rank):
            candidates = list(alike)
            for block in candidates:
                if fits(block) and not excess(block):
                    take(block)
            # Where the labels cannot all be met, the size still is.
            for block in sorted(
                filter(fits, candidates), key=lambda each: (excess(each) / len(each.members), each.lot)
            ):
                if fits(block):
                    take(block)
        left = (block for block in offered if not block.members[0].split)
        smallest = min(left, key=lambda each: (rank(each)[0], len(each.members), -each.random, each.lot), default=None)
        short = size - self.sizes[split]
        if smallest and free > 0 and (not self.sizes[split] or len(smallest.members) < 2 * short):
            take(smallest)
        self._close()
