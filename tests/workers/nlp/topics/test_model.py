import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.workers.nlp.topics.planted import planted, quiet
from workers.nlp.contract import ModelError
from workers.nlp.topics import Model, fit
from workers.nlp.topics.assignments import Assignments
from workers.nlp.topics.corpus import PackedPosts


@pytest.fixture
def model():
    return Model(["apple", "brick", "café"], np.array([[2, 0], [5, 1], [0, 7]]), np.array([3, 2]))


def test_words_are_the_topics_own_most_frequent_first(model):
    assert [model.words(0), model.words(1), model.words(1, count=1)] == [
        ["brick", "apple"],
        ["café", "brick"],
        ["café"],
    ]


@pytest.mark.parametrize("topic", [-1, 2])
def test_a_topic_that_does_not_exist_is_refused(model, topic):
    with pytest.raises(ModelError, match="from 0 to 1"):
        model.words(topic)


def test_a_text_with_no_known_word_is_in_no_topic(model):
    assert model.posteriors(["", "Apple pie", "the unknown"]).sum(axis=1) == pytest.approx([0, 1, 0])
    assert model.posteriors([]).shape == (0, 2)


def test_a_loaded_model_answers_as_the_saved_one(model, tmp_path):
    model.save(tmp_path / "new")
    loaded, texts = Model.load(tmp_path / "new"), ["apple café", "brick"]
    assert loaded.words(1) == model.words(1)
    assert np.array_equal(loaded.posteriors(texts), model.posteriors(texts))


def mixture(posts, labels):
    """Counted afresh, from lists of words and their topics."""
    vocabulary = sorted({word for post in posts for word in post})
    counts = np.zeros((len(vocabulary), 3), int)
    for post, label in zip(posts, labels, strict=True):
        np.add.at(counts, ([vocabulary.index(word) for word in post], label), 1)
    assignments = Assignments.of(PackedPosts.pack(map(vocabulary.index, post) for post in posts), np.array(labels))
    return Model(vocabulary, counts, np.bincount(labels, minlength=3), assignments)


@pytest.mark.parametrize("seed", range(5))
def test_held_out_posteriors_are_those_of_a_mixture_that_never_counted_the_posts(seed, tmp_path):
    chance, words = random.Random(seed), [f"word{n}" for n in range(60)]
    posts = [chance.choices(words, k=chance.randint(4, 7)) for _ in range(30)]
    labels = [chance.randrange(3) for _ in posts]
    mixture(posts, labels).save(tmp_path)
    # Besides its fitted posts: a later copy of one, a new one, and one with no known word.
    texts = [*map(" ".join, posts[:8]), " ".join(posts[0]), " ".join(words[:9]), "unknown"]
    whole, expected = Model.load(tmp_path), mixture(posts[8:], labels[8:]).posteriors(texts)
    assert whole.held_out_posteriors(texts, presumed_fitted=False) == pytest.approx(expected)
    assert whole.posteriors(texts) != pytest.approx(expected)


def test_a_fit_knows_the_topic_of_each_of_its_posts():
    texts, _ = planted([10, 30, 20])
    model = fit(texts, topics=3, seed=0, progress=quiet).model
    assert not model.held_out_posteriors(texts, presumed_fitted=False).any()  # every count is gone


@pytest.mark.parametrize(
    ("name", "content"), [("topics.npz", ""), ("topics.npz", "PK\x03\x04"), ("topics.json", '{"vocabulary": []}')]
)
def test_damaged_files_are_reported(model, tmp_path, name, content):
    model.save(tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(ModelError, match="missing or damaged"):
        Model.load(tmp_path)


def test_the_package_loads_neither_torch_nor_django():
    code = "import sys, workers.nlp.topics; assert not {'torch', 'django'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[4], check=True)
