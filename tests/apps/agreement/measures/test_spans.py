import json
import random
from collections import Counter
from itertools import combinations, groupby, permutations
from typing import NamedTuple

import numpy as np
import pytest

from apps.agreement.measures.patterns import numbered
from apps.agreement.measures.spans import MEASURES
from apps.agreement.measures.spans import summarise as summarise_columns
from apps.agreement.measures.spans.marked import MarkedSpans, Texts
from apps.agreement.measures.spans.unitizing import unitizing_alpha
from apps.core.spans import Span
from tests.shared_data import shared

UNITIZING = {
    "unitizing_2004_c": ["unitizing_2004_c"],
    "unitizing_2004_k": ["unitizing_2004_k"],
    "unitizing_negative": ["unitizing_negative"],
    "unitizing_2004_joint": ["unitizing_2004_c", "unitizing_2004_k"],
}


class MarkedText(NamedTuple):
    length: int
    words: np.ndarray  # a row of start and end for each
    readings: dict[str, set[Span]]  # by annotator


def as_columns(items):
    annotators, annotator = numbered([name for each in items for name in each.readings])
    item = np.array([at for at, each in enumerate(items) for _ in each.readings], dtype=np.int64)
    answers = [spans for each in items for spans in each.readings.values()]
    texts = Texts(
        np.array([each.length for each in items], dtype=np.int64),
        np.array([len(each.words) for each in items], dtype=np.int64),
        np.concatenate([np.empty((0, 2), dtype=np.int64), *(each.words for each in items)]),
    )
    return MarkedSpans.of_columns(item, annotator, np.arange(len(answers)), annotators, answers), texts


def summarise(items):
    annotators = len({name for each in items for name in each.readings})
    return summarise_columns(*as_columns([each for each in items if len(each.readings) > 1]), annotators=annotators)


def text(length, **readings):
    """Words of two characters, with a space after each."""
    words = np.array([(at, at + 2) for at in range(0, length - 1, 3)], dtype=int).reshape(-1, 2)
    return MarkedText(length, words, {name: set(map(Span._make, spans)) for name, spans in readings.items()})


def worked_example(name):
    """The continuum's length, each annotator's spans, and the published alpha."""
    examples = json.loads(shared("agreement-examples.json").read_text())
    readings = {"a": [], "b": []}
    for label in UNITIZING[name]:
        example = examples[label]
        for spans, units in zip(readings.values(), example["start_length"], strict=True):
            spans += [(start - example["begin"], start - example["begin"] + size, label) for start, size in units]
    return example["length"], readings, examples[name].get("alpha") or examples[name]["Do_De_alpha"][2]


@pytest.mark.parametrize("name", UNITIZING)
def test_unitizing_alpha_gives_the_worked_examples(name):
    length, readings, expected = worked_example(name)
    assert summarise([text(length, **readings)]).measures["unitizing_alpha"].value == pytest.approx(expected, abs=5e-5)


def test_cutting_a_continuum_into_items_changes_nothing():
    whole = text(60, a=[(3, 9, "X"), (50, 58, "X")], b=[(4, 9, "X")])
    parts = [text(20, a=[(3, 9, "X")], b=[(4, 9, "X")]), text(20, a=[], b=[]), text(20, a=[(10, 18, "X")], b=[])]
    values = [summarise(items).measures["unitizing_alpha"].value for items in ([whole], parts)]
    assert values[0] == pytest.approx(values[1])


def random_items(chance, count, names="abcd"):
    def spans(length):
        extents = (sorted(chance.sample(range(length + 1), 2)) for _ in range(chance.randrange(4)))
        return [(*extent, chance.choice("XY")) for extent in extents]

    items = []
    for _ in range(count):
        length = chance.randint(4, 14)
        common = spans(length)[:1]
        readers = chance.sample(names, chance.randint(2, min(3, len(names))))
        items.append(text(length, **{name: common + spans(length) for name in readers}))
    return items


def plain_f1(items, alike, labels="XY"):
    def most(ours, theirs):
        if not ours:
            return 0
        taken = (1 + most(ours[1:], theirs - {other}) for other in theirs if alike(ours[0], other))
        return max([most(ours[1:], theirs), *taken])

    pairs = [
        [{span for span in spans if span.label in labels} for spans in pair]
        for item in items
        for pair in combinations(item.readings.values(), 2)
    ]
    return 2 * sum(most(list(ours), theirs) for ours, theirs in pairs) / sum(len(a) + len(b) for a, b in pairs)


def overlap(one, other):
    return one.label == other.label and one.start < other.end and other.start < one.end


