from dataclasses import replace

import pytest

from tests.workers.nlp.topics.planted import planted
from tests.workers.nlp.tybert.corpus import finals
from workers.nlp import topics
from workers.nlp.checkpoint import NO_CHECKPOINT, Checkpoint
from workers.nlp.classifier import tagger as classifier
from workers.nlp.contract import Example
from workers.nlp.tybert import gate
from workers.nlp.tybert import tagger as tybert


class Killed(BaseException):
    pass


class Shelf:
    def __init__(self, path, killed_at=None):
        self.path, self.killed_at, self.saves = path, killed_at, 0

    def load(self, read):
        if self.path.exists():
            read(self.path)

    def save(self, write):
        write(self.path)
        self.saves += 1
        if self.saves == self.killed_at:
            raise Killed


@pytest.fixture
def twice(tmp_path):
    def twice(train, killed_at):
        """The results of an unbroken run and a resumed one, which takes no step again."""
        whole, rest = Shelf(tmp_path / "whole"), Shelf(tmp_path / "broken")
        unbroken = train(Checkpoint.on(whole, 0))
        with pytest.raises(Killed):
            train(Checkpoint.on(Shelf(rest.path, killed_at), 0))
        return unbroken, train(Checkpoint.on(rest, 0)), whole.saves - rest.saves

    return twice


def result_of(module, training, checkpoint):
    losses = []
    trained = module.train(replace(training, checkpoint=checkpoint, record_loss=losses.append))
    return {file.name: file.read_bytes() for file in training.version.folder.iterdir()}, trained.method, losses


@pytest.mark.parametrize("recipe", ["held-out", "frozen"])
def test_tybert_resumes_to_the_same_weights_and_gate(twice, make_training, encoder, tiny_ner, recipe, monkeypatch):
    monkeypatch.setattr(gate, "STEPS", 5)
    given = {"base": tiny_ner if recipe == "frozen" else encoder, "settings": {"epochs": 2, "recipe": recipe}}
    unbroken, resumed, spared = twice(lambda each: result_of(tybert, make_training(finals(24), **given), each), 4)
    assert unbroken == resumed and spared == 4


@pytest.mark.parametrize("killed_at", [2, 5])
def test_a_classifier_resumes_to_the_same_best_epoch(twice, make_training, encoder, killed_at):
    examples = [Example(f"hi {n}", answer={"label": ("address", "reference")[n % 2]}) for n in range(100)]
    given = {"base": encoder, "settings": {"epochs": 3, "batch_size": 40, "learning_rate": 0.1}}
    unbroken, resumed, spared = twice(
        lambda each: result_of(classifier, make_training(examples, **given), each), killed_at
    )
    assert unbroken == resumed and spared == killed_at and "did best" in resumed[1]


def test_topics_resume_to_the_same_model_but_not_on_other_posts(twice, tmp_path):
    def fit(checkpoint, seed=0):
        texts, _ = planted([20, 20], seed=seed)
        fitted = topics.fit(texts, topics=4, seed=0, progress=lambda *step: None, checkpoint=checkpoint)
        return fitted.coherence, fitted.model.posteriors(texts).tolist()

    unbroken, resumed, spared = twice(fit, 15)
    assert unbroken == resumed and spared == 14
    assert fit(Checkpoint.on(Shelf(tmp_path / "whole"), 0), seed=1) == fit(NO_CHECKPOINT, seed=1)


def test_a_short_training_saves_nothing_and_a_damaged_file_is_passed_over(tmp_path):
    shelf = Shelf(tmp_path / "file")
    Checkpoint.on(shelf, 3600).finish({"a": 1})
    assert not shelf.saves
    Checkpoint.on(shelf, 0).finish({"a": 1})
    assert Checkpoint.on(shelf, 0).restore() == {"a": 1}
    shelf.path.write_bytes(shelf.path.read_bytes()[:-9])
    assert Checkpoint.on(shelf, 0).restore() is None
