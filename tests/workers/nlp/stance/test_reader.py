import random

import numpy as np
import pytest
import torch

from benchmarks.stance.__main__ import written_posts
from workers.nlp import stance
from workers.nlp.contract import ModelError
from workers.nlp.stance.deberta import PackedDeberta
from workers.nlp.stance.probe import matched_pairs

GERMAN = "Das ist doch überhaupt nicht wahr, und ich möchte solche Behauptungen hier nicht mehr lesen."


def test_packed_states_are_the_librarys(reader):
    chance, packed = random.Random(0), PackedDeberta(reader.base, 2, int8=False)
    rows = [chance.choices(range(5, 100), k=length) for length in (1, 7, packed.longest, 30)]
    with torch.no_grad():
        expected = torch.cat([reader.base.model(torch.tensor([row])).last_hidden_state[0] for row in rows])
        assert torch.allclose([*packed.states(rows)][-1], expected, atol=1e-3)


def test_passages_leave_no_word_out(reader):
    for count in (1, 25, 26, 40, 300):
        words = [f"w{n}" for n in range(count)]
        assert {word for each in reader.passages(" ".join(words)) for word in each.split()} >= set(words)


def test_a_long_text_is_as_hostile_as_its_worst_passage_and_another_language_is_not_judged(reader):
    long = "they are the guys and she is to hand him the letter on a sunny day in the park " * 6
    found = stance.defends([long, GERMAN, " ", *reader.passages(long)])
    assert len(found) > 4 and found[0] == pytest.approx(found[3:].min(), abs=1e-4) and not found[1:3].any()


def test_turned_off_it_speaks_for_no_text():
    assert stance.model_name() is None and stance.defends(["That is not true."]).tolist() == [0]


def test_a_model_of_another_family_is_refused(encoder, monkeypatch):
    monkeypatch.setenv(stance.VARIABLE, encoder)
    with pytest.raises(ModelError, match="no DeBERTa-v3"):
        stance.defends(["text"])


def test_no_post_that_is_measured_on_is_learned_from():
    measured = {text for part in ("dev", "test") for texts in written_posts(part).values() for text in texts}
    assert len(measured) == 225 and not measured & set(matched_pairs()[0])


@pytest.mark.weights
def test_the_real_model_tells_claims_from_replies():
    """On a quarter of the pairs, since reading them all takes a while."""
    from workers.nlp.stance.probe import Probe
    from workers.nlp.stance.reader import load_reader

    reader, (texts, truth) = load_reader(stance.DEFAULT_MODEL), matched_pairs()
    probe = Probe.fit(reader.features(texts[:100]), truth[:100])
    hate, counter, _ = (probe.log_odds(reader.features(each[:15])) for each in written_posts("dev").values())
    assert np.mean(hate[:, None] > counter) > 0.8
