import json
import shutil

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from apps.embeddings import vectors
from apps.embeddings.layers import activate
from tests import tiny_models
from workers.nlp.contract import ModelError
from workers.nlp.embeddings.encoder import load_encoder
from workers.nlp.embeddings.learner import INVERSE_PENALTY, fit


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return tiny_models.encoder(tmp_path_factory.mktemp("encoder"))


def configured(plain, folder, pooling, length=128):
    shutil.copytree(plain, folder, dirs_exist_ok=True)
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": length}))
    return load_encoder(str(folder))


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, lambda states: states.mean(0)),
        ({"pooling_mode_cls_token": True}, lambda states: states[0]),
        ({"pooling_mode": "max"}, lambda states: states.amax(0)),
    ],
)
def test_tokens_are_pooled_as_the_model_says(plain, tmp_path, pooling, pool):
    encoder, texts = configured(plain, tmp_path, pooling), ["dear sam", "hey guys please mira", ""]
    with torch.no_grad():
        states = [encoder.base.model(**encoder.base.tokenizer(text, return_tensors="pt"))[0][0] for text in texts]
    wanted = vectors.unit(np.stack([pool(each).numpy() for each in states]))
    assert encoder.embed([(text, "") for text in texts]) == pytest.approx(wanted, abs=1e-5)


def test_an_unknown_pooling_is_refused(plain, tmp_path):
    with pytest.raises(ModelError, match="pools its tokens by lasttoken"):
        configured(plain, tmp_path, {"pooling_mode_lasttoken": True})


def test_a_long_text_is_the_mean_of_its_windows(plain, tmp_path):
    texts = ["dear sam dear sam", "hey guys hey guys", "dear sam dear sam hey guys hey guys"]
    first, second, whole = configured(plain, tmp_path, {}, length=6).embed([(text, "") for text in texts])
    assert whole == pytest.approx(vectors.unit(np.array([first + second]))[0], abs=1e-5)


def test_packing_keeps_the_direction():
    rows = vectors.unit(np.random.default_rng(0).standard_t(3, (200, 384)))
    stored = vectors.pack(rows)
    assert {len(each) for each in stored} == {384} and (vectors.unpack(stored) * rows).sum(1).min() > 0.999


@pytest.mark.parametrize("multiple", [False, True])
def test_a_layer_is_scikit_learns_logistic_regression(multiple):
    rng = np.random.default_rng(0)
    rows = vectors.unit(rng.normal(1, size=(300, 8))).astype(np.float32)
    classes = (rows[:, :3] + rng.normal(0, 0.2, (300, 3))).argmax(1)
    weights, bias = fit(rows, np.eye(3, dtype=np.float32)[classes], multiple)
    inputs = np.column_stack([(rows - rows.mean(0)) / np.sqrt(rows.var(0).sum()), np.ones(300)])
    oracle = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, tol=1e-8)
    if multiple:
        wanted = np.column_stack([oracle.fit(inputs, classes == n).predict_proba(inputs)[:, 1] for n in range(3)])
    else:
        wanted = oracle.fit(inputs, classes).predict_proba(inputs)
    assert activate(rows @ weights + bias, multiple) == pytest.approx(wanted, abs=5e-3)
