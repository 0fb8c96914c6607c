import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from workers.nlp.contract import ModelError
from workers.nlp.topics import Model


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
