"""Assigns items to train, dev and test: seeded, stratified by label, and with related items kept together.

An item that an earlier release placed keeps its split, and the rest of its block follows it. Test and then dev are
filled from the other blocks, and train takes what is left.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

TRAIN, DEV, TEST = SPLITS = "train", "dev", "test"
Stratum = tuple[bool, str]  # whether the item is in dispute, and its rarest label, or all of them from the rarest


@dataclass(frozen=True)
class SplitOptions:
    group: str = ""  # a metadata column whose values must each stay in one split
    dev_percent: int = 10
    test_percent: int = 10
    seed: int = 0

    @property
    def shares(self) -> dict[str, int]:
        """In percent. Splits with 0% are left out."""
        train = 100 - self.dev_percent - self.test_percent
        shares = {TRAIN: train, DEV: self.dev_percent, TEST: self.test_percent}
        return {split: share for split, share in shares.items() if share}


@dataclass(slots=True)
class SplitItem:
    """What the assignment needs to know of an item."""

    key: str
    text: bytes  # from `text_digest`
    groups: Sequence[str] = ()
    labels: Sequence[str] = ()
    is_disputed: bool = False
    is_random: bool = False  # in the project's random share: served in random order, not for being hard, so unbiased
    is_included: bool = True  # if not, it gets no split, but still binds its block to an earlier one
    fixed: str = ""  # the split that it must keep
    training_split: str = ""  # dev or test, if a training put it there
    is_learned: bool = False  # a tagger has learned from it, so it should stay out of test
    split: str = ""  # the result


Block = list[SplitItem]  # items that share a text or a group, directly or through one another


@dataclass(frozen=True)
class SplitReport:
    """How the assignment went, for a release's cards."""

    sizes: dict[str, int]  # of the splits that have items
    wanted: dict[str, int]  # by the shares alone
    targets: dict[str, int]  # fewer for dev and test, if the random share is too small for them
    random: dict[str, int]  # items of the random share
    blocks: int
    oversized: int  # blocks larger than both dev and test
    largest: int
    fixed: int  # items that kept their split
    followers: int  # items that followed such an item, by their text or group
    divided: int  # blocks that lie in several splits, since their items were placed apart before
    as_trained: int  # items of dev and test that a training had put there
    kept_from_test: int  # items that were kept out of test since a tagger had learned from their block
    learned_test: int  # items newly put in test although a tagger had learned from their block


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b("/".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=16).digest()


def text_digest(text: str) -> bytes:
    """An uncased model cannot tell texts apart by their case or spacing."""
    return _digest("text", " ".join(text.casefold().split()))


def shuffle_key(seed: int, key: str) -> bytes:
    return _digest(seed, key)


def groups_in(value: Any) -> list[str]:
    """A list, such as of joint authors, puts the item in each of its groups. 7 and "7" are one group."""
    if isinstance(value, list):
        return [group for each in value for group in groups_in(each)]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    name = value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return [name] if name and value is not None else []


def strata_of(labels: Mapping[str, Sequence[str]]) -> list[str]:
    """From an item's labels by question to `SplitItem.labels`. Two questions' “no” are two labels."""
    if len(labels) == 1:
        return list(next(iter(labels.values())))
    return [f"{key}={name}" for key, names in labels.items() for name in names]


