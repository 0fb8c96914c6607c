import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from workers.nlp.contract import ModelError
from workers.nlp.persons import find_persons, person_spans

PIECES = ["Mira", "the", "qzx", " ", " ", " ", "\n", ",", "-", "'", "😀", "e\u0301", "İ", "[SEP]", "\ud800", "7"]


def names(text, spans):
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("words", "tags", "found"),
    [
        ("Ann| Lee| met| Bo", "B-PER I-PER O B-PER", ["Ann Lee", "Bo"]),
        ("Ann| Bo", "B-PER B-PER", ["Ann", "Bo"]),
        ("Ann| Lee| in| Rome", "I-PERSON I-PERSON O I-LOC", ["Ann Lee"]),
        ("Ann|\nBo", "B-PER I-PER", ["Ann", "Bo"]),
        ("O|'|Neil", "B-PER O B-PER", ["O'Neil"]),
        ("(|Ann|)| and| !", "B-PER I-PER I-PER O B-PER", ["Ann"]),
        ("ten| %", "B-PERCENT I-PERCENT", []),
    ],
)
def test_tagged_words_join_into_names(words, tags, found):
    text, tagged = "", []
    for word, tag in zip(words.split("|"), tags.split(), strict=True):
        text += word
        tagged.append((len(text) - len(word.lstrip()), len(text), tag))
    assert names(text, person_spans(text, tagged)) == found


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=120).map("".join), max_size=3))
@example(["", " ", "😀 Mira, qzx the 7 " * 40])
def test_names_are_ordered_whole_words_at_code_point_offsets(tiny_ner, texts):
    for text, spans in zip(texts, find_persons(texts, tiny_ner), strict=True):
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(set(edges))
        for start, end in spans:
            assert text[start].isalnum()
            assert not text[start - 1 : start].isalnum()
            assert not text[end : end + 1].isalnum()
            assert text[end : end + 1] != "\u0301"


def test_a_text_of_many_windows_is_read_to_its_end(tiny_ner):
    text = "Mira and the qzx, he is 7 to you. " * 100
    assert find_persons([text], tiny_ner)[0][-1][1] > 0.9 * len(text)


def test_a_model_with_no_person_label_is_refused(tiny_ner, tmp_path):
    config = shutil.copytree(tiny_ner, tmp_path / "model") / "config.json"
    config.write_text(config.read_text().replace("-PER", "-GENE"))
    with pytest.raises(ModelError, match="no PER or PERSON label"):
        find_persons(["Mira"], str(config.parent))


@pytest.mark.weights
def test_a_real_model_finds_people_and_not_places():
    short = "😀 Anne-Marie O'Neil met Barack Obama's aide in Paris."
    long = "The meeting went on for a long time. " * 70 + "Then Angela Merkel spoke."
    found = find_persons([short, long], "dslim/bert-base-NER")
    assert names(short, found[0]) == ["Anne-Marie O'Neil", "Barack Obama"]
    assert names(long, found[1]) == ["Angela Merkel"]
