import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.formats.records import Annotation, Final, Record
from tests.apps.formats.chance import ROUNDS, Chance, assert_damage_is_borne, quick
from tests.apps.formats.samples import lines

TOKENS = ["big", "New", "York"]
PLACE = Final({"spans": [{"start": 4, "end": 12, "label": "LOC"}]})
NAMES = ("O", "B-LOC", "I-LOC")


@pytest.mark.parametrize("tags", ["O B-LOC I-LOC", "O I-LOC I-LOC", "O B-LOC E-LOC", "O B-LOC L-LOC", "O LOC LOC"])
def test_every_scheme_gives_the_same_span(files, tags):
    content = lines({"id": 7, "tokens": TOKENS, "ner_tags": tags.split(), "pos_tags": [1, 2, 2], "lang": "en"})
    assert files.read(content, answer_key="spans") == [Record("big New York", "7", {"lang": "en"}, final=PLACE)]
    assert sum(files.notes.values()) == 1


@pytest.mark.parametrize("tags", [[0, 1, 2], ["0", "1", "2"]])
def test_numbered_tags_need_their_names(files, tags):
    content = lines({"tokens": TOKENS, "tags": tags})
    assert "--tag-names" in files.refusal(content, answer_key="spans")
    assert files.read(content, answer_key="spans", tag_names=NAMES)[0].final == PLACE
    assert "has no name" in files.read(content, answer_key="spans", tag_names=NAMES[:2])[0].cause


def test_no_spans_and_no_tags_stay_apart_and_chinese_joins_without_spaces(files):
    rows = files.read(lines({"tokens": ["北", "京"], "ner_tags": ["O", "O"]}, {"tokens": ["a"]}), answer_key="spans")
    assert [(row.text, row.final) for row in rows] == [("北京", Final({"spans": []})), ("a", None)]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"ner_tags": ["O"]}, "3 tokens, but 1 tags"),
        ({"ner_tags": [0, -100, 0]}, "-100 has no name"),
        ({"ner_tags": ["O", None, "O"]}, "missing"),
    ],
)
def test_a_faulty_row_is_named(files, fields, cause):
    assert cause in files.read(lines({"tokens": TOKENS} | fields), answer_key="spans", tag_names=NAMES)[0].cause


def test_tags_under_another_name_are_asked_about(files):
    content = lines({"tokens": TOKENS, "fine_tags": ["O"] * 3})
    assert "--label-column fine_tags" in files.refusal(content, answer_key="spans")


def test_column_options_choose_the_tokens_and_the_tags(files):
    content = lines({"pieces": TOKENS, "ner_tags": ["O"] * 3, "fine": list(NAMES)})
    assert files.read(content, answer_key="spans", text_column="pieces", label_column="fine")[0].final == PLACE


@pytest.mark.parametrize(
    "fields", [{}, {"labels": ["a", "b", "c"]}, {"tags": ["a", "b", "c"]}, {"ner_tags": list(NAMES), "spans": []}]
)
def test_a_native_file_with_tokens_stays_native(files, fields):
    assert files.detect(lines({"text": "big New York", "tokens": TOKENS} | fields)) == "jsonl"


def test_numbered_labels_take_their_names_too(files):
    rows = files.read(lines({"text": "a", "label": 1}, {"text": "b", "label": -1}), tag_names=("sad", "glad"))
    assert [row.final for row in rows] == [Final({"label": "glad"}), None]
    content = lines(*({"text": "a", "labels": labels} for labels in ([0, 2], [1, 0, 1])))
    for row in files.read(content, answer_key="labels", tag_names=("a", "b", "c")):
        assert row.final == Final({"labels": ["a", "c"]})
    [bad] = files.read(lines({"text": "a", "labels": [0, 1]}), answer_key="labels", tag_names=("a", "b"))
    assert "could be" in bad.cause


def test_the_export_holds_finals_and_counts_the_rest(files):
    spans = [*PLACE.answer["spans"], {"start": 8, "end": 12, "label": "LOC"}]
    record = Record("big New York", "1", {"n": 1}, None, [Annotation("a", PLACE.answer)], Final({"spans": spans}))
    written = json.loads(files.write([record, Record("unseen")], "huggingface", answer_key="spans"))
    assert written == {"id": "1", "text": "big New York", "tokens": TOKENS, "ner_tags": list(NAMES)}
    assert list(files.notes.values()) == [1, 1, 1, 1]


@quick
@given(
    st.lists(st.tuples(st.sampled_from(["a", "é1", "北", "😀", "!"]), st.sampled_from([None, "A", "B c"])), min_size=1),
    st.sampled_from([" ", "  ", "\r\n", "\u2028"]),
    st.sampled_from(["iob2", "iob1", "bioes", "bilou"]),
)
def test_spans_written_then_read_are_the_same(files, words, gap, scheme):
    text, spans = gap, []
    for word, label in words:
        spans += [{"start": len(text), "end": len(text + word), "label": label}] if label else []
        text += word + gap
    record = Record(text, "1", final=Final({"spans": spans}))
    content = files.write([record], "huggingface", answer_key="spans", scheme=scheme)
    assert files.read(content, answer_key="spans") == [record]


def test_labels_written_then_read_are_the_same(files):
    chance = Chance(0)
    for key in ("label", "labels") * (ROUNDS // 2):
        record = Record(chance.name(), "1", mention=(0, 1), final=Final(chance.answer(key, "a")))
        content = files.write([record], "huggingface", answer_key=key)
        assert files.read(content, answer_key=key) == files.read(content, "huggingface", answer_key=key) == [record]


def test_a_damaged_file_gives_items_or_a_clear_error(files):
    samples = [
        [{"id": 1, "tokens": ["a", " "], "ner_tags": ["B-A", "I"], "x_tags": [0, 1], "meta": {"k": 1}}],
        [{"Text": "a b", "tokens": ["a", "b"], "tags": ["1", 0], "": 1}, {"tokens": ["a", ""], "label": 1}],
        [{"text": "a", "labels": [1, 1]}, {"text": "a", "label": -1}],
    ]
    assert_damage_is_borne(files, samples, "huggingface", tag_names=[(), ("O", "B-A")])
