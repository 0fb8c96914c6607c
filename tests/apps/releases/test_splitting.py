import random
from collections import defaultdict
from contextlib import closing

import pytest

from apps.core.errors import Refused
from apps.formats.records import Record
from apps.releases.splitting import Splitter
from apps.splits.assignment import SplitItem, SplitOptions, apportion, text_digest
from apps.splits.queries import SplitHistory

USUAL = {"train": 80, "dev": 10, "test": 10}


def divide(rows, shares=USUAL, seed=0):
    """Rows are (id, text, groups, is in the random share)."""
    plan, nothing = SplitOptions("", shares["dev"], shares["test"], seed), SplitHistory()
    with closing(Splitter(plan, nothing)) as splitter:
        for key, text, groups, is_random in rows:
            splitter.add(SplitItem(key, text_digest(text), groups, is_random=is_random), Record(text, key))
        report = splitter.assign()
        return report, {split: [record.id for record in splitter.records(split)] for split in shares}


def loose(count, is_random=lambda n: False):
    return [(str(n), f"text {n}", [], is_random(n)) for n in range(count)]


@pytest.mark.parametrize("seed", range(40))
def test_no_text_or_group_is_in_two_splits_no_split_is_empty_and_the_order_of_items_does_not_matter(seed):
    chance = random.Random(seed)
    size = chance.randint(0, 120)
    rows = [
        (
            f"i{n}",
            f"t{chance.randrange(size * 2)}",
            [f"g{chance.randrange(size)}"][: chance.randint(0, 1)],
            n % 4 < seed % 3,
        )
        for n in range(size)
    ] + loose(3)
    report, splits = divide(rows, seed=seed)
    split_of = {key: split for split, keys in splits.items() for key in keys}
    homes = defaultdict(set)
    for key, text, groups, _ in rows:
        for node in (text, *groups):
            homes[node].add(split_of[key])
    assert all(len(each) == 1 for each in homes.values())
    assert report.sizes == {split: len(keys) for split, keys in splits.items()}
    assert min(report.sizes.values()) > 0 and sum(report.sizes.values()) == len(rows)
    chance.shuffle(rows)
    assert divide(rows, seed=seed)[1] == splits


def test_loose_items_meet_the_shares_exactly_and_another_seed_draws_others():
    report, splits = divide(loose(200))
    assert report.sizes == {"train": 160, "dev": 20, "test": 20}
    assert set(divide(loose(200), seed=1)[1]["test"]) != set(splits["test"])


@pytest.mark.parametrize("shares", [USUAL, {"train": 98, "dev": 1, "test": 1}, {"train": 1, "dev": 49, "test": 50}])
def test_shares_become_whole_numbers_that_add_up(shares):
    for total in range(3, 300):
        sizes = apportion(total, shares)
        assert sum(sizes.values()) == total
        assert all(size >= 1 and abs(size - total * shares[split] / 100) < 2 for split, size in sizes.items())


def test_a_group_too_large_for_dev_and_test_goes_to_train_whole():
    report, _ = divide([(f"a{n}", f"by a {n}", ["a"], False) for n in range(90)] + loose(10))
    assert (report.sizes["train"], report.oversized, report.largest) == (90, 1, 90)


def test_fewer_blocks_than_splits_are_refused():
    with pytest.raises(Refused, match="2 blocks of items for 3 splits"):
        divide([(str(n), f"text {n}", [str(n % 2)], False) for n in range(10)])


def test_dev_and_test_come_from_the_random_share_and_shrink_rather_than_take_other_items():
    report, _ = divide(loose(100, lambda n: n < 30))
    assert (report.sizes["test"], report.random) == (10, {"train": 10, "dev": 10, "test": 10})
    report, _ = divide(loose(100, lambda n: n < 8))
    assert (report.sizes, report.random["train"]) == ({"train": 92, "dev": 4, "test": 4}, 0)
