import json

import pytest

from apps.agreement.measures.choices import MEASURES

from .tables import summarise, summary_of, value_of

SCALES = ["nominal", "ordinal", "interval", "masi"]


@pytest.mark.parametrize(("items", "annotators"), [([], 0), ([("x", None), (None, "x"), (None, "y")], 2)])
def test_with_no_item_in_common_every_measure_is_undefined(items, annotators):
    summary = summary_of(items)
    assert (summary.items, summary.annotators, list(summary.pairs)) == (0, annotators, [])
    assert tuple(summary.measures) == MEASURES
    for measure in summary.measures.values():
        assert measure.value is None
        assert "read by two people" in measure.reason


@pytest.mark.parametrize("scale", SCALES)
def test_one_label_throughout_is_full_agreement_that_cannot_be_told_from_chance(scale):
    answer = frozenset() if scale == "masi" else "0.1"
    measures = summary_of([[answer] * 3] * 7 + [[answer] * 2], scale, order=["0.1", "0.2"]).measures
    assert measures.pop("observed").as_json() == {"value": 1.0, "ci": [1.0, 1.0]}
    for measure in measures.values():
        assert measure.value is None
        assert "Everyone gave one and the same answer" in measure.reason


@pytest.mark.parametrize("scale", SCALES)
def test_full_agreement_on_varied_answers_is_exactly_one(scale):
    labels = ["0.1", "0.7", "3.3"]
    items = [[frozenset([label]) if scale == "masi" else label] * 3 for label in labels * 5]
    for measure in summary_of(items, scale, order=labels).measures.values():
        assert json.dumps(measure.as_json()) == '{"value": 1.0, "ci": [1.0, 1.0]}'


def test_items_with_one_reading_change_no_measure_but_their_annotator_is_counted():
    items = ["11", "12", "22", "33", "23"]
    with_singles = summary_of([*items, ["1"], [None, None, "not a number"]], "interval")
    assert with_singles.measures == summary_of(items, "interval").measures
    assert (with_singles.items, with_singles.annotators) == (5, 3)


def test_each_item_weighs_the_same_however_often_it_was_read():
    items = ["xx", "xxyy", "yyy"]
    observed, chance = (1 + 1 / 3 + 1) / 3, 0.5**2 + 0.5**2
    assert value_of("observed", items) == pytest.approx(observed)
    assert value_of("fleiss_kappa", items) == pytest.approx((observed - chance) / (1 - chance))


def test_a_pair_without_a_kappa_is_listed_but_left_out_of_the_mean():
    summary = summary_of(["xx", "yy", "xy", "yy", *[(None, "x", "x")] * 6])
    assert [(pair.first, pair.second, pair.shared) for pair in summary.pairs] == [("a1", "a2", 6), ("a0", "a1", 4)]
    assert summary.pairs[0].measures["observed"].value == 1
    assert "These two" in summary.pairs[0].measures["cohen_kappa"].reason
    assert summary.measures["cohen_kappa"].value == pytest.approx(0.5)
    assert summary.measures["cohen_kappa"].n == 4


def test_cohen_kappa_is_undefined_when_no_pair_has_one():
    measures = summary_of(["xx", (None, None, "y", "y")]).measures
    assert "Each pair" in measures["cohen_kappa"].reason
    assert measures["alpha"].value == 1


@pytest.mark.parametrize("label", ["high", "nan", "inf", ""])
def test_a_label_that_is_not_a_number_leaves_only_interval_alpha_undefined(label):
    measures = summary_of([("1", "2"), ("2", label), ("1", "1")], "interval").measures
    assert f"“{label}” is not a number" in measures.pop("alpha").reason
    assert all(measure.value is not None for measure in measures.values())


def test_two_spellings_of_one_number_do_not_vary():
    assert value_of("alpha", [("0.1", "0.10")] * 3, "interval") is None


@pytest.mark.parametrize(("unit", "origin"), [(1e300, 0), (1e-300, 0), (-1, 1e12)])
def test_interval_alpha_ignores_unit_and_origin(unit, origin):
    items = [(1, 2), (3, 3), (5, 4), (1, 1)]
    moved = [[origin + unit * number for number in item] for item in items]
    assert value_of("alpha", moved, "interval") == pytest.approx(value_of("alpha", items, "interval"))


def test_a_label_missing_from_the_order_leaves_ordinal_alpha_undefined():
    alpha = summary_of(["ab", "bc"], "ordinal", order=["a", "b"]).measures["alpha"]
    assert "“c” has no place" in alpha.reason


def test_the_same_labels_ticked_in_another_order_agree():
    items = [(frozenset("abc"), frozenset("cba")), (frozenset("ab"), frozenset("ba"))]
    assert {measure.value for measure in summary_of(items, "masi").measures.values()} == {1}


def test_two_readings_of_an_item_by_one_person_are_refused():
    with pytest.raises(ValueError, match="more than one reading by ann"):
        summarise([(1, "ann", "x"), (1, "ann", "y")], scale="nominal")


def test_an_unknown_scale_is_refused():
    with pytest.raises(ValueError, match="Unknown scale 'ratio'"):
        summarise([], scale="ratio")


def test_masi_refuses_answers_that_are_not_sets():
    with pytest.raises(TypeError, match="frozensets"):
        summary_of(["xy"], "masi")
