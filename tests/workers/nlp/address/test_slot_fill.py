import pytest
from transformers import pipeline

from workers.nlp import packed
from workers.nlp.address import slot_fill
from workers.nlp.address.examples import parse, written_examples
from workers.nlp.contract import Example, VersionSpec

SECTION_2_2 = {
    "S1": ("you/your", "he/him/his/she/her"),
    "S2": ("you/your", "he/him/his/she/her/they/them"),
    "S3": ("you/your/hey/hi", "he/him/his/she/her"),
}


@pytest.mark.parametrize("words", SECTION_2_2)
def test_the_answer_is_that_of_the_best_word_in_the_librarys_own_fill_mask(tiny_masked_lm, tmp_path, words):
    address, reference = (side.split("/") for side in SECTION_2_2[words])
    fill = pipeline("fill-mask", tiny_masked_lm, device="cpu", targets=address + reference, top_k=1)
    examples = [example for example in written_examples() if len(example.text) < 40][::5]
    best = [fill(f"{e.text[: e.mention[0]]}[MASK]{e.text[e.mention[1] :]}")[0]["token_str"] for e in examples]

    answers = slot_fill.load(VersionSpec(tiny_masked_lm, {"words": words}, tmp_path)).predict(examples)
    assert [scored.answer["label"] for scored in answers] == ["address" if w in address else "reference" for w in best]
    assert {scored.answer["label"] for scored in answers} == {"address", "reference"}
    assert all(0.5 <= scored.score <= 1 for scored in answers)


def test_close_calls_in_int8_are_settled_in_floats(tiny_masked_lm, tmp_path, monkeypatch):
    version, examples = VersionSpec(tiny_masked_lm, {}, tmp_path), written_examples()[::100]
    exact = slot_fill.load(version).predict(examples)
    monkeypatch.setattr(packed, "NARROWEST_FOR_INT8", 0)
    rounded = slot_fill.load(version)
    if not rounded.encoder.is_int8:
        pytest.skip("This machine has no int8 kernels")
    assert rounded.predict(examples) != exact
    monkeypatch.setattr(slot_fill, "CLOSE_CALL", 1000)
    assert rounded.predict(examples) == exact


def test_training_only_scores_the_finals(make_training):
    finals = written_examples()[::100]
    training = make_training([*finals, Example("Mira", (0, 4), {"label": "not a name"})])
    trained = slot_fill.train(training)
    answers = slot_fill.load(training.version).predict(finals)
    assert trained.learned_from == 0
    assert trained.held_out == [(final.answer, scored.answer) for final, scored in zip(finals, answers, strict=True)]
    assert slot_fill.train(make_training()).held_out == []


@pytest.mark.weights
@pytest.mark.parametrize("base", ["google-bert/bert-base-uncased", "distilbert/distilbert-base-uncased"])
def test_real_models_get_the_papers_two_sentences_right(base, tmp_path):
    examples = [parse("A {John}, would you turn the light off?"), parse("R {John} turned the light off.")]
    answers = slot_fill.load(VersionSpec(base, {"words": "S3"}, tmp_path)).predict(examples)
    assert [scored.answer for scored in answers] == [example.answer for example in examples]
