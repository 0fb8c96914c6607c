from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.core.spans import Span, from_json
from apps.core.words import split_words
from apps.gazetteer import effects
from apps.gazetteer.matching import Matcher, Pattern, head_of, heads_in, name_key
from apps.gazetteer.outcomes import evidence
from tests.apps.growth import growth
from tests.apps.marked_spans import spans_of


def marked(text):
    return set(from_json(spans_of(text)))


def found(text, *lines):
    return [(text[match.start : match.end], match.pattern.label) for match in Matcher(lines).find(text)]


def test_overlapping_matches_are_all_found_as_whole_words_in_their_case():
    lines = [Pattern("London", "music"), Pattern("London", "city"), Pattern("London Bridge", "building")]
    assert found("London  Bridge, not london or Londonderry", *lines) == [
        ("London", "city"),
        ("London", "music"),
        ("London  Bridge", "building"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [("José", "😀 Jose\u0301!", "Jose\u0301"), ("O'Neil", "O’Neil's", "O’Neil"), ("北京", "我在北京大学", "北京")],
)
def test_a_name_matches_however_it_is_encoded(name, text, written):
    assert found(text, Pattern(name_key(name), "X")) == [(written, "X")]


def test_an_entry_for_the_context_replaces_the_general_one():
    lines = [Pattern("London", "city"), Pattern("London", "music", context=("album", "song"))]
    assert found("London is an Album", *lines) == [("London", "music")]
    assert found("London has albums", *lines) == [("London", "city")]


@settings(derandomize=True, max_examples=200)
@given(st.text("ab É\u0301北'’-\n😀\u200d1", max_size=20), st.data())
def test_any_run_of_words_is_found_where_it_stands_and_by_its_head(text, data):
    if words := split_words(text):
        first = data.draw(st.integers(0, len(words) - 1))
        start, end = words[first][0], words[data.draw(st.integers(first, len(words) - 1))][1]
        key = name_key(text[start:end])
        assert (start, end) in [(match.start, match.end) for match in Matcher([Pattern(key, "X")]).find(text)]
        assert head_of(key) in heads_in(text)


@pytest.mark.parametrize(
    ("predicted", "kinds"),
    [
        ("to [New York|LOC] now", []),
        ("to New York now", ["missed"]),
        ("to [New York|PER] now", ["wrong label"]),
        ("to [New|LOC] [York|PER] now", ["wrong boundary"]),
        ("to [New York|LOC] [now|PER]", ["spurious"]),
    ],
)
def test_each_error_is_named_once(predicted, kinds):
    assert [kind for kind, _ in effects.errors(marked(predicted), marked("to [New York|LOC] now"))] == kinds


@pytest.mark.parametrize(
    ("before", "after", "effect"),
    [
        ("[Ann|PER] in Oslo now", "[Ann|PER] in [Oslo|LOC] now", "fixed"),
        ("[Ann|PER] in Oslo now", "Ann in [Oslo|LOC] now", "broken"),
        ("[Ann|PER] in Oslo now", "[Ann|PER] in [Oslo|LOC] [now|LOC]", "broken"),
        ("[Ann|PER] in Oslo now", "[Ann|PER] in [Oslo|PER] now", "changed"),
        ("[Ann|PER] in Oslo now", "[Ann|PER] in Oslo now", "still wrong"),
        ("Ann in [Oslo|LOC] now", "Ann in [Oslo|LOC] now", "same"),
    ],
)
def test_a_change_that_brings_any_new_error_counts_as_breaking(before, after, effect):
    expected = marked("[Ann|PER] in [Oslo|LOC] now")
    assert effects.effect(marked(before), marked(after), expected, [Span(7, 11, "")]) == effect


def spans_from(offset, count):
    return [{"start": 9 * n + offset, "end": 9 * n + offset + 2, "label": "PER"} for n in range(count)]


@pytest.mark.parametrize(
    "work",
    [
        lambda ours, theirs: effects.effect(set(), set(from_json(ours)), set(from_json(theirs)), []),
        lambda ours, theirs: evidence(
            "", ours, [{**each, "mode": "hint", "context": [], "by_person": True} for each in theirs]
        ),
    ],
    ids=["effect", "evidence"],
)
def test_ten_times_the_spans_are_ten_times_the_work(work):
    assert growth(lambda count: partial(work, spans_from(0, count), spans_from(4, count)), 30) < 12
