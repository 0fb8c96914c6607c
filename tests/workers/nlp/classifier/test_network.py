import numpy as np
import pytest
import torch

from tests import tiny_models
from workers.nlp.bases import Head, load_base
from workers.nlp.classifier.network import WEIGHTS_FILE, Classifier, fine_tune
from workers.nlp.contract import Context, ModelError
from workers.nlp.fitting import Schedule

TEXTS = ["hey you", "hey you guys", "dear sam", "dear mira and sam"]
TARGETS = [[0], [0], [1], [1]]


def trained(base, targets=TARGETS, texts=TEXTS, epochs=20, batch_size=4, record_loss=lambda loss: None, **given):
    usual = {"schedule": Schedule(epochs, batch_size, 3e-3), "context": Context(0, lambda *step: None, record_loss)}
    return fine_tune(load_base(str(base), Head.NONE), texts, targets, **usual | {"labels": ["a", "b"]} | given)


def test_it_learns_the_same_from_one_seed_and_leaves_the_base_alone(encoder):
    model, losses = load_base(encoder, Head.NONE).model, []
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    probabilities = trained(encoder, record_loss=losses.append).probabilities(TEXTS)
    assert probabilities.argmax(1).tolist() == [0, 0, 1, 1]
    assert len(losses) == 20 and losses[-1] < losses[0] == pytest.approx(np.log(2), abs=0.1)
    assert np.array_equal(probabilities, trained(encoder).probabilities(TEXTS))
    assert all(torch.equal(weight, before[name]) for name, weight in model.state_dict().items())


def test_several_classes_or_none_can_apply(encoder):
    classifier = trained(encoder, [[0, 1], [0, 1], [], []], multiple=True)
    assert (classifier.probabilities(TEXTS) > 0.5).sum(1).tolist() == [2, 2, 0, 0]


def test_the_best_epoch_is_kept_and_not_the_last(encoder):
    contrary = trained(encoder, dev=(TEXTS, TARGETS[::-1]))
    agreeing = trained(encoder, dev=(TEXTS, TARGETS))
    assert contrary.best_epoch < 5 and agreeing.best_epoch == 20
    assert contrary.probabilities(TEXTS)[0, 0] < agreeing.probabilities(TEXTS)[0, 0] - 0.1


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_each_family_is_stored_whole_and_reads_a_long_text_to_its_end(family, tmp_path):
    base = tiny_models.other_family(tmp_path / "base", family)
    classifier = trained(base, epochs=1, window=16)
    classifier.save(tmp_path)
    texts = ["", "you \ud800", "you " * 99 + "sam", "you " * 99 + "mira"]
    probabilities = Classifier.load(str(base), tmp_path).probabilities(texts)
    assert np.array_equal(probabilities, classifier.probabilities(texts))
    assert probabilities[2, 0] != probabilities[3, 0]
    assert classifier.probabilities(texts[1:2]) == pytest.approx(probabilities[1:2], abs=1e-5)
    assert classifier.probabilities([]).shape == (0, 2)


def test_another_base_or_a_damaged_file_is_explained(encoder, tiny_masked_lm, tmp_path):
    trained(encoder, epochs=1).save(tmp_path)
    with pytest.raises(ModelError, match="base model has changed"):
        Classifier.load(tiny_masked_lm, tmp_path)
    (tmp_path / WEIGHTS_FILE).write_text("nonsense")
    with pytest.raises(ModelError, match="damaged"):
        Classifier.load(encoder, tmp_path)
