"""Comparisons with independent libraries, and what must not matter."""

from dataclasses import replace
from itertools import combinations, permutations

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from apps.agreement.measures import bootstrap, grouped_sum

from .tables import from_items, summarise, summary_of, value_of

quick = settings(max_examples=20, derandomize=True, deadline=None, database=None)

# Unevenly spaced, and in another order as text than as numbers.
NUMBERS = [-3, 2, 10, 11, 40]
ORDER = [str(number) for number in NUMBERS]
numbers = st.sampled_from(NUMBERS)
label_sets = st.frozensets(st.sampled_from("abcdefghij"), max_size=4)
one_label_scales = st.sampled_from(["nominal", "ordinal", "interval"])


def tables(answers):
    return st.integers(2, 4).flatmap(lambda width: st.lists(st.tuples(*[answers] * width), min_size=2, max_size=20))


def with_gaps(answers):
    return tables(st.one_of(answers, answers, st.none()))


def compared(items):
    given_answers = ([answer for answer in item if answer is not None] for item in items)
    return [answers for answers in given_answers if len(answers) > 1]


def varies(items):
    return len({answer for item in compared(items) for answer in item}) > 1


@quick
@given(with_gaps(numbers))
def test_cohen_kappa_matches_scikit_learn(items):
    summary = summary_of(items)
    pairs = {(pair.first, pair.second): pair for pair in summary.pairs}
    kappas, weights = [], []
    for first, second in combinations(range(len(items[0])), 2):
        both = compared((item[first], item[second]) for item in items)
        if not both:
            continue
        pair = pairs.pop((f"a{first}", f"a{second}"))
        assert pair.shared == pair.measures["cohen_kappa"].n == len(both)
        assert pair.measures["observed"].value == pytest.approx(np.mean([one == other for one, other in both]))
        if varies(both):
            kappas.append(cohen_kappa_score(*np.transpose(both)))
            weights.append(len(both))
        assert pair.measures["cohen_kappa"].value == (pytest.approx(kappas[-1]) if varies(both) else None)
    assert not pairs
    expected = pytest.approx(np.average(kappas, weights=weights)) if kappas else None
    assert summary.measures["cohen_kappa"].value == expected


@quick
@given(tables(numbers))
def test_fleiss_kappa_matches_statsmodels(items):
    assume(varies(items))
    assert value_of("fleiss_kappa", items) == pytest.approx(fleiss_kappa(aggregate_raters(np.array(items))[0]))


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval"])
@quick
@given(items=with_gaps(numbers))
def test_alpha_matches_the_krippendorff_package(scale, items):
    assume(varies(items))
    expected = krippendorff.alpha(np.array(items, dtype=float).T, level_of_measurement=scale)
    assert value_of("alpha", items, scale, order=ORDER) == pytest.approx(expected, abs=1e-9)


@quick
@given(with_gaps(label_sets))
def test_masi_alpha_matches_its_definition(items):
    assume(varies(items))

    def distance(one, other):
        if one == other:
            return 0
        return 1 - len(one & other) / len(one | other) * (2 / 3 if one < other or other < one else 1 / 3)

    def disagreement(answers):
        return sum(distance(*pair) for pair in permutations(answers, 2)) / (len(answers) - 1)

    units = compared(items)
    expected = 1 - sum(map(disagreement, units)) / disagreement([answer for unit in units for answer in unit])
    assert value_of("alpha", items, "masi") == pytest.approx(expected, abs=1e-9)


@quick
@given(st.tuples(with_gaps(numbers), one_label_scales) | st.tuples(with_gaps(label_sets), st.just("masi")), st.data())
def test_input_order_and_item_numbers_change_nothing_not_even_an_interval(case, data):
    items, scale = case
    readings = from_items(items)
    shuffled = [(-item, annotator, answer) for item, annotator, answer in data.draw(st.permutations(readings))]
    first, second = (summarise(each, scale=scale, order=ORDER) for each in (shuffled, readings))
    assert replace(first, pairs=list(first.pairs)) == replace(second, pairs=list(second.pairs))


@quick
@given(with_gaps(numbers), st.sampled_from(["nominal", "ordinal"]), st.permutations("vwxyz"), st.permutations(range(4)))
def test_renaming_labels_and_annotators_changes_no_value(items, scale, labels, people):
    name = dict(zip(ORDER, labels, strict=True))
    renamed = [(item, f"p{people[int(who[1:])]}", name[answer]) for item, who, answer in from_items(items)]
    after = summarise(renamed, scale=scale, order=labels).measures
    for key, before in summary_of(items, scale, order=ORDER).measures.items():
        assert after[key].value == pytest.approx(before.value, abs=1e-9)


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval", "masi"])
def test_the_arithmetic_for_large_inputs_gives_the_same_figures(scale, monkeypatch):
    generator = np.random.default_rng(0)
    answers = [frozenset(text) for text in ("", "a", "ab", "bc", "abc")] if scale == "masi" else NUMBERS
    items = [[[*answers, None][index] for index in row] for row in generator.integers(6, size=(90, 4))]

    def figures():
        summary = summary_of(items, scale, order=ORDER)
        every = [*summary.measures.values(), *(pair.measures["cohen_kappa"] for pair in summary.pairs)]
        return [number for estimate in every for number in (estimate.value, *estimate.ci)]

    monkeypatch.setattr(bootstrap, "MOST_RESAMPLES", 40)
    expected = figures()
    monkeypatch.setattr(grouped_sum, "DENSE_CELLS", 0)
    monkeypatch.setattr(bootstrap, "BATCH_CELLS", 10)
    assert figures() == pytest.approx(expected, abs=1e-9)
