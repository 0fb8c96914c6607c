import random

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from apps.core.words import split_words
from apps.gazetteer.matching import ALWAYS, NEVER, Matcher, Pattern
from tests.workers.nlp.tybert.corpus import FRAMES, finals, made_up_name, tag
from workers.nlp.contract import Example
from workers.nlp.tybert import ner, tagger
from workers.nlp.tybert.passages import Passage

PIECES = ["Mira", "the", "qzx" * 40, " ", " ", " ", "\n", ",", "-", "😀", "e\u0301", "İ", "[SEP]", "\ud800", "北", "京"]
LINES = [
    Pattern("Mira", "Person"),
    Pattern("Mira ,", "location"),
    Pattern("北 京", "city", ALWAYS),
    Pattern("the", "", NEVER),
]


@pytest.mark.parametrize(("model", "labels"), [("fine_tuned", ["person", "place"]), ("frozen", ["Person", "location"])])
def test_a_trained_tagger_follows_a_hint_on_a_name_it_never_saw(request, model, labels):
    loaded, chance = tagger.load(request.getfixturevalue(model)[0]), random.Random(1)
    trials = [(frame, made_up_name(chance), label) for frame in FRAMES * 3 for label in labels]
    followed = [(name, label) in tag(loaded, frame.format(name), Pattern(name, label)) for frame, name, label in trials]
    assert sum(followed) >= 0.9 * len(trials)


def test_a_hint_is_weighed_and_not_forced(fine_tuned):
    loaded, text = tagger.load(fine_tuned[0]), "hey bcdf and you"
    assert ("and", "place") not in tag(loaded, text, Pattern("and", "place"))
    assert ("and", "place") in tag(loaded, text, Pattern("and", "place", ALWAYS))


def test_editing_entries_changes_the_answer_and_no_weight(fine_tuned):
    version, _ = fine_tuned
    loaded = tagger.load(version)
    files = {file: file.read_bytes() for file in version.folder.iterdir()}
    weights = {name: weight.clone() for name, weight in loaded.network.state_dict().items()}
    answers = [tag(loaded, "hey bcdf and you", Pattern("bcdf", label)) for label in ("person", "place")]
    assert answers == [[("bcdf", "person")], [("bcdf", "place")]]
    assert all(torch.equal(weight, weights[name]) for name, weight in loaded.network.state_dict().items())
    assert files == {file: file.read_bytes() for file in version.folder.iterdir()}


def test_a_hint_of_an_unknown_type_is_passed_over(fine_tuned):
    loaded, text = tagger.load(fine_tuned[0]), "hey bcdf and you"
    matches = Matcher([Pattern("bcdf", "gene")]).find(text)
    assert loaded.predict([Example(text, matches=matches)]) == loaded.predict([Example(text)])


def test_where_nothing_matches_a_frozen_tagger_is_the_stock_model(frozen, train, tiny_ner):
    stock, _ = train(ner, tiny_ner, labels=["Person", "location"])
    examples = [Example(final.text) for final in finals(30)]
    assert tagger.load(frozen[0]).predict(examples) == ner.load(stock).predict(examples)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=120).map("".join), max_size=3))
@example(["", " ", "😀 Mira, 北京 the 7 " * 40])
def test_spans_are_ordered_whole_words_at_code_point_offsets(frozen, texts):
    examples = [Example(text, matches=Matcher(LINES).find(text)) for text in texts]
    for text, scored in zip(texts, tagger.load(frozen[0]).predict(examples), strict=True):
        spans = scored.answer["spans"]
        edges = [edge for span in spans for edge in (span["start"], span["end"])]
        assert edges == sorted(edges)
        assert set(edges[::2]) <= {start for start, _ in split_words(text)}
        assert set(edges[1::2]) <= {end for _, end in split_words(text)}
        names = [text[span["start"] : span["end"]] for span in spans]
        assert "the" not in names
        assert names.count("北京") == text.count("北京")
        assert 0 <= scored.score <= 1


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(1, 7), max_size=200))
def test_windows_fit_and_answer_for_every_word_once(lengths):
    passage = Passage([(0, 0)] * len(lengths), [[0] * length for length in lengths])
    windows = passage.windows(62)
    assert [word for window in windows for word in window.keep] == list(range(len(lengths)))
    assert all(set(keep) <= set(read) and len(passage.cut(read)) <= 64 for read, keep in windows)


def test_a_hint_acts_in_the_last_of_many_windows(frozen):
    text = "the guys and you to the dude " * 100 + "hey bcdf and you"
    for label in "Person", "location":
        assert ("bcdf", label) in tag(tagger.load(frozen[0]), text, Pattern("bcdf", label))


@pytest.mark.weights
def test_a_real_model_as_it_is(train):
    version, trained = train(ner, "dslim/bert-base-NER", labels=["person", "Organisation"])
    assert sorted(trained.types) == ["LOC", "MISC", "Organisation", "person"]
    found = tag(ner.load(version), "😀 Angela Merkel left Siemens for Paris.")
    assert found == [("Angela Merkel", "person"), ("Siemens", "Organisation"), ("Paris", "LOC")]
