import csv
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.stance import __main__ as benchmark
from workers.nlp import stance
from workers.nlp.classifier import tagger
from workers.nlp.classifier.guard import hostile_labels
from workers.nlp.contract import Example, ModelError
from workers.nlp.stance.probe import Probe, matched_pairs

from .test_reader import GERMAN

LABELS = ["none", "sport", "bad-faith argument"]


@pytest.fixture
def rhetoric(make_training, encoder, reader):
    """Its finals are the pairs about which the tiny model is surest, labelled with it or against it."""

    def make(*, agrees=True, **settings):
        texts, _ = matched_pairs()
        order = np.argsort(reader.probe.log_odds(reader.pairs()[0]))[:: 1 if agrees else -1]
        labels = ["none"] * 20 + LABELS[1:] * 10
        places = [*order[:20], *order[-20:]]
        finals = [Example(texts[n], answer={"label": label}) for n, label in zip(places, labels, strict=True)]
        training = make_training(finals, base=encoder, settings={"epochs": 1, **settings})
        return replace(training, labels=LABELS, subject="rhetoric")

    return make


@pytest.mark.parametrize(
    ("labels", "subject", "recipe", "hostile"),
    [
        ("none,sport,counter-speech", "rhetoric", "auto", "sport"),
        ("none,sport,biological essentialism", "rhetoric", "auto", "sport,biological essentialism"),
        ("none,sport", "rhetoric", "paper", None),
        ("hateful,non-hateful", "", "auto", "hateful"),
        ("hate,nothate", "", "auto", "hate"),
        ("Transphobic,spam,neither", "", "auto", "Transphobic"),
        ("none,sport,whatever", "", "auto", None),
        ("none,flagged", "", "guarded", "flagged"),
    ],
)
def test_which_labels_are_guarded(make_training, labels, subject, recipe, hostile):
    training = replace(make_training(settings={"recipe": recipe}), labels=labels.split(","), subject=subject)
    assert hostile_labels(training) == (hostile and [label in hostile.split(",") for label in training.labels])


def test_a_guarded_version_predicts_as_it_was_scored_beside_the_plain_recipe(rhetoric, monkeypatch):
    training = rhetoric()
    trained = tagger.train(training)
    assert "it is guarded" in trained.method
    assert [row["model"] for row in trained.tables[0]["rows"]][2:] == ["Paper’s plain recipe", "Classifier"]
    monkeypatch.setenv(stance.VARIABLE, "off")  # which bears only on new versions
    loaded = tagger.load(training.version)
    scored = [next(final for final in training.finals if final.answer is right) for right, _ in trained.held_out]
    assert [each.answer for each in loaded.predict(scored)] == [made for _, made in trained.held_out]
    assert loaded.predict([]) == []

    examples = [Example("dear sam"), Example("hey guys and please mira " * 90), Example(GERMAN)]
    plain = replace(loaded, guard=None).predict(examples)
    for bias, labels in (-50, {"none"}), (50, set(LABELS[1:])):
        sure = replace(loaded.guard, hostility=Probe([0] * 32, bias))
        *english, foreign = replace(loaded, guard=sure).predict(examples)
        assert {each.answer["label"] for each in english} <= labels
        assert (foreign.answer, foreign.score) == (plain[2].answer, pytest.approx(plain[2].score))

    stored = training.version.folder / "guard.json"
    stored.write_text(stored.read_text().replace(loaded.guard.reader.digest, "another"))
    with pytest.raises(ModelError, match="has other weights"):
        tagger.load(training.version)


def test_finals_that_speak_against_the_guard_keep_it_off_and_the_method_says_so(rhetoric):
    training = rhetoric(agrees=False)
    assert "no guard against flagging counter-speech, since the stance model" in tagger.train(training).method
    assert tagger.load(training.version).guard is None


def test_with_no_stance_model_nothing_is_trained_unless_the_plain_recipe_is_chosen(rhetoric, monkeypatch, tmp_path):
    monkeypatch.setenv(stance.VARIABLE, str(tmp_path / "absent"))
    with pytest.raises(ModelError, match=f"stance model.*could not be loaded.*{stance.VARIABLE}"):
        tagger.train(training := rhetoric())
    assert not any(training.version.folder.iterdir())
    assert "guard" not in tagger.train(rhetoric(recipe="paper")).method
    monkeypatch.setenv(stance.VARIABLE, "off")
    assert tagger.train(rhetoric()).method.endswith(f"since {stance.VARIABLE} is off.")
    with pytest.raises(ModelError, match="cannot be used"):
        tagger.train(rhetoric(recipe="guarded"))


def test_the_benchmark_scores_each_counter_speech_case_once(reader, encoder, tmp_path, capsys):
    kinds = [("hateful", "derog_h"), ("non-hateful", "counter_quote_nh")]
    with (tmp_path / "cases.csv").open("w", newline="") as file:
        rows = [(f"text {n}", n // 2, *kinds[n // 2 % 2]) for n in range(60)]
        csv.writer(file).writerows([("test_case", "templ_id", "label_gold", "functionality"), *rows])
    benchmark.main([str(tmp_path / "cases.csv"), "--base", encoder, "--epochs", "1", "--folds", "2"])
    [line] = [line for line in capsys.readouterr().out.splitlines() if benchmark.COUNTER in line]
    assert line.count(" of 30,") == 2
