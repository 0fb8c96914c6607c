import json
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from apps.gazetteer.matching import Match, Matcher, Pattern
from tests import tiny_models
from tests.workers.nlp.tybert.corpus import finals, tag
from workers.nlp.bases import Head, load_base
from workers.nlp.contract import Example, ModelError
from workers.nlp.holdout import hold_out
from workers.nlp.tybert import gate, ner, tagger
from workers.nlp.tybert.network import ARCHITECTURE_FILE, WEIGHTS_FILE, load_network
from workers.nlp.tybert.passages import read_passages
from workers.nlp.tybert.stock import StockTags


@pytest.fixture(autouse=True)
def hasty_gate(monkeypatch):
    """No test here asks how well it has learned."""
    monkeypatch.setattr(gate, "STEPS", 5)


def name_in(final):
    (span,) = final.answer["spans"]
    return final.text[span["start"] : span["end"]]


@pytest.mark.parametrize("recipe", ["held-out", "paper"])
def test_no_entry_from_a_held_out_final_reaches_training_or_scoring(train, encoder, monkeypatch, recipe):
    matched = set()
    find = Matcher.find

    def spying(matcher, text):
        matches = find(matcher, text)
        matched.update(match.pattern.key for match in matches)
        return matches

    monkeypatch.setattr(Matcher, "find", spying)
    learning, held = hold_out(finals(120))
    _, trained = train(tagger, encoder, finals(120), epochs=1, recipe=recipe)
    assert (trained.learned_from, len(trained.held_out)) == (len(learning), len(held))
    assert held
    assert matched & set(map(name_in, learning))
    assert not matched & set(map(name_in, held))


def test_the_seed_settles_the_weights_whatever_held_out_finals_say_or_match(train, encoder):
    learning, held = hold_out(finals(120))
    changed = [
        Example(final.text, answer={"spans": []}, matches=[Match(0, 3, Pattern("x", "place"))]) for final in held
    ]
    (one, first), (other, second) = (train(tagger, encoder, learning + rest, epochs=1) for rest in (held, changed))
    assert (one.folder / WEIGHTS_FILE).read_bytes() == (other.folder / WEIGHTS_FILE).read_bytes()
    assert [said for _, said in first.held_out] == [said for _, said in second.held_out]


def test_plain_fine_tuning_learns_where_names_stand(train, encoder):
    _, trained = train(ner, encoder, finals(200), learning_rate=0.003)
    places = [[[span["start"] for span in answer["spans"]] for answer in pair] for pair in trained.held_out]
    assert sum(final == said for final, said in places) >= 0.8 * len(places)
    assert trained.types == ["person", "place"]


def test_the_papers_recipe_teaches_the_adapter_alone_to_follow_a_hint(train, encoder):
    version, _ = train(tagger, encoder, finals(200), recipe="paper", learning_rate=0.003, epochs=20)
    loaded = tagger.load(version)
    assert loaded.network.gate is None
    for label in "person", "place":
        assert tag(loaded, "hey bcdf and you", Pattern("bcdf", label)) == [("bcdf", label)]


def test_a_frozen_version_stores_only_what_was_trained_and_spells_types_as_the_project_does(frozen):
    version, trained = frozen
    assert {name.split(".")[0] for name in load_file(version.folder / WEIGHTS_FILE)} == {"adapter", "gate"}
    assert (trained.types, trained.learned_from) == (["Person", "location"], 0)


@pytest.mark.parametrize(("count", "stock"), [(19, True), (20, False)])
def test_auto_leaves_a_ner_model_frozen_until_there_are_enough_finals(train, tiny_ner, count, stock, monkeypatch):
    monkeypatch.setattr(tagger, "FINALS_TO_FINE_TUNE", 20)
    before = {name: weight.clone() for name, weight in load_base(tiny_ner, Head.TOKENS).model.state_dict().items()}
    version, trained = train(tagger, tiny_ner, finals(count), epochs=1)
    assert json.loads((version.folder / ARCHITECTURE_FILE).read_text())["stock"] is stock
    assert (len(trained.held_out) == count) is stock
    after = load_base(tiny_ner, Head.TOKENS).model.state_dict()
    assert all(torch.equal(weight, after[name]) for name, weight in before.items())


def test_long_nested_and_empty_finals_are_learned_from(train, encoder):
    spans = [{"start": 0, "end": 8, "label": "a"}, {"start": 5, "end": 7, "label": "b"}]
    odd = [Example("sam mira " * 200, answer={"spans": spans}), Example(" ", answer={"spans": []})]
    assert train(tagger, encoder, odd, epochs=1)[1].learned_from == 2