def apportion(total: int, shares: Mapping[str, int]) -> dict[str, int]:
    """Whole numbers that add up to `total`, none of them 0, by the Sainte-Laguë method."""
    whole = sum(shares.values())
    sizes = {split: max(1, total * share // whole - 1) for split, share in shares.items()}
    while sum(sizes.values()) < total:
        sizes[max(sizes, key=lambda split: shares[split] / (2 * sizes[split] + 1))] += 1
    return sizes


def blocks_of(entries: Sequence[SplitItem]) -> list[Block]:
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and the web process never needs it

    blocks = DisjointSet(range(len(entries)))
    first_with: dict[bytes | str, int] = {}
    for index, entry in enumerate(entries):
        shared: list[bytes | str] = [entry.text, *entry.groups]
        for each in shared:
            blocks.merge(index, first_with.setdefault(each, index))
    return [[entries[index] for index in sorted(block)] for block in blocks.subsets()]


@dataclass(slots=True)
class _FreeBlock:
    """A block with no item that must keep a split."""

    members: Block  # only the included items
    strata: Counter[Stratum]
    shuffle_key: bytes
    random: int  # how many are in the random share
    is_learned: bool
    training_split: str  # test if a training put any item there, or else dev


def assign_splits(
    blocks: Sequence[Block],
    plan: SplitOptions,
    *,
    kept: Collection[str] = (),
    takes_learned: bool = False,
    fills_test: bool = True,
    by_all_labels: bool = False,
) -> SplitReport:
    """Set each entry's split. The result does not depend on the order of the entries.

    The `kept` splits take every block that a training put there, even beyond their share. Test takes blocks that a
    tagger has learned from last, and only if it `takes_learned`, or if it would be empty and `fills_test`.
    `by_all_labels` is for several questions, where an item's rarest label would stand for only one of them.
    """
    assignment, shares = _Assignment(blocks, plan, by_all_labels), plan.shares
    total = len(assignment.entries)
    wanted = apportion(total, shares)
    # What the others leave goes to the first split, which is train unless train has 0%.
    rest, *held_out = shares
    targets = assignment.target_sizes({split: wanted[split] for split in reversed(held_out)}, may_shrink=rest == TRAIN)
    learned = [block for block in assignment.free if block.is_learned]
    for split in targets.keys() & kept:
        assignment.keep(split)
    for split, size in targets.items():
        reserved = sum(not assignment.sizes[other] for other in shares if other != split)
        assignment.fill(split, size, reserved=reserved, takes_learned=takes_learned or split != TEST)
        if split == TEST and fills_test and not assignment.sizes[TEST]:
            assignment.fill(TEST, size, reserved=reserved, takes_learned=True)
    for block in assignment.free:
        assignment.place(block, rest)
    included_blocks = [included for block in blocks if (included := [entry for entry in block if entry.is_included])]
    random = Counter(entry.split for entry in assignment.entries if entry.is_random)
    learned_test = sum(len(block.members) for block in learned if block.members[0].split == TEST)
    return SplitReport(
        sizes={split: assignment.sizes[split] for split in SPLITS if assignment.sizes[split]},
        wanted=wanted,
        targets={rest: total - sum(targets.values()), **targets},
        random={split: random[split] for split in SPLITS if assignment.sizes[split]},
        blocks=len(included_blocks),
        oversized=sum(len(included) > max(targets.values(), default=total) for included in included_blocks),
        largest=max(map(len, included_blocks), default=0),
        fixed=sum(bool(entry.fixed) for entry in assignment.entries),
        followers=assignment.followers,
        divided=sum(len({entry.split for entry in included}) > 1 for included in included_blocks),
        as_trained=sum(not entry.fixed and entry.training_split == entry.split for entry in assignment.entries),
        kept_from_test=sum(len(block.members) for block in learned) - learned_test if TEST in shares else 0,
        learned_test=learned_test,
    )


def _balanced_quotas(counts: Counter[Stratum], room: Counter[Stratum], size: int, seed: str) -> Counter[Stratum]:
    """For strata of several labels, most of them too rare for a whole item, which largest remainders would pass over.

    Each stratum's remainder is rounded up if its labels, taken together, are owed an item so far (error diffusion).
    `room` has the items that the split could take.
    """
    total, quotas, owed = counts.total(), Counter[Stratum](), defaultdict[object, float](float)
    for stratum in sorted(counts, key=lambda each: _digest(seed, *each)):
        quotas[stratum], remainder = divmod(size * counts[stratum], total)
        is_disputed, labels = stratum
        accounts = [None, is_disputed, *labels.split("\0")]  # None is the split's size
        is_owed = sum(owed[each] + remainder / total - 0.5 for each in accounts) > 0
        is_rounded_up = is_owed and remainder > 0 and room[stratum] > quotas[stratum]
        quotas[stratum] += is_rounded_up
        for each in accounts:
            owed[each] += remainder / total - is_rounded_up
    return quotas


class _Assignment:
    def __init__(self, blocks: Sequence[Block], plan: SplitOptions, by_all_labels: bool) -> None:
        self._seed, self._by_all_labels = plan.seed, by_all_labels
        self.entries = [entry for block in blocks for entry in block if entry.is_included]
        self._uses = Counter(label for entry in self.entries for label in entry.labels)
        self.sizes, self.followers = Counter[str](), 0
        self._strata = defaultdict[str, Counter[Stratum]](Counter)
        self.free: list[_FreeBlock] = []
        for block in blocks:
            if any(entry.fixed for entry in block):
                self._follow_earlier(block)
            elif members := [entry for entry in block if entry.is_included]:
                self.free.append(
                    _FreeBlock(
                        members,
                        Counter(map(self._stratum, members)),
                        shuffle_key(plan.seed, min(entry.key for entry in members)),
                        sum(entry.is_random for entry in members),
                        any(entry.is_learned for entry in block),
                        max(entry.training_split for entry in block),
                    )
                )

    def _stratum(self, entry: SplitItem) -> Stratum:
        labels = sorted(entry.labels, key=lambda label: (self._uses[label], label))
        return entry.is_disputed, "\0".join(labels if self._by_all_labels else labels[:1])

    def _follow_earlier(self, block: Block) -> None:
        """An item goes where its text is, or else its group. Of several, to the first: test must gain no leak."""
        of_text = defaultdict[bytes, set[str]](set)
        for entry in block:
            if entry.fixed:
                of_text[entry.text].add(entry.fixed)
        of_block = set[str]().union(*of_text.values())
        for entry in block:
            if entry.is_included:
                entry.split = entry.fixed or min(of_text.get(entry.text, of_block), key=SPLITS.index)
                self.followers += not entry.fixed
                self.sizes[entry.split] += 1
                self._strata[entry.split][self._stratum(entry)] += 1

    def place(self, block: _FreeBlock, split: str) -> None:
        for entry in block.members:
            entry.split = split
        self.sizes[split] += len(block.members)
        self._strata[split].update(block.strata)

    def _drop_placed(self) -> None:
        self.free = [block for block in self.free if not block.members[0].split]

    def keep(self, split: str) -> None:
        for block in self.free:
            if block.training_split == split and not (split == TEST and block.is_learned):
                self.place(block, split)
        self._drop_placed()

    def target_sizes(self, wanted: dict[str, int], *, may_shrink: bool) -> dict[str, int]:
        """Shrink dev and test to fit the random share: items picked for being hard would bias their scores."""
        sizes = [len(block.members) for block in self.free if block.random]
        placed = sum(entry.is_random and entry.split in wanted for entry in self.entries)
        if may_shrink and 0 < len(wanted) <= len(sizes) + placed and sum(sizes) + placed < sum(wanted.values()):
            return apportion(sum(sizes) + placed, wanted)
        return wanted

    def _quotas(self, split: str, size: int) -> Counter[Stratum]:
        """Items per stratum, by largest remainders. Taken from the random share if any: the rest has skewed labels."""
        counts = Counter(map(self._stratum, [entry for entry in self.entries if entry.is_random] or self.entries))
        total = counts.total()
        if self._by_all_labels:
            room = Counter(self._stratum(entry) for entry in self.entries if entry.split in ("", split))
            return _balanced_quotas(counts, room, size, f"{self._seed}/{split}")
        quotas = Counter({stratum: size * count // total for stratum, count in counts.items()})
        order = sorted(counts, key=lambda stratum: (-(size * counts[stratum] % total), stratum))
        quotas.update(order[: size - quotas.total()])
        return quotas

    def fill(self, split: str, size: int, *, reserved: int, takes_learned: bool) -> None:
        """Add blocks until the split has `size` items. `reserved` blocks are left for splits that are still empty."""
        quotas, strata, available = self._quotas(split, size), self._strata[split], len(self.free) - reserved

        def rank(block: _FreeBlock) -> tuple[bool, bool, bool]:
            """Lowest first: what no tagger learned from, then the random share, then what a training put here."""
            return split == TEST and block.is_learned, not block.random, block.training_split != split

        def excess(block: _FreeBlock) -> int:
            return sum(max(0, strata[stratum] + n - quotas[stratum]) for stratum, n in block.strata.items())

        def take(block: _FreeBlock) -> None:
            nonlocal available
            self.place(block, split)
            available -= 1

        def fits(block: _FreeBlock) -> bool:
            return available > 0 and not block.members[0].split and self.sizes[split] + len(block.members) <= size

        def order(block: _FreeBlock) -> tuple[object, ...]:
            # Rare labels first, while there is still room for the common ones that share their blocks.
            rarest = min(quotas[stratum] for stratum in block.strata)
            return rank(block), -block.random / len(block.members), rarest, block.shuffle_key

        offered = sorted((block for block in self.free if takes_learned or not block.is_learned), key=order)
        for _, alike in groupby(offered, rank):
            candidates = list(alike)
            for block in candidates:
                if fits(block) and not excess(block):
                    take(block)
            # Where the labels cannot all be met, the size still is.
            for block in sorted(
                filter(fits, candidates), key=lambda each: (excess(each) / len(each.members), each.shuffle_key)
            ):
                if fits(block):
                    take(block)
        # One block too many is taken if the split is empty, or comes nearer its size with it.
        left = (block for block in offered if not block.members[0].split)
        smallest = min(
            left, key=lambda each: (rank(each)[0], len(each.members), -each.random, each.shuffle_key), default=None
        )
        short = size - self.sizes[split]
        if smallest and available > 0 and (not self.sizes[split] or len(smallest.members) < 2 * short):
            take(smallest)
        self._drop_placed()