def plain_kappa(items):
    weighted = []
    for pair in combinations("abcd", 2):
        both = [item for item in items if set(pair) <= item.readings.keys()]
        rows = [
            [frozenset(s.label for s in item.readings[name] if s.start < end and start < s.end) for name in pair]
            for item in both
            for start, end in item.words
        ]
        ours, theirs = (Counter(row[side] for row in rows) for side in (0, 1))
        if rows and (chance := sum(ours[key] * theirs[key] for key in ours) / len(rows) ** 2) < 1:
            weighted += [(np.mean([one == other for one, other in rows]) - chance) / (1 - chance)] * len(both)
    return np.mean(weighted)


def sections(item, name, label):
    """(start, end, is a unit), found character by character."""
    own = [span for span in item.readings[name] if span.label == label]
    inside = [any(span.start <= at < span.end for span in own) for at in range(item.length)]
    bridged = [any(span.start < at < span.end for span in own) for at in range(item.length)]
    cuts = [at for at in range(1, item.length) if (inside[at] or inside[at - 1]) and not bridged[at]]
    return [(start, end, inside[start]) for start, end in zip([0, *cuts], [*cuts, item.length], strict=True)]


def plain_alpha(items, labels="XY"):
    total = sum(item.length * len(item.readings) for item in items)
    observed = expected = 0
    for label in labels:
        for item in items:
            for ours, theirs in permutations([sections(item, name, label) for name in item.readings], 2):
                for (a, b, unit), (c, d, their_unit) in ((one, other) for one in ours for other in theirs):
                    if unit and their_unit and a < d and c < b:
                        observed += ((a - c) ** 2 + (b - d) ** 2) / (len(item.readings) - 1) / total
                    elif unit and not their_unit and c <= a and b <= d:
                        observed += 2 * (b - a) ** 2 / (len(item.readings) - 1) / total
        units, gaps = [], []
        for name in "abcd":
            row = [each for item in items if name in item.readings for each in sections(item, name, label)]
            for is_unit, run in groupby(row, key=lambda section: section[2]):
                sizes = [end - start for start, end, _ in run]
                (units if is_unit else gaps).extend(sizes if is_unit else [sum(sizes)])
        terms = (
            (len(units) - 1) / 3 * (2 * size**3 - 3 * size**2 + size)
            + size**2 * sum(gap - size + 1 for gap in gaps if gap >= size)
            for size in units
        )
        expected += 2 * sum(terms) / (total * (total - 1) - sum(size * (size - 1) for size in units))
    return 1 - observed / expected


@pytest.mark.parametrize("seed", range(12))
def test_every_measure_equals_its_definition_worked_out_plainly(seed):
    items = random_items(random.Random(seed), 7)
    summary = summarise([*items, text(9, lone=[(0, 2, "Z")])])
    assert (summary.items, summary.measures["cohen_kappa"].value) == (7, pytest.approx(plain_kappa(items)))
    for labels, measures in [("XY", summary.measures), *((each.label, each.measures) for each in summary.labels)]:
        assert measures["span_f1"].value == pytest.approx(plain_f1(items, Span.__eq__, labels))
        assert measures["span_f1_overlap"].value == pytest.approx(plain_f1(items, overlap, labels))
        assert measures["unitizing_alpha"].value == pytest.approx(plain_alpha(items, labels))


def test_a_resample_of_alpha_is_close_to_the_alpha_of_the_drawn_items():
    chance = random.Random(1)
    items = random_items(chance, 200)
    drawn = chance.choices(range(200), k=200)
    weights = np.bincount(drawn, minlength=200)[np.newaxis]
    marks, texts = as_columns(items)
    assert unitizing_alpha(marks, texts.lengths, weights)[0, -1] == pytest.approx(
        plain_alpha([items[n] for n in drawn]), abs=0.02
    )


def test_intervals_are_seeded_and_narrow_as_items_are_added():
    items = random_items(random.Random(2), 40, "ab")
    few, many = summarise(items), summarise(items * 16)
    assert few.measures == summarise(items).measures
    for name in MEASURES:
        assert 0 < np.ptp(many.measures[name].ci) < np.ptp(few.measures[name].ci) / 2


@pytest.mark.parametrize(
    ("items", "reason"),
    [([text(9, a=[(0, 2, "X")]), text(9, b=[])], "two people"), ([text(9, a=[], b=[])], "Nobody marked")],
)
def test_with_nothing_to_compare_every_measure_has_its_reason(items, reason):
    assert all(reason in estimate.reason for estimate in summarise(items).measures.values())


def test_a_text_that_everyone_marks_whole_has_full_f1_and_no_kappa_or_alpha():
    measures = summarise([text(1, a=[(0, 1, "X")], b=[(0, 1, "X")])]).measures
    assert [measures[name].value for name in MEASURES] == [1, 1, None, None]
