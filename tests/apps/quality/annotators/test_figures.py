import numpy as np
import pytest

from apps.agreement.snapshot import Snapshot
from apps.core.intervals import wilson
from apps.quality.annotators import figures, stats
from apps.quality.annotators.confusions import habitual
from tests.apps.growth import growth
from tests.apps.pages import read_by


def labels(*names):
    return frozenset((name, None) for name in names)


def test_for_single_labels_the_interval_is_wilsons():
    point = figures.agreement([(1, 1)] * 31 + [(0, 1)] * 9)
    assert (point.value, point.n, point.interval) == (0.775, 40, pytest.approx(wilson(31 / 40, 40)))


def test_the_f1_interval_holds_when_an_items_spans_err_together():
    chance, covered = np.random.default_rng(0), 0
    for _ in range(400):
        sizes = chance.integers(1, 9, 80)
        low, high = figures.agreement(list(zip(sizes * (chance.random(80) < 0.8), sizes, strict=True))).interval
        covered += low <= 0.8 <= high
    assert 0.92 <= covered / 400 <= 0.98


def test_the_medians_interval_holds_and_a_lunch_break_does_not_move_it():
    chance = np.random.default_rng(0)
    intervals = [figures.pace(chance.lognormal(0, 1, 40).tolist()).interval for _ in range(400)]
    assert 0.93 <= np.mean([low <= 1 <= high for low, high in intervals]) <= 0.99
    assert (figures.pace([4, 5, 3600]).value, figures.pace([4, 5, 3600]).interval) == (5, None)


def test_empty_answers_on_both_sides_give_a_reason():
    point = figures.agreement([figures.overlap(labels(), [labels()])])
    assert (point.value, point.reason) == (None, "Nothing was marked on either side.")


def test_drift_is_called_when_planted_and_seldom_otherwise():
    chance = np.random.default_rng(0)

    def direction(first, second):
        hits = chance.random(300) < np.repeat([first, second], 150)
        return figures.drift([(int(hit), 1) for hit in hits], figures.agreement).direction

    assert (direction(0.9, 0.6), direction(0.6, 0.9)) == ("down", "up")
    assert sum(bool(direction(0.8, 0.8)) for _ in range(200)) < 20
    assert figures.drift([(1, 1)] * 29, figures.agreement) is None


def found(pairs):
    return [(each.given, each.wanted, each.times, each.out_of, each.reverse) for each in habitual(pairs)]


def test_a_habit_is_counted_against_the_references_uses_and_once_is_no_habit():
    a, b = labels("a"), labels("b")
    assert found({(a, b): 6, (b, b): 4, (b, a): 1}) == [("a", "b", 6, 10, 1)]


def test_sets_of_labels_differ_by_swaps_additions_and_omissions():
    pairs = {(labels("a", "c"), labels("b", "c")): 4, (labels("a"), labels("b", "c")): 2}
    assert found(pairs) == [("a", "b", 4, 6, 0), ("", "b", 2, 6, 0), ("", "c", 2, 6, 0), ("a", "", 2, 6, 0)]


def test_spans_differ_in_label_or_in_extent():
    own = frozenset({("PER", (0, 3)), ("LOC", (10, 14)), ("LOC", (30, 34))})
    reference = frozenset({("PER", (0, 8)), ("ORG", (10, 14))})
    assert [each[:2] for each in found({(own, reference): 2})] == [("LOC", ""), ("LOC", "ORG"), ("PER", "PER")]


def test_ten_times_the_spans_are_ten_times_the_work():
    def habits(count):
        own, reference = (frozenset(("PER", (9 * n + at, 9 * n + at + 2)) for n in range(count)) for at in (0, 4))
        return lambda: habitual({(own, reference): 1})

    assert growth(habits, 40) < 12


def test_ten_times_the_readers_of_an_item_are_ten_times_the_work(cast):
    def table(count):
        project = cast.project(slug=f"crowd-{count}")
        cast.load(project, [read_by(str(n), *["yes", "no"] * (count // 2)) for n in range(5)])
        return lambda: stats.team(Snapshot(project))

    table(4)()  # what is imported on first use is no part of it
    assert growth(table, 30) < 12