@pytest.mark.parametrize("family", ["distilbert", "roberta"])
def test_other_families_train(train, tmp_path, family):
    version, _ = train(tagger, tiny_models.other_family(tmp_path, family), finals(20), epochs=1)
    assert len(tagger.load(version).predict([Example("hey 北京 " * 50), Example("")])) == 2


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "electra"])
def test_a_stock_model_scores_each_word_as_it_would_by_itself(train, tmp_path, family):
    network = load_network(train(ner, tiny_models.other_family(tmp_path, family, finds_names=True))[0])
    short, long = read_passages(network.base, ["a b", "hey you and the guys"], network.window)
    alone = network.base.model(
        torch.tensor([network.base.with_special_tokens([*short.pieces[0], *short.pieces[1]])])
    ).logits[0]
    expected = alone[[1, 1 + len(short.pieces[0])]]
    torch.testing.assert_close(network.predict([short, long])[0].scores, expected, atol=1e-4, rtol=1e-4)


def test_any_tagging_scheme_is_read(tiny_ner, monkeypatch):
    base = load_base(tiny_ner, Head.TOKENS)
    monkeypatch.setattr(base.model.config, "id2label", dict(enumerate(["S-PER", "E-PER", "O", "LOC", "B-PER"])))
    tags = StockTags(base)
    assert tags.types == ["PER", "LOC"]
    assert tags.convert(torch.eye(5)).argmax(1).tolist() == [1, 2, 0, 4, 1]


def test_a_cancelled_training_stops(train, encoder):
    def cancel(done, total, message):
        if done == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(tagger, encoder, finals(40), progress=cancel)


@pytest.mark.parametrize(
    ("module", "count", "settings", "message"),
    [
        (ner, 0, {}, "not trained to find names"),
        (ner, 9, {"epochs": 0}, "not trained to find names"),
        (tagger, 0, {}, "no finals with spans"),
        (tagger, 9, {"recipe": "frozen"}, "not trained to find names"),
        (tagger, 9, {"epochs": 0}, "at least one epoch"),
    ],
)
def test_what_cannot_be_trained_is_explained(train, encoder, module, count, settings, message):
    with pytest.raises(ModelError, match=message):
        train(module, encoder, finals(count), **settings)


def test_bad_bases_are_explained(train, tiny_ner, tmp_path):
    with pytest.raises(ModelError, match="no model folder"):
        train(tagger, tmp_path / "absent")
    with pytest.raises(ModelError, match="electra family"):
        train(ner, tiny_models.other_family(tmp_path / "electra", "electra"), finals(9))
    with pytest.raises(ModelError, match="no text"):
        train(tagger, tiny_ner, texts=[" "])
    (shutil.copytree(tiny_ner, tmp_path / "damaged") / "config.json").write_text("{")
    with pytest.raises(ModelError, match="could not be read"):
        train(ner, tmp_path / "damaged")


def test_a_damaged_version_or_a_changed_base_is_explained(frozen, encoder, tmp_path):
    version, _ = frozen
    with pytest.raises(ModelError, match="base model has changed"):
        tagger.load(replace(version, base=encoder))
    (shutil.copytree(version.folder, tmp_path / "copy") / WEIGHTS_FILE).write_bytes(b"x")
    with pytest.raises(ModelError, match="missing or damaged"):
        tagger.load(replace(version, folder=tmp_path / "copy"))


def test_a_frozen_training_passes_a_batch_with_no_hint_under_a_gradient_scaler(train, tmp_path, monkeypatch):
    base = tiny_models.ner_model(tmp_path)
    weights = {name: weight.clone() for name, weight in load_file(base / "model.safetensors").items()}
    weights["classifier.bias"][0] = 30  # so that, like a real one, it takes no emoji for a name
    save_file(weights, base / "model.safetensors", {"format": "pt"})
    scaler = torch.amp.GradScaler
    monkeypatch.setattr(torch.amp, "GradScaler", lambda *device, enabled: scaler("cpu"))
    texts = [*(final.text for final in finals(4)), *("🙂" * count for count in range(1, 9))]
    version, _ = train(tagger, base, texts=texts, recipe="frozen", epochs=1, batch_size=1)
    assert load_file(version.folder / WEIGHTS_FILE)
