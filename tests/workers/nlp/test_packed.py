import numpy as np
import pytest
import torch
import transformers

from tests import tiny_models
from workers.nlp import packed
from workers.nlp.address import slots
from workers.nlp.address.slots import Slot, read_slots, score_words
from workers.nlp.bases import Head, load_base
from workers.nlp.devices import uses_int8
from workers.nlp.packed import Attention, AttentionGroup, PackedEncoder, self_attention

ROWS = [[2, 9, 8, 7, 30, 3], [2, 6, 5, 3], [2, 11, 12, 3], [2, 3]]


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_the_wanted_words_get_the_librarys_own_scores(tmp_path, family, monkeypatch):
    config = transformers.AutoConfig.from_pretrained(tiny_models.other_family(tmp_path, family))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = transformers.AutoModelForMaskedLM.from_config(config)
        torch.nn.init.normal_(model.get_output_embeddings().bias)
    model.save_pretrained(tmp_path)
    base = load_base(str(tmp_path), Head.MASKED_LM)
    monkeypatch.setattr(slots, "_word_id", lambda base, word: ord(word))  # this RoBERTa knows no whole word
    given = [Slot("hi ", ""), Slot("the dude and ", " is to you"), Slot("", " hi"), Slot("", "")]
    expected = [reading.words for reading in read_slots(base, given, "abc")]
    np.testing.assert_allclose(score_words(base, PackedEncoder(base), given, "abc"), expected, atol=1e-3)


def test_attention_padded_as_for_a_graphics_card_gives_the_same():
    groups = [*self_attention(ROWS), AttentionGroup([16, 17], [0, 16, 17, 3, 4, 5])]
    projected = torch.randn(18, 3, 2, 8, generator=torch.Generator().manual_seed(0))
    padded, unpadded = (Attention(groups, torch.device("cpu"), padded=each)(projected) for each in (True, False))
    torch.testing.assert_close(padded, unpadded)
    for rows, attended in groups:
        queries, keys, values = projected[list(rows), 0], projected[list(attended), 1], projected[list(attended), 2]
        weights = (torch.einsum("qhf,khf->hqk", queries, keys) / 8**0.5).softmax(-1)
        torch.testing.assert_close(padded[list(rows)], torch.einsum("hqk,khf->qhf", weights, values).flatten(1))


@pytest.mark.skipif(not uses_int8(torch.device("cpu")), reason="This machine has no int8 kernels")
@torch.no_grad()
def test_in_int8_a_text_is_read_nearly_as_in_floats_and_the_same_in_any_batch(tmp_path, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_DEVICE", "cpu")
    monkeypatch.setattr(packed, "NARROWEST_FOR_INT8", 0)
    base = load_base(str(tiny_models.encoder(tmp_path)), Head.NONE)
    floats, rounded = PackedEncoder(base), PackedEncoder(base, int8=True)

    def read(encoder, rows):
        return encoder.run(encoder.embed(rows), self_attention(rows), None)

    together = read(rounded, ROWS)
    assert 0 < (together - read(floats, ROWS)).abs().max() < 0.05
    assert torch.equal(together, torch.cat([read(rounded, [row]) for row in ROWS]))
