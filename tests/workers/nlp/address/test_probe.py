from dataclasses import replace

import numpy as np
import pytest

from benchmarks.address import read_finals
from tests.shared_data import shared
from workers.nlp.address import probe
from workers.nlp.address.examples import parse, written_examples
from workers.nlp.contract import Example, ModelError

QUESTIONS = [parse("A hey {Mira}, please"), parse("R the dude and {Mira}")]


@pytest.fixture
def few_examples(monkeypatch):
    monkeypatch.setattr(probe, "written_examples", lambda: written_examples()[::10])


def trained_tagger(training):
    probe.train(training)
    return probe.load(training.version)


def test_with_no_finals_it_learns_from_the_examples_and_claims_no_score(make_training, few_examples):
    training = make_training()
    trained = probe.train(training)
    assert (trained.learned_from, trained.held_out) == (0, [])
    assert "model-written" in trained.method
    tagger = probe.load(training.version)
    assert tagger.predict([]) == []
    for scored in tagger.predict(
        [*QUESTIONS, parse("A {Mira}"), parse("R " + "the " * 9000 + "{Mira} is" + " to" * 9000)]
    ):
        assert scored.answer["label"] in ("address", "reference")
        assert 0.5 <= scored.score <= 1


@pytest.mark.usefixtures("few_examples")
class TestTraining:
    def test_neither_name_nor_title_sways_the_answer(self, make_training):
        tagger = trained_tagger(make_training())
        people = ["{Mira}", "{Abdul Rahman}", "Mrs. {Li}", "Mr {Li}"]
        first, *others = (tagger.predict([parse(f"A Thanks, {person}!")]) for person in people)
        assert others == [first] * 3

    @pytest.mark.parametrize("label", ["address", "reference"])
    def test_finals_of_one_class_pull_the_answer_their_way(self, make_training, label):
        finals = [replace(QUESTIONS[0], answer={"label": label})] * 100
        assert trained_tagger(make_training(finals)).predict(QUESTIONS[:1])[0].answer == {"label": label}

    @pytest.mark.parametrize("label", ["address", "reference"])
    def test_a_final_is_not_scored_by_a_probe_that_saw_it_or_its_twin(self, make_training, label):
        unaided = trained_tagger(make_training()).predict(QUESTIONS[:1])[0].answer
        finals = [replace(QUESTIONS[0], answer={"label": label})] * 100
        assert probe.train(make_training(finals)).held_out == [({"label": label}, unaided)] * 100

    @pytest.mark.parametrize("count", [1, 2, 12])
    def test_every_usable_final_is_held_out_once_and_the_result_repeats(self, make_training, count):
        finals = written_examples()[1::50][:count]
        given = [Example("Mira", (0, 4), {"label": "too little context"}), *finals]
        trained = probe.train(make_training(given))
        assert trained.learned_from == count
        assert [final for final, _ in trained.held_out] == [final.answer for final in finals]
        assert probe.train(make_training(given)) == trained

    def test_examples_are_read_again_only_when_they_change_or_the_cache_is_damaged(self, make_training, monkeypatch):
        def reads_examples():
            messages = []
            probe.train(make_training(progress=lambda done, total, message: messages.append(message)))
            return "Reading the examples" in messages

        assert [reads_examples(), reads_examples()] == [True, False]
        [file] = make_training().cache.iterdir()
        file.write_bytes(file.read_bytes()[:100])
        assert [reads_examples(), reads_examples()] == [True, False]
        monkeypatch.setattr(probe, "written_examples", lambda: written_examples()[1::10])
        assert reads_examples()

    def test_cancelling_leaves_nothing_behind(self, make_training):
        def cancel(done, total, message):
            if done:
                raise InterruptedError

        training = make_training(progress=cancel)
        with pytest.raises(InterruptedError):
            probe.train(training)
        assert [*training.cache.glob("*"), *training.version.folder.iterdir()] == []


def test_a_version_that_cannot_be_used_asks_to_be_trained_again(make_training, monkeypatch):
    version = make_training().version
    with pytest.raises(ModelError, match="missing or damaged"):
        probe.load(version)
    np.savez(version.folder / probe.WEIGHTS_FILE, recipe=probe.FEATURES_VERSION, weights=np.zeros(3), bias=0.0)
    with pytest.raises(ModelError, match="base model has changed"):
        probe.load(version).predict(QUESTIONS)
    monkeypatch.setattr(probe, "FEATURES_VERSION", probe.FEATURES_VERSION + 1)
    with pytest.raises(ModelError, match="another release"):
        probe.load(version)


def test_no_written_example_is_in_the_benchmark():
    def context(example):
        start, end = example.mention
        return "".join(filter(str.isalnum, example.text[:start] + example.text[end:])).lower()

    benchmark = {context(final) for final in read_finals(shared("address/ewt.jsonl"))}
    # A bare "Thanks, NAME" is in every corpus.
    assert not [e.text for e in written_examples() if context(e) in benchmark and len(e.text.split()) > 3]
