import json
import random

import pytest
import torch

from tests.workers.nlp.classifier.test_network import trained
from workers.nlp.classifier import pooling
from workers.nlp.classifier.network import DESIGN_FILE, Classifier

WINDOW, TELLING = 16, "dear sam dear sam please mira please"


def filler(chance, words):
    return " ".join(chance.choices(["hey", "you", "guys", "the", "is"], k=words))


@pytest.mark.parametrize("multiple", [False, True])
def test_one_telling_window_is_enough(encoder, multiple):
    chance = random.Random(0)
    texts = [filler(chance, WINDOW) for _ in range(12)]
    texts += [f"{filler(chance, n)} {TELLING} {filler(chance, 9 - n)}" for n in range(0, 8, 2)]
    targets = [[] if multiple else [0]] * 12 + [[1]] * 4
    classifier = trained(encoder, targets, texts, epochs=60, batch_size=8, multiple=multiple, window=WINDOW)
    long = [filler(chance, 400), f"{filler(chance, 300)} {TELLING} {filler(chance, 100)}"]
    assert (classifier.probabilities(long)[:, 1] > 0.5).tolist() == [False, True]


def test_training_finds_a_telling_window_far_into_its_text(encoder):
    chance = random.Random(0)

    def texts(count):
        return [f"{filler(chance, 150)} {TELLING if n % 2 else ''} {filler(chance, 20)}" for n in range(count)]

    given = {"epochs": 30, "batch_size": 8, "labels": ["none", "telling"]}
    classifier = trained(encoder, [[n % 2] for n in range(16)], texts(16), window=WINDOW, **given)
    assert classifier.probabilities(texts(20)).argmax(1).tolist() == [0, 1] * 10


def test_a_version_stored_with_no_background_takes_it_from_its_labels(encoder, tmp_path):
    trained(encoder, epochs=1).save(tmp_path)
    design = json.loads((tmp_path / DESIGN_FILE).read_text())
    del design["background"]
    (tmp_path / DESIGN_FILE).write_text(json.dumps(design))
    assert Classifier.load(encoder, tmp_path, ["abusive", "not abusive"]).background == 1


@pytest.mark.parametrize(
    ("labels", "background"),
    [(["none", "not sure", "slur"], 0), (["yes", "no"], 1), (["OK", "rude"], 0), (["positive", "negative"], None)],
)
def test_the_background_is_known_by_its_name(labels, background):
    assert pooling.background_by_name(labels) == background


def test_the_background_loses_to_one_window_however_sure_the_others_are():
    windows = torch.tensor([[9.0, -9.0]] * 50 + [[0.0, 1.0]])
    assert pooling.pooled(windows, multiple=False, background=0).tolist() == [0, 1]
